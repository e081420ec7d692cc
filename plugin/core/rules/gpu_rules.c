/* What the GPU must hold whatever the batch, and whose tuning it runs with. */
#include "core/base/number.h"
#include "core/memory/floor.h"
#include "core/rules/plan_rules.h"

static const char *gpu_name(const struct plan *plan)
{
	return plan->gpu ? plan->gpu->name : "GPU";
}

static bool exceeds(const struct plan *plan, enum floor_parts parts, long gib, struct floor *floor)
{
	return gib && floor_find(plan, parts, floor) && floor_total(floor) > (double)gib * GIB;
}

bool breaks_memory_floor(const struct plan *plan, struct text *why)
{
	struct floor floor;

	return exceeds(plan, FLOOR_WEIGHTS, floor_most_gib(plan), &floor) &&
	       because(why,
		       "the weights alone need at least %.1f GiB per GPU on the heaviest stage, "
		       "and "
		       "the %s has %ld; raise pp, ep or tp",
		       floor.weights / GIB, gpu_name(plan), floor_most_gib(plan));
}

static bool describe_state(const struct plan *plan, const struct floor *floor, long gib,
			   struct text *why)
{
	if (!why)
		return true;
	text_add(why, "weights %.1f + gradients %.1f", floor->weights / GIB,
		 floor->gradients / GIB);
	if (floor->optimizer > 0)
		text_add(why, " + optimizer state %.1f", floor->optimizer / GIB);
	text_add(why,
		 " need at least %.1f GiB per GPU on the heaviest stage, before any activations, "
		 "and "
		 "the %s has %ld; raise pp, ep or tp%s, or if only an adapter trains, set "
		 "frozen_weights=yes",
		 floor_total(floor) / GIB, gpu_name(plan), gib,
		 floor->optimizer > 0 ? ", use more GPUs, shard, offload or shrink the optimizer"
				      : "");
	return true;
}

bool breaks_memory_floor_trained(const struct plan *plan, struct text *why)
{
	enum floor_parts certain = floor_certain_parts(plan);
	struct floor floor;

	return certain != FLOOR_WEIGHTS && exceeds(plan, certain, floor_most_gib(plan), &floor) &&
	       !breaks_memory_floor(plan, NULL) &&
	       describe_state(plan, &floor, floor_most_gib(plan), why);
}

bool breaks_memory_floor_likely(const struct plan *plan, struct text *why)
{
	struct floor floor;
	struct floor certain;

	return exceeds(plan, FLOOR_OPTIMIZER, plan_gpu_gib(plan), &floor) &&
	       !exceeds(plan, floor_certain_parts(plan), floor_most_gib(plan), &certain) &&
	       describe_state(plan, &floor, plan_gpu_gib(plan), why);
}

bool breaks_gpu_untuned(const struct plan *plan, struct text *why)
{
	const struct gpu *gpu = plan->gpu;

	if (!gpu || !gpu->tuned_as || plan->recipe->from_flags)
		return false;
	if (plan_is(plan, KEY_GPU, gpu->tuned_as))
		return because(
			why, "%s is tuned for %s, and runs as it is on %s, which has %ld GiB",
			recipe_label(plan->recipe), gpu->tuned_as, gpu->name, plan_gpu_gib(plan));
	return because(why, "no tuning is published for %s, so it takes the variables of %s",
		       gpu->name, gpu->tuned_as);
}

bool breaks_fp8_needs_hopper(const struct plan *plan, struct text *why)
{
	const char *precision = recipe_text(plan->recipe, KEY_PRECISION);

	return plan->gpu && plan->gpu->ampere && precision && text_after(precision, "fp8") &&
	       because(why, "Transformer Engine has no FP8 kernels for %s; set precision=bf16",
		       plan->gpu->name);
}
