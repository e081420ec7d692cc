#include "spank/explain.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include <slurm/spank.h>

#include "spank/internals.h"

void explain(const char *format, ...)
{
	struct arena scratch = { 0 };
	struct text line = { .arena = &scratch };

	TEXT_ADD_ARGUMENTS(&line, format);
	/* The clients raise their log level for -v only after the hook in which we check a job. */
	if (spank_context() == S_CTX_REMOTE)
		slurm_debug("smoe: %s", text_printable(&scratch, line.data));
	else if (number_or(internals_get(&scratch, "verbose"), 0, INT_MAX, 0) >= 2)
		fprintf(stderr, "%s: debug: smoe: %s\n", program_invocation_short_name,
			text_printable(&scratch, line.data));
	arena_release(&scratch);
}

void explain_recipe(struct arena *arena, const struct recipe *recipe)
{
	const char *source = "the job's frozen plan";

	if (recipe->files.count)
		source = words_join(arena, &recipe->files, ", ");
	explain("read the %s recipe %s from %s; overrides: %zu, skipped rules: %zu",
		origin_names[recipe->origin], recipe_label(recipe), source, recipe->overrides.count,
		recipe->skips.count);
}

void explain_plan(struct arena *arena, const char *subject, const struct plan *plan,
		  const struct env *env)
{
	explain("%s has %ld ranks, %ld on each node: %s", subject, plan->gpus, plan->gpus_per_node,
		plan_describe(arena, plan));
	for (enum env_source source = 0; source < ENV_SOURCE_COUNT; source++) {
		struct words names = { 0 };

		for (size_t i = 0; i < env->count; i++)
			if (env->items[i].source == source)
				words_add(arena, &names, env->items[i].name);
		if (names.count)
			explain("%s has these variables %s: %s", subject, env_source_names[source],
				words_join(arena, &names, " "));
	}
}

void explain_step(struct arena *arena, const struct step *step, const struct step_verdict *verdict)
{
	static const char *const reasons[STEP_KIND_COUNT] = {
		[STEP_HELPER] = "it has neither one task for each GPU nor one on each node",
		[STEP_LAUNCHER] = "it has one task on each node",
		[STEP_RANKS] = "it has one task for each GPU",
		[STEP_FEW_RANKS] = "it starts a trainer on fewer tasks than GPUs",
	};
	static const char *const runs[] = {
		[RUNS_NEVER] = "not seen", [RUNS_PERHAPS] = "possible", [RUNS_CERTAINLY] = "certain"
	};
	const char *reason = reasons[verdict->kind];

	if (verdict->kind == STEP_HELPER && step->size.irregular)
		reason = "it is unevenly spread, heterogeneous or a shell";
	if (verdict->kind == STEP_HELPER && verdict->tuning.recipe->scope == SCOPE_SCRIPT)
		reason = "it starts no trainer";
	explain("the step has %ld tasks on %ld nodes of %ld GPUs; in its command a trainer is %s, "
		"and torchrun is %s",
		step->size.tasks, step->size.nodes, step->size.gpus_per_node,
		runs[step->sight.invocation.trains], runs[step->sight.invocation.torchrun]);
	explain("the step's kind is %s, since %s", step_kind_names[verdict->kind], reason);
	explain_plan(arena, "the step", &verdict->plan, &verdict->env);
}

static const char *why_unbound(const struct task_context *context)
{
	if (context->config.kind == STEP_HELPER)
		return "it is no rank";
	if (context->frozen->bind == BIND_NONE)
		return "the job has --moe-bind=none";
	if (!context->config.cpus)
		return "the step has a --cpu-bind of its own";
	if (context->binder->problem)
		return context->binder->problem;
	if (task_may_fork_ranks(context))
		return "it may fork ranks, and so keeps all of the step's";
	return "binding failed";
}

void explain_task(struct arena *arena, const struct task_context *context,
		  const struct task_setup *setup)
{
	const char *task = text_format(arena, "task %ld", context->task.rank);
	const struct bound *bound = &setup->bound;

	/* The node's other tasks have the same plan. */
	if (!context->task.local_rank) {
		explain_recipe(arena, context->frozen->recipe);
		explain_plan(arena, task, &setup->plan, &setup->env);
	}
	if (bound->cpus)
		explain("%s is bound to CPUs %s, for GPU %s under --moe-bind=%s", task, bound->cpus,
			text_or_else(bound->gpu, "unknown"),
			bind_mode_names[context->frozen->bind]);
	else
		explain("%s has no CPUs of its own, since %s", task, why_unbound(context));
	if (bound->memory_nodes)
		explain("%s is bound to memory nodes %s", task, bound->memory_nodes);
}
