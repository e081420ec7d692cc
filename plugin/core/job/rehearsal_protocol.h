/*
 * How the plugin gets a script rehearsed: it runs `smoe __rehearse` as the user, so that no daemon
 * loads that code. Both ways go the records of core/base/record.h.
 *
 * Every request has:
 *   name, script, arguments, directory, environment
 *   plan          the frozen recipe
 *
 * At submit it also has:
 *   options       sbatch's, each name followed by its value
 *   site          as site_copy_write() makes it
 *   slurm         the directory of Slurm's commands
 *   progress      a line for stderr, should the rehearsal take a while
 *   binds         present unless --moe-bind=none
 *
 * And the answer is:
 *   finding       severity, rule and text         fix            one way out of the errors
 *   impossible    why nothing was run             bad-input      "set: ..."
 *   starts        how many trainers it starts     other-trainer  none of them is Megatron-LM
 *   installed     the Megatron that they run, for the plan's field of that name
 *   ties          to the checkpoint that it loads (ties.h)
 *   plan          for --moe-recipe=script, the recipe with what the script says
 *
 * A request with the record `step`, which gives the GPUs on a node, is for one srun of a running
 * job. The answer to that is empty if nothing was learned, and else:
 *   starts        as above                        command        each one's, with its launcher
 *   sets          the variables that the step sets for them
 *   doubtful      it may start something else     binds          it runs numactl or the like
 *
 * A request with the record `checkpoint` is for one such srun too. That says "rehearse" if the step
 * may be, and the answer has only findings.
 */
#ifndef SMOE_REHEARSAL_PROTOCOL_H
#define SMOE_REHEARSAL_PROTOCOL_H

#include "core/base/text.h"
#include "core/recipe/catalog.h"
#include "core/rules/rule.h"

#define REHEARSE_WORD "__rehearse"
#define SCRIPT_RECIPE "script"

/* What sbatch makes of --wrap. */
#define WRAPPED_SCRIPT "#!/bin/sh\n%s\n"

/* Whether --moe-recipe asks for the script's own. A site's recipe of that name keeps its place. */
static inline bool rehearsal_gives_recipe(struct arena *arena, const struct catalog *catalog,
					  const char *reference)
{
	size_t place = 0;

	return text_equal(reference, SCRIPT_RECIPE) &&
	       !catalog_find(arena, catalog, CATALOG_RECIPES, reference, &place);
}

/* The recipe of --moe-recipe=script, before anything is known of the script. */
static inline struct recipe *rehearsal_blank_recipe(struct arena *arena)
{
	struct recipe *recipe = arena_alloc(arena, 1, sizeof(*recipe));

	*recipe = (struct recipe){ .name = SCRIPT_RECIPE, .scope = SCOPE_SCRIPT };
	recipe_leave_sizes_open(arena, recipe);
	return recipe;
}

static inline const char *rehearsal_progress(struct arena *arena, const char *speaker,
					     const char *script)
{
	return text_format(arena, "%s: still rehearsing %s", speaker,
			   text_printable(arena, script));
}

/* `rule` is RULE_SCRIPT_UNSEEN, or RULE_SCRIPT_PARTLY_SEEN where the user chose it so. */
static inline void rehearsal_say_unchecked(struct findings *findings, enum rule_id rule,
					   const struct recipe *recipe, const char *script,
					   const char *reason)
{
	const char *rest = "its recipe is";

	if (recipe_is_scripts(recipe))
		rest = "each trainer is still tuned and bound when its step starts";
	findings_add(findings, rule, "%s is not checked, since %s; %s", script, reason, rest);
}

#endif
