#include "core/job/memory_verdict.h"

#include "core/command/command_rules.h"
#include "core/memory/floor.h"
#include "core/recipe/recipe_args.h"

static bool is_likely_floor(const struct finding *finding)
{
	return finding_is(finding, RULE_MEMORY_FLOOR_LIKELY);
}

static bool has_certain_floor(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is_memory_floor(&findings->items[i]) &&
		    !is_likely_floor(&findings->items[i]))
			return true;
	return false;
}

bool memory_is_short(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is_memory_floor(&findings->items[i]) ||
		    finding_is_memory_peak(&findings->items[i]))
			return true;
	return false;
}

/* Whether `plan` is all that the trainer of a new job will get, and smoe knows each flag of it. */
static bool is_whole_command(const struct job *job, const struct plan *plan,
			     const struct findings *findings)
{
	const struct invocation *command = job->command;

	if (plan->recipe->extent != EXTENT_WHOLE || !plan->gpus || job->other_trainer ||
	    job->running)
		return false;
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is(&findings->items[i], RULE_FLAG_UNKNOWN))
			return false;
	return !command || (command->start_count && command->starts[0].certain);
}

static enum rule_id peak_rule(const struct job *job, const struct plan *plan,
			      const struct verdict *verdict)
{
	double limit = HOPELESS_SHARE * (double)floor_most_gib(plan) * GIB;

	if (verdict->peak.total > limit && is_whole_command(job, plan, &verdict->findings) &&
	    peak_is_validated(plan))
		return RULE_MEMORY_PEAK_CERTAIN;
	return RULE_MEMORY_PEAK;
}

static void report_peak(enum rule_id rule, const struct plan *plan, const struct peak *peak,
			struct findings *findings)
{
	const double *parts = peak->ranks[peak->heaviest].parts;
	double state = parts[PART_WEIGHTS] + parts[PART_GRADIENTS] + parts[PART_OPTIMIZER];

	findings_add(findings, rule,
		     "%s peaks at about %.0f GiB (state %.0f, activations and buffers %.0f), and "
		     "the %s has %ld%s",
		     plan->pp > 1
			     ? text_format(findings->arena, "pipeline rank %ld", peak->heaviest)
			     : "each GPU",
		     peak->total / GIB, state / GIB, (peak->total - state) / GIB,
		     plan->gpu ? plan->gpu->name : "GPU", plan_gpu_gib(plan),
		     peak->total > peak->capacity
			     ? ""
			     : ", which leaves too little for CUDA, NCCL and fragments");
}

/* Such a recipe fits as it was published, and the trainer is not known. */
static void note_native_loss(const struct plan *plan, const struct peak *peak,
			     struct findings *findings)
{
	if (peak->capacity > 0 && peak->with_native_loss > USABLE_SHARE * peak->capacity &&
	    !(plan->release & UNTIL(17)) &&
	    recipe_flag_is_builtin(plan->recipe, flag_table[FLAG_cross_entropy_fusion_impl].name))
		findings_add(findings, RULE_MEMORY_LOSS,
			     "the recipe counts on Transformer Engine's loss, which Megatron-LM "
			     "refuses from 0.18; with its own, the last stage takes up to %.0f of "
			     "%ld GiB, so unless you train with Megatron-Bridge, lower mbs",
			     peak->with_native_loss / GIB, plan_gpu_gib(plan));
}

void memory_judge(const struct job *job, struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct plan plan;

	if (!job->command || job->command_alone ||
	    !command_whole_plan(findings->arena, job->command, &verdict->plan, &plan))
		plan = verdict->plan;
	verdict->peak = peak_estimate(findings->arena, &plan);
	if (has_certain_floor(findings))
		findings_drop(findings, is_likely_floor);
	else if (!peak_leaves_room(&verdict->peak))
		report_peak(peak_rule(job, &plan, verdict), &plan, &verdict->peak, findings);
	else if (!plan.recipe->from_flags && !job->other_trainer)
		note_native_loss(&plan, &verdict->peak, findings);
}
