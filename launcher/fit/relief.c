#include "launcher/fit/relief.h"

#include "core/memory/recompute.h"
#include "core/recipe/overrides.h"

/* `recompute` may be NULL to keep the plan's. */
static bool fits_with(const struct plan *plan, long mbs, const char *recompute)
{
	struct arena scratch = { 0 };
	struct recipe recipe = *plan->recipe;
	struct error error;

	if (plan_has(plan, KEY_MBS))
		recipe_put_number(&scratch, &recipe, KEY_MBS, mbs);
	if (recompute)
		recipe_assign(&scratch, &recipe, KEY_RECOMPUTE, recompute, NULL, &error);
	/* Megatron refuses the two together, so the overlap would go. */
	if (recompute && text_after(recompute, "full"))
		recipe_put(&scratch, &recipe, KEY_EP_OVERLAP, (struct value){ 0 });
	struct plan changed = plan_resolve(&recipe, plan->gpu, plan->gpus, plan->gpus_per_node);
	struct peak peak = peak_estimate(&scratch, &changed);
	bool fits = peak_leaves_room(&peak);

	arena_release(&scratch);
	return fits;
}

bool relief_is_possible(const struct plan *plan, struct leeway leeway)
{
	struct arena scratch = { 0 };
	const char *recompute = NULL;

	if (leeway.recomputes)
		recompute = recompute_raised(&scratch, plan, RECOMPUTE_ALL);
	bool possible = fits_with(plan, leeway.min_mbs, recompute);

	arena_release(&scratch);
	return possible;
}

/*
 * The largest micro-batch that fits, or 0. It exceeds the plan's only without a pipeline, where it
 * cannot widen the bubble.
 */
static long largest_batch(const struct plan *plan, struct leeway leeway, const char *recompute)
{
	long own = number_max(plan_number(plan, KEY_MBS), 1);
	long share = exact_quotient(plan_number(plan, KEY_GBS), plan->dp);

	if (!fits_with(plan, number_min(leeway.min_mbs, own), recompute))
		return 0;
	long largest = own;

	if (plan->pp == 1 && share)
		largest = number_max(leeway.max_mbs, own);
	for (long mbs = largest; mbs > leeway.min_mbs; mbs--)
		if (divides(mbs, first_of(share, own)) && fits_with(plan, mbs, recompute))
			return mbs;
	return number_min(leeway.min_mbs, own);
}

bool relief_apply(struct arena *arena, struct search *search, struct leeway leeway,
		  struct candidate *candidate, struct verdict *verdict)
{
	const struct plan plan = verdict->plan;
	enum recompute_level levels = leeway.recomputes ? RECOMPUTE_LEVELS : RECOMPUTE_NOTHING + 1;

	for (enum recompute_level level = RECOMPUTE_NOTHING; level < levels; level++) {
		const char *recompute = recompute_raised(arena, &plan, level);

		if (level != RECOMPUTE_NOTHING && !recompute)
			continue;
		long mbs = largest_batch(&plan, leeway, recompute);
		bool keeps_batch = mbs == number_max(plan_number(&plan, KEY_MBS), 1);
		struct candidate relieved = *candidate;

		if (!mbs)
			continue;
		if (keeps_batch && !recompute)
			return true;
		relieved.pairs = words_copy(arena, &candidate->pairs);
		if (!keeps_batch)
			overrides_put(arena, &relieved.pairs, text_format(arena, "mbs=%ld", mbs));
		if (recompute)
			overrides_put(arena, &relieved.pairs,
				      text_format(arena, "recompute=%s", recompute));
		if (search_confirm(arena, search, &relieved, verdict) &&
		    peak_leaves_room(&verdict->peak)) {
			*candidate = relieved;
			return true;
		}
	}
	return false;
}
