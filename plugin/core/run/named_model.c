/* Gives a command's run the shape of the model that the command names. */
#include "core/base/text.h"
#include "core/run/settle.h"

/* Then the file describes another model, and its lists of layers may not fit this one. */
static bool is_reshaped(const struct flags *flags, const struct recipe *model)
{
	static const enum key_id shape[] = { KEY_LAYERS, KEY_HYBRID_PATTERN, KEY_HIDDEN, KEY_HEADS,
					     KEY_EXPERTS };

	for (size_t i = 0; i < COUNT_OF(shape); i++)
		if (flags->stated_by[shape[i]] &&
		    !text_equal(recipe_text(flags->recipe, shape[i]), recipe_text(model, shape[i])))
			return true;
	return false;
}

/* A trainer adds MTP layers only on request, and may stretch the positions. */
static struct value value_of(struct arena *arena, const struct recipe *model, enum key_id id)
{
	struct value value = model->values[id];
	struct error error;

	if (id == KEY_MTP_LAYERS || id == KEY_MAX_POSITIONS)
		value_parse(arena, id, "unspecified", &value, &error);
	if (id == KEY_HYBRID_PATTERN && model->hybrid)
		value.text = model->hybrid->main;
	return value;
}

/* The rules about a model would take these to be off, though the trainer may turn them on. */
static void leave_settings_open(struct arena *arena, struct recipe *recipe)
{
	static const enum key_id open[] = { KEY_EP,
					    KEY_SP,
					    KEY_LAYOUT,
					    KEY_FIRST_STAGE_LAYERS,
					    KEY_LAST_STAGE_LAYERS,
					    KEY_PRECISION,
					    KEY_FROZEN_WEIGHTS };
	struct error error;

	for (size_t i = 0; i < COUNT_OF(open); i++)
		if (recipe->values[open[i]].state == VALUE_UNSET)
			recipe_assign(arena, recipe, open[i], "unspecified", NULL, &error);
}

void run_take_named_model(struct arena *arena, struct run *run)
{
	const struct named_model *model = &run->command->model;
	struct flags *flags = &run->flags;

	if (!model->recipe || is_reshaped(flags, model->recipe))
		return;
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_MODEL && !flags->stated_by[id])
			recipe_put(arena, flags->recipe, id, value_of(arena, model->recipe, id));
	if (model->hidden_settings)
		leave_settings_open(arena, flags->recipe);
	run->has_named_model = true;
}
