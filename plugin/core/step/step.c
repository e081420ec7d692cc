#include "core/step/step.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/rules/env_rules.h"

const char *const step_kind_names[STEP_KIND_COUNT] = { "helper", "launcher", "ranks" };

enum step_kind step_classify(struct step_size size)
{
	if (size.irregular || !size.nodes)
		return STEP_HELPER;
	if (size.tasks == size.nodes * size.gpus_per_node)
		return STEP_RANKS;
	return size.tasks == size.nodes ? STEP_LAUNCHER : STEP_HELPER;
}

long step_gpus_per_node(const struct step *step, const struct request *own,
			const char *const *environment)
{
	struct step_size size = step->size;
	const long candidates[] = {
		divides(size.nodes, size.tasks) ? own->gpus_per_task * (size.tasks / size.nodes)
						: 0,
		divides(size.nodes, own->gpus) ? own->gpus / size.nodes : 0,
		own->gpus_per_node,
		step->frozen->gpus_per_node,
		number_or(environ_get(environment, "SLURM_GPUS_ON_NODE"), 1, LIMIT_GPUS_PER_NODE,
			  0),
		site_partition(step->site, step->partition)->gpus_per_node,
		recipe_number(step->frozen->recipe, KEY_GPUS_PER_NODE),
	};

	for (size_t i = 0; i < COUNT_OF(candidates); i++)
		if (candidates[i] > 0 && candidates[i] <= LIMIT_GPUS_PER_NODE)
			return candidates[i];
	return 0;
}

struct plan step_plan(const struct step *step)
{
	const struct recipe *recipe = step->frozen->recipe;
	const struct invocation *invocation = &step->invocation;
	enum step_kind kind = step_classify(step->size);
	long per_node = step->size.gpus_per_node;
	long nodes = step->size.nodes;

	if (kind == STEP_LAUNCHER && invocation->processes)
		per_node = invocation->processes;
	/* A launcher or script that we cannot see into may well know which nodes are spare. */
	bool holds_spares = invocation->holds_spares || !invocation->trainer ||
			    (kind == STEP_LAUNCHER && !invocation->torchrun);
	if (nodes == step->frozen->nodes && holds_spares)
		nodes -= recipe_number(recipe, KEY_SPARE_NODES);
	long gpus = kind == STEP_HELPER ? step->size.tasks : nodes * per_node;
	return plan_resolve(recipe, gpu_of_type(site_partition(step->site, step->partition)->gpu),
			    gpus > 0 && gpus <= LIMIT_GPUS ? gpus : 0, per_node);
}

/* A helper's faults are its own business; a step that may be training is held to the plan. */
static bool may_train(const struct step *step, enum step_kind kind)
{
	return step->invocation.trainer || (kind == STEP_RANKS && !step->invocation.harmless);
}

static void judge_torchrun(const struct step *step, struct findings *findings)
{
	long per_node = step->size.tasks / number_max(step->size.nodes, 1);

	if (step->invocation.torchrun && step->invocation.processes != 1 &&
	    step->size.tasks > step->size.nodes)
		findings_add(
			findings, "torchrun-per-gpu",
			"this step starts torchrun %ld times on each node, and each would start "
			"every rank; use `srun --ntasks-per-node=1 torchrun ...`, or drop "
			"torchrun and let srun start the ranks",
			number_max(per_node, 2));
}

static void judge_layout(const struct step *step, struct step_verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct findings layout = findings_for(findings->arena, step->frozen->recipe);

	rules_apply(&verdict->plan, &layout);
	verdict->layout_holds = !findings_refuse(&layout);
	if (command_compare(&step->invocation, &verdict->plan, findings)) {
		verdict->layout_holds = false;
		return;
	}
	if (!step->invocation.trainer && !step->own_options)
		return;
	for (size_t i = 0; i < layout.count; i++)
		if (layout.items[i].severity == SEVERITY_ERROR)
			layout.items[i].message = text_format(findings->arena, "in this step, %s",
							      layout.items[i].message);
	if (!step->invocation.trainer)
		findings_soften(&layout);
	if (step->invocation.trainer || verdict->kind == STEP_RANKS)
		findings_take(findings, &layout,
			      step->own_options ? SEVERITY_WARNING : SEVERITY_ERROR);
}

static void judge_env(const struct step *step, struct step_verdict *verdict)
{
	struct findings env = findings_for(verdict->findings.arena, step->frozen->recipe);

	env_judge(&verdict->plan, &verdict->env, &env);
	if (!may_train(step, verdict->kind))
		findings_soften(&env);
	findings_take(&verdict->findings, &env,
		      step->own_options ? SEVERITY_NOTE : SEVERITY_WARNING);
}

struct step_verdict step_judge(struct arena *arena, const struct step *step)
{
	struct step_verdict verdict = { .kind = step_classify(step->size),
					.plan = step_plan(step),
					.findings = findings_for(arena, step->frozen->recipe) };

	verdict.env = env_resolve(arena, &verdict.plan, step->site,
				  site_partition(step->site, step->partition), step->environment);
	judge_torchrun(step, &verdict.findings);
	if (!findings_refuse(&verdict.findings))
		judge_layout(step, &verdict);
	judge_env(step, &verdict);
	return verdict;
}

void step_judge_racks(const struct step *step, const struct racks *racks, const long *node_of_task,
		      struct step_verdict *verdict)
{
	struct arena *arena = verdict->findings.arena;
	const struct plan *plan = &verdict->plan;
	struct findings found = findings_for(arena, plan->recipe);
	long *node_of_rank = arena_alloc(arena, (size_t)plan->gpus, sizeof(long));
	long ranks_per_task = verdict->kind == STEP_LAUNCHER ? plan->gpus_per_node : 1;

	for (long rank = 0; rank < plan->gpus; rank++)
		node_of_rank[rank] = node_of_task[rank / ranks_per_task];
	racks_check(plan, &verdict->env, racks, node_of_rank, &found);
	if (!may_train(step, verdict->kind))
		findings_soften(&found);
	findings_take(&verdict->findings, &found, SEVERITY_WARNING);
}
