/* A step's command line, one argument on each line; then the same text as a script. */
#include <string.h>

#include "core/command/command_verdict.h"
#include "core/step/tuning.h"
#include "tests/fuzz/support.h"

static void inspect(struct arena *arena, const struct plan *plan, struct words argv)
{
	struct findings findings = { .arena = arena, .under.skips = &plan->recipe->skips };
	struct invocation invocation = command_inspect(arena, &argv);

	for (int has_recipe = 0; has_recipe < 2; has_recipe++) {
		const struct run_context context = { plan, .has_recipe = has_recipe };
		struct command_verdict verdict =
			command_judge(&invocation, &context, ALL_PHASES, NULL, &findings);

		fuzz_findings(&verdict.findings);
	}
}

void fuzz(struct arena *arena, const char *bytes, size_t length)
{
	const struct recipe *recipe = fuzz_recipe(arena, NULL,
						  "layers=8,hidden=512,heads=8,experts=16,gpu="
						  "gb200,tp=2,sp=auto,pp=2,ep=4,mbs=1,gbs=64");
	struct plan plan = plan_resolve(recipe, NULL, 32, 4);

	/* One input in six states no release. */
	plan.release = 1U << length % 6 & ALL_RELEASES;
	inspect(arena, &plan, words_split(arena, bytes, "\n"));
	inspect(arena, &plan, (struct words){ (const char *[]){ "bash", "-c", bytes }, 3 });
	command_inspect_script(arena, bytes);
	/* Only text without a path, since this would open the scripts that it names. */
	if (!strchr(bytes, '/')) {
		struct sight sight = sight_of_script(arena, bytes, &(struct words){ 0 }, NULL);

		tuning_for(arena, &sight, &plan, NULL);
	}
}
