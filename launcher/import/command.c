#include "launcher/import/command.h"

#include "core/command/command_rules.h"

bool command_shows_trainer(const struct invocation *command)
{
	return command->start_count || command->run_count || command->other_trainer;
}

/* A size that a variable hides must not be taken for its default. */
static bool hides_sizes(const struct invocation *command, const struct flags *flags)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (flags->unreadable[id] && flags->recipe->values[id].state != VALUE_GIVEN)
			return true;
	return command->run_count && command->runs[0].open;
}

bool command_leaves_sizes(const struct flags *flags)
{
	return flags->front_end == FRONT_END_BRIDGE || flags->front_end == FRONT_END_NEMO;
}

void command_leave_sizes_open(struct arena *arena, const struct flags *flags)
{
	struct value *etp = &flags->recipe->values[KEY_ETP];

	if (!flags->stated_by[KEY_ETP])
		*etp = (struct value){ 0 };
	recipe_leave_sizes_open(arena, flags->recipe);
	/* The rules take an unknown size as 1, its mildest reading, and ETP would follow TP. */
	etp->number = first_of(etp->number, 1);
}

/* The knobs of the sizes that it leaves. */
static unsigned unsaid_sizes(const struct flags *flags)
{
	static const struct {
		enum key_id id;
		enum knob knob;
	} sizes[] = { { KEY_TP, KNOB_TP }, { KEY_PP, KNOB_PP }, { KEY_CP, KNOB_CP } };
	unsigned knobs = 0;

	if (!command_leaves_sizes(flags))
		return 0;
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (!recipe_has(flags->recipe, sizes[i].id))
			knobs |= sizes[i].knob;
	return knobs;
}

void command_stands_alone(struct arena *arena, const struct invocation *command,
			  const struct imported *imported, struct job *job)
{
	struct recipe *recipe = imported->flags.recipe;

	job->command = command;
	job->command_alone = true;
	job->unsaid_sizes = unsaid_sizes(&imported->flags);
	job->hides_sizes = hides_sizes(command, &imported->flags);
	if (!command->start_count || command->starts[0].wrapped || job->hides_sizes)
		recipe->extent =
			command->other_trainer || job->hides_sizes ? EXTENT_OPEN : EXTENT_LIKELY;
	else
		recipe->extent = command_extent(arena, command->starts[0].entry,
						&command->starts[0].arguments);
	if (command_leaves_sizes(&imported->flags) || job->hides_sizes)
		command_leave_sizes_open(arena, &imported->flags);
}
