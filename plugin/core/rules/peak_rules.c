/* The rules about the estimate of a run's peak memory. */
#include "core/memory/floor.h"
#include "core/recipe/recipe_args.h"
#include "core/rules/phases.h"

static bool has_certain_floor(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is_memory_floor(&findings->items[i]) &&
		    !finding_is(&findings->items[i], RULE_MEMORY_FLOOR_LIKELY))
			return true;
	return false;
}

/* A flag that smoe does not know may save any amount of memory. */
static bool knows_every_flag(const struct run *run)
{
	const struct arguments *arguments = &run->flags.arguments;

	for (size_t i = 0; i < arguments->count; i++)
		if (arguments->items[i].id == FLAG_COUNT && arguments->items[i].spelling)
			return false;
	return run->plan.recipe->extent == EXTENT_WHOLE;
}

static enum rule_id peak_rule(const struct run *run, const struct peak *peak)
{
	const struct plan *plan = &run->plan;
	double limit = HOPELESS_SHARE * (double)floor_most_gib(plan) * GIB;

	if (peak->total > limit && plan->gpus && knows_every_flag(run) && peak_is_validated(plan))
		return RULE_MEMORY_PEAK_CERTAIN;
	return RULE_MEMORY_PEAK;
}

static void report_peak(const struct run *run, const struct peak *peak, struct findings *findings)
{
	const struct plan *plan = &run->plan;
	const double *parts = peak->ranks[peak->heaviest].parts;
	double state = parts[PART_WEIGHTS] + parts[PART_GRADIENTS] + parts[PART_OPTIMIZER];
	const char *where = "each GPU";
	const char *gpu = "GPU";
	const char *margin = "";
	struct fault fault;

	if (!fault_of_keys(findings->arena, run, peak_rule(run, peak), &fault))
		return;
	if (plan->pp > 1)
		where = text_format(findings->arena, "pipeline rank %ld", peak->heaviest);
	if (plan->gpu)
		gpu = plan->gpu->name;
	if (peak->total <= peak->capacity)
		margin = ", which leaves too little for CUDA, NCCL and fragments";
	findings_raise(findings, fault,
		       "%s peaks at about %.0f GiB (state %.0f, activations and buffers %.0f), and "
		       "the %s has %ld%s",
		       where, peak->total / GIB, state / GIB, (peak->total - state) / GIB, gpu,
		       plan_gpu_gib(plan), margin);
}

/* Such a recipe fits as it was published, and the trainer is not known. */
static void note_native_loss(const struct plan *plan, const struct peak *peak,
			     struct findings *findings)
{
	if (plan->recipe->from_flags || findings->under.front_ends & OTHER_FRONT_ENDS ||
	    plan->release & UNTIL(17) ||
	    !recipe_flag_is_builtin(plan->recipe, FLAG_cross_entropy_fusion_impl))
		return;
	if (peak->capacity > 0 && peak->with_native_loss > USABLE_SHARE * peak->capacity)
		findings_add(findings, RULE_MEMORY_LOSS,
			     "the recipe counts on Transformer Engine's loss, which Megatron-LM "
			     "refuses from 0.18; with its own, the last stage takes up to %.0f of "
			     "%ld GiB, so unless you train with Megatron-Bridge, lower mbs",
			     peak->with_native_loss / GIB, plan_gpu_gib(plan));
}

struct peak peak_rules_judge(const struct run *run, struct findings *findings)
{
	struct peak peak = peak_estimate(findings->arena, &run->plan);

	if (has_certain_floor(findings))
		return peak;
	if (peak_leaves_room(&peak))
		note_native_loss(&run->plan, &peak, findings);
	else
		report_peak(run, &peak, findings);
	return peak;
}
