#include "core/job/flag_conflicts.h"

#include "core/recipe/recipe_args.h"
#include "core/rules/judge.h"

/* Leaving one flag out can strand another that needs it. */
#define MAX_ROUNDS 8

/* A finding lists its likeliest culprit first. FLAG_COUNT if there is none to leave out. */
static enum flag_id culprit_of(const struct recipe *recipe, const struct finding *finding)
{
	enum flag_id culprit = FLAG_COUNT;

	for (size_t i = 0; i < finding->flags.count; i++) {
		enum flag_id flag = flag_find(finding->flags.items[i], NULL);

		if (flag_set_has(&recipe->own_flags, flag))
			return FLAG_COUNT;
		if (culprit == FLAG_COUNT && !flag_set_has(&recipe->left_out, flag) &&
		    recipe_flag_is_builtin(recipe, flag))
			culprit = flag;
	}
	return culprit;
}

static struct plan newest_plan(const struct recipe *recipe)
{
	struct plan plan = plan_resolve(recipe, NULL, 0, 0);

	plan.release = NEWEST_RELEASE;
	return plan;
}

/* False if there is none. */
static bool leave_out_culprits(struct recipe *recipe)
{
	struct arena scratch = { 0 };
	struct findings findings = { .arena = &scratch };
	struct plan plan = newest_plan(recipe);
	struct flag_set left_out = recipe->left_out;
	bool any = false;

	struct run run = run_from_recipe(&scratch, &(struct run_context){ .plan = &plan });
	judge_run(&run, PHASE_FLAGS, &findings);
	for (size_t i = 0; i < findings.count; i++) {
		enum flag_id culprit = culprit_of(recipe, &findings.items[i]);

		if (culprit != FLAG_COUNT && findings.items[i].row->severity == SEVERITY_ERROR) {
			flag_set_put(&left_out, culprit, true);
			any = true;
		}
	}
	arena_release(&scratch);
	recipe->left_out = left_out;
	return any;
}

void flag_conflicts_resolve(struct arena *arena, struct recipe *recipe)
{
	int rounds = 0;

	recipe->left_out = (struct flag_set){ 0 };
	if (!recipe_has(recipe, KEY_ARGS) && !recipe_has(recipe, KEY_MODEL_ARGS))
		return;
	while (rounds < MAX_ROUNDS && leave_out_culprits(recipe))
		rounds++;
	if (!rounds)
		return;
	/* A key may write the same flag, or need it, and then it stays. */
	struct plan plan = newest_plan(recipe);
	struct words written = flags_write_megatron(arena, &plan);
	for (size_t i = 0; i < written.count; i++)
		flag_set_put(&recipe->left_out, flag_find(written.items[i], NULL), false);
}
