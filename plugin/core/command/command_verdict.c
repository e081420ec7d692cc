#include "core/command/command_verdict.h"

#include "core/command/differences.h"

static bool is_whole(const struct run *run)
{
	return run->entry != ENTRY_OTHER && run->plan.recipe->extent >= EXTENT_LIKELY;
}

/*
 * With a recipe, a command that shows only some of its flags is not checked for variables or
 * memory: the check of the recipe covers those.
 */
static unsigned phases_for(const struct run *run, unsigned phases)
{
	if (run->has_recipe && !is_whole(run))
		phases &= ~(unsigned)(PHASE_ENV | PHASE_MEMORY);
	if (!run->plan.gpus)
		phases &= ~(unsigned)PHASE_MEMORY;
	return phases;
}

static void judge_one(const struct run *run, const struct plan *plan, unsigned phases,
		      struct command_verdict *verdict)
{
	struct findings differences = findings_like(&verdict->findings);
	struct findings found = findings_like(&verdict->findings);
	bool is_first = run->entry != ENTRY_OTHER && !verdict->has_peak;

	if (run->has_recipe && differences_report(run, plan, &differences)) {
		verdict->departs = true;
		found.under.prefix = "the command's own layout cannot start: ";
	}
	phases = phases_for(run, phases);
	struct peak peak = judge_run(run, phases, &found);
	if (is_first && peak.total > 0) {
		verdict->has_peak = true;
		verdict->peak = peak;
	}
	verdict->is_whole |= is_whole(run);
	verdict->holds_plan |=
		run->entry != ENTRY_OTHER && !run->resolved && command_holds_plan(run->command);
	findings_take(&verdict->findings, &differences, SEVERITY_WARNING);
	findings_take_news(&verdict->findings, &found, SEVERITY_WARNING);
}

struct command_verdict command_judge(const struct invocation *invocation,
				     const struct run_context *context, unsigned phases,
				     const struct trainer_command *judged,
				     const struct findings *like)
{
	struct command_verdict verdict = { .findings = findings_like(like) };
	struct run_context sized = *context;
	struct plan plan = *context->plan;

	if (invocation->resized)
		plan.gpus = 0;
	sized.plan = &plan;
	for (size_t i = 0; i < invocation->command_count; i++) {
		const struct trainer_command *command = &invocation->commands[i];

		if (judged && judged->words.items == command->words.items)
			continue;
		struct run run = run_from_command(like->arena, command, &sized);
		judge_one(&run, &plan, phases, &verdict);
	}
	return verdict;
}

/* The user saw the recipe's warnings at submit, so a step repeats only what would refuse it now. */
static void judge_planned_layout(const struct run_context *context, const struct hold *hold,
				 struct findings *findings)
{
	struct run run = run_of_keys(context->plan);
	struct findings layout = findings_like(findings);

	run.doubts.whole = context->doubts.whole;
	run.size_doubt = context->size_doubt;
	layout.under.may_not_train = hold->layout != RUNS_CERTAINLY;
	layout.under.prefix = "in this step, ";
	judge_layout(&run, &layout);
	for (size_t i = 0; i < layout.count; i++) {
		const struct finding *found = &layout.items[i];
		enum rule_id rule = (enum rule_id)(found->row - rules);

		if (found->severity != SEVERITY_NOTE &&
		    (hold->is_new || rule_refuses(rule, &findings->under)))
			findings_append(findings, *found);
	}
}

static void judge_planned_variables(const struct run_context *context, const struct hold *hold,
				    struct findings *findings)
{
	struct run_context tuned = *context;
	struct findings found = findings_like(findings);

	if (hold->tuned_for)
		tuned.plan = hold->tuned_for;
	struct run run = run_with_variables(findings->arena, &tuned);
	found.under.may_not_train = !hold->variables;
	judge_run(&run, PHASE_ENV, &found);
	if (hold->is_new)
		findings_take(findings, &found, SEVERITY_NOTE);
	else
		findings_take(findings, &found, SEVERITY_WARNING);
}

static void judge_planned_flags(const struct run_context *context, const struct hold *hold,
				struct findings *findings)
{
	struct run run = run_from_recipe(findings->arena, context);
	struct findings found = findings_like(findings);

	found.under.may_not_train = hold->layout != RUNS_CERTAINLY;
	judge_run(&run, PHASE_FLAGS, &found);
	findings_take_news(findings, &found, SEVERITY_WARNING);
}

bool command_judge_in_job(const struct invocation *invocation, const struct run_context *context,
			  const struct hold *hold, struct findings *findings)
{
	struct command_verdict own = { .findings = findings_like(findings) };

	if (invocation->trains != RUNS_NEVER)
		own = command_judge(invocation, context, ALL_PHASES, NULL, findings);
	if (!own.departs && hold->layout != RUNS_NEVER)
		judge_planned_layout(context, hold, findings);
	if (!own.is_whole)
		judge_planned_variables(context, hold, findings);
	if (hold->is_new && hold->layout != RUNS_NEVER && !invocation->starts_megatron)
		judge_planned_flags(context, hold, findings);
	findings_take_news(findings, &own.findings, SEVERITY_WARNING);
	return own.departs;
}
