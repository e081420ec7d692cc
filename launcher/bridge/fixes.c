#include "launcher/bridge/fixes.h"

#include <string.h>

#include "core/job/amend.h"
#include "core/recipe/overrides.h"

struct words bridge_overrides_of(struct arena *arena, const struct plan *plan, size_t first)
{
	struct words pairs = words_after(plan->recipe->overrides, first);
	struct words overrides = { 0 };

	for (size_t i = 0; i < pairs.count; i++) {
		enum key_id id = key_find(text_before_equals(arena, pairs.items[i]));

		if (id != KEY_COUNT && keys[id].section >= SECTION_PARALLEL)
			words_add_all(arena, &overrides, bridge_write_key(arena, plan, id));
	}
	return overrides;
}

/* A recipe's variables do not follow its sizes, so a fix may have to bring one along. */
static void add_variables(const struct run *run, const struct findings *findings, struct fix *fix)
{
	struct arena *arena = findings->arena;

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (finding_is(finding, RULE_ENV_HYBRIDEP_DOMAIN) &&
		    env_find(run->env, finding->variable)->source == FROM_RECIPE)
			words_add(arena, &fix->words,
				  text_format(arena, "env_vars.%s",
					      text_after(finding->cure, "env.")));
	}
}

static bool passes(struct arena *arena, const struct bridge_place *place,
		   struct trainer_command *command, const struct job *job, struct fix *fix)
{
	struct run_context context = { place->plan, .environment = job->environment };
	struct findings findings = { arena, .under.skips = &job->recipe->skips };

	bridge_resolve(arena, place, command);
	if (!command->resolved)
		return false;
	command->doubts.whole = NULL;
	struct run run = run_from_command(arena, command, &context);

	judge_run(&run, ALL_PHASES, &findings);
	add_variables(&run, &findings, fix);
	return !findings_refuse(&findings);
}

static bool spell(struct arena *arena, struct bridge_place place, const struct job *job,
		  struct fix *fix)
{
	struct recipe *recipe = recipe_copy(arena, job->recipe);
	struct trainer_command command = *job->run->command;
	struct error error;

	if (!amend_recipe(arena, job->catalog, recipe, &fix->pairs, &error))
		return false;
	struct plan plan =
		plan_resolve(recipe, job->run->resolved->gpu, fix->gpus, fix->size.gpus_per_node);
	struct words overrides = bridge_overrides_of(arena, &plan, job->recipe->overrides.count);

	command.assignments = variables_copy(arena, &command.assignments);
	for (size_t i = 0; i < recipe->set_env.count; i++)
		variables_put(arena, &command.assignments, recipe->set_env.items[i]);
	fix->words = bridge_spell(arena, &command, &overrides);
	place.plan = &plan;
	place.more = words_copy(arena, &place.more);
	words_add_all(arena, &place.more, overrides);
	return passes(arena, &place, &command, job, fix);
}

void bridge_fixes_spell(struct arena *arena, const struct bridge_place *place,
			const struct job *job, struct fixes *fixes)
{
	size_t kept = 0;

	if (!job->run || !job->run->resolved || !place->tables)
		return;
	for (size_t i = 0; i < fixes->count; i++)
		if (spell(arena, *place, job, &fixes->items[i]))
			fixes->items[kept++] = fixes->items[i];
	fixes->count = kept;
}

const char *fix_in_words(struct arena *arena, const struct fix *fix)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < fix->pairs.count; i++)
		if (text_after(fix->pairs.items[i], "env."))
			text_add(&text, "export %s; ",
				 text_shell_word(arena, text_after(fix->pairs.items[i], "env.")));
	for (size_t i = 0; i < fix->words.count; i++)
		text_add(&text, "%s%s", i ? " " : "", text_shell_word(arena, fix->words.items[i]));
	return text_string(&text);
}
