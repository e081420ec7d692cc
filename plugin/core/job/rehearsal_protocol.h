/*
 * How the plugin gets a script rehearsed: it runs `smoe __rehearse` as the user, so that no daemon
 * loads that code. Both ways go the records of core/base/record.h.
 *
 * The request:
 *   name, script, arguments, directory, environment
 *   options       sbatch's, each name followed by its value
 *   site          as site_copy_write() makes it
 *   binds         present unless --moe-bind=none
 *   plan          the frozen recipe; without one, `sets` and `skips` are for the script's own
 *
 * The answer:
 *   finding       severity, rule and message      fix            one way out of the errors
 *   impossible    why nothing was run             bad-input      "set: ..." or "skip: ..."
 *   starts        how many trainers it starts     other-trainer  none of them is Megatron-LM
 *   plan, tasks-per-node                          the recipe that the script gives, if it does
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

/* For a plan from a script: whether the rehearsal has said this too, with its line. */
static inline bool rehearsal_says_better(const struct finding *finding)
{
	const struct rule *rule = finding->row;

	return rule->broken || finding_is_memory_peak(finding) ||
	       (rule->about_variables && finding->severity == SEVERITY_ERROR);
}

#endif
