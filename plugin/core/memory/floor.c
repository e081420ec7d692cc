#include "core/memory/floor.h"

#include "core/base/number.h"
#include "core/memory/state.h"

static struct floor heaviest(const struct placement *placement, enum floor_parts parts)
{
	struct rates rates = state_rates(placement->plan, &placement->formats);
	struct floor found = { 0 };

	for (long rank = 0; rank < placement->plan->pp; rank++) {
		struct state state = state_of(placement, &rates, rank);
		struct floor floor = { .rank = rank, .weights = capped(state.least_weights) };

		if (parts >= FLOOR_GRADIENTS)
			floor.gradients = capped(state.gradients);
		if (parts >= FLOOR_OPTIMIZER)
			floor.optimizer = capped(state.optimizer);
		if (floor_total(&floor) > floor_total(&found))
			found = floor;
	}
	return found;
}

bool floor_find(const struct plan *plan, enum floor_parts parts, struct floor *floor)
{
	struct arena scratch = { 0 };
	struct placement placement;
	bool known = placement_make(&scratch, plan, &placement);

	*floor = (struct floor){ 0 };
	if (known)
		*floor = heaviest(&placement, parts);
	arena_release(&scratch);
	return known;
}

double floor_of_model(const struct plan *plan)
{
	struct formats formats = formats_read(plan);
	struct rates rates = state_rates(plan, &formats);

	return capped(model_parameters(plan) *
		      (formats.gemm_input + rates.gradient + rates.optimizer));
}

/*
 * A recipe of keys alone may belong to a job that trains only an adapter, so it need not have
 * gradients for all weights. One with flags describes the training itself, but its script may still
 * add flags that shrink the optimizer's state.
 */
enum floor_parts floor_certain_parts(const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;

	if (recipe->extent == EXTENT_WHOLE)
		return FLOOR_OPTIMIZER;
	if (recipe->extent == EXTENT_OPEN || recipe->extent == EXTENT_LIKELY)
		return FLOOR_WEIGHTS;
	if (recipe->from_flags || plan_has(plan, KEY_ARGS) ||
	    recipe_off(recipe, KEY_FROZEN_WEIGHTS))
		return FLOOR_GRADIENTS;
	return FLOOR_WEIGHTS;
}

long floor_most_gib(const struct plan *plan)
{
	if (plan_has(plan, KEY_GPU_MEMORY) || !plan->gpu)
		return plan_gpu_gib(plan);
	return number_max(plan->gpu->memory_gib, plan->gpu->larger_gib);
}
