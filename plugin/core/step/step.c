#include "core/step/step.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/command/command_rules.h"
#include "core/rules/env_rules.h"
#include "core/rules/plan_rules.h"

const char *const step_kind_names[STEP_KIND_COUNT] = { "helper", "launcher", "ranks", "few-ranks" };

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
	const struct recipe *recipe = step->frozen->recipe;
	long asked =
		first_of(own->gpus_per_task * exact_quotient(step->size.tasks, step->size.nodes),
			 first_of(exact_quotient(own->gpus, step->size.nodes), own->gpus_per_node));

	return request_gpus_per_node(
		(struct node_facts){ .asked = asked <= LIMIT_GPUS_PER_NODE ? asked : 0,
				     .submitted = step->frozen->gpus_per_node,
				     .environment = environment,
				     .partition = site_partition(step->site, step->partition),
				     .recipe = recipe });
}

/* One task on each node may be a launcher, so there the command must show that it is not. */
static bool is_few_ranks(const struct step *step)
{
	const struct invocation *invocation = &step->invocation;
	struct step_size size = step->size;

	if (invocation->trainer == RUNS_NEVER || invocation->torchrun != RUNS_NEVER ||
	    step->heterogeneous || size.tasks >= size.nodes * size.gpus_per_node)
		return false;
	return size.tasks > size.nodes || (!invocation->may_spawn && !step->one_per_node);
}

static enum step_kind kind_of(const struct step *step)
{
	return is_few_ranks(step) ? STEP_FEW_RANKS : step_classify(step->size);
}

static enum spares launchers_spares(const struct step *step, long training_nodes)
{
	const struct invocation *invocation = &step->invocation;

	if (invocation->nodes_form == NODES_OPEN)
		return SPARES_HELD;
	if (invocation->nodes_form == NODES_OF_STEP)
		return step->own_size ? SPARES_TRAIN : SPARES_IDLE;
	if (invocation->nodes_form == NODES_OF_JOB || invocation->nodes > training_nodes)
		return SPARES_TRAIN;
	return invocation->fixed_places ? SPARES_IDLE : SPARES_HELD;
}

enum spares step_spares(const struct step *step)
{
	long spare = recipe_number(step->frozen->recipe, KEY_SPARE_NODES);
	enum step_kind kind = kind_of(step);

	if (!spare || step->size.nodes != step->job_nodes || step->size.nodes <= spare ||
	    (kind != STEP_RANKS && kind != STEP_LAUNCHER))
		return SPARES_ABSENT;
	if (step->invocation.holds_spares || step->invocation.harmless)
		return SPARES_HELD;
	if (kind == STEP_LAUNCHER || step->invocation.torchrun != RUNS_NEVER)
		return launchers_spares(step, step->size.nodes - spare);
	if (!step->own_size)
		return SPARES_IDLE;
	/* A script that we cannot see into may well know which nodes are spare. */
	return step->invocation.trainer == RUNS_NEVER ? SPARES_HELD : SPARES_TRAIN;
}

bool step_ends_with_any_task(const struct step *step)
{
	return kind_of(step) != STEP_HELPER && !step->invocation.harmless &&
	       step_spares(step) != SPARES_HELD;
}

static struct plan step_plan(const struct step *step, enum step_kind kind)
{
	const struct recipe *recipe = step->frozen->recipe;
	enum spares spares = step_spares(step);
	long per_node = step->size.gpus_per_node;
	long nodes = step->size.nodes;

	if (kind == STEP_LAUNCHER && step->invocation.processes)
		per_node = step->invocation.processes;
	if (kind == STEP_FEW_RANKS)
		per_node = first_of(exact_quotient(step->size.tasks, nodes), per_node);
	if (spares == SPARES_IDLE || spares == SPARES_HELD)
		nodes -= recipe_number(recipe, KEY_SPARE_NODES);
	long gpus =
		kind == STEP_RANKS || kind == STEP_LAUNCHER ? nodes * per_node : step->size.tasks;
	const struct partition *partition = site_partition(step->site, step->partition);
	return plan_under(plan_resolve(recipe, gpu_of_type(partition->gpu),
				       gpus > 0 && gpus <= LIMIT_GPUS ? gpus : 0, per_node),
			  partition->release);
}

/* Only a step that certainly trains can be refused for breaking the plan. */
static bool is_held_to_plan(const struct step *step, enum step_kind kind)
{
	return step->invocation.trainer == RUNS_CERTAINLY ||
	       (kind == STEP_RANKS && step->invocation.program == RUNS_CERTAINLY);
}

static void judge_torchrun(const struct step *step, struct findings *findings)
{
	long per_node = step->size.tasks / number_max(step->size.nodes, 1);

	if (step->invocation.torchrun == RUNS_NEVER || step->invocation.processes == 1 ||
	    step->size.tasks <= step->size.nodes)
		return;
	bool certain = step->invocation.torchrun == RUNS_CERTAINLY;
	findings_add(findings, RULE_TORCHRUN_PER_GPU,
		     "this step %s torchrun %ld times on each node, and each would start every "
		     "rank; use `srun --ntasks-per-node=1 torchrun ...`, or drop torchrun and let "
		     "srun start the ranks",
		     certain ? "starts" : "may start", number_max(per_node, 2));
	if (!certain)
		findings_soften(findings);
}

static void judge_spares(const struct step *step, struct findings *findings)
{
	long spare = recipe_number(step->frozen->recipe, KEY_SPARE_NODES);
	enum spares spares = step_spares(step);

	if (spares == SPARES_IDLE)
		findings_add(findings, RULE_SPARES_IDLE,
			     "this step leaves its last %ld node%s spare; `srun --nodes=%ld` runs "
			     "on all",
			     spare, plural(spare), step->size.nodes);
	if (spares == SPARES_TRAIN)
		findings_add(findings, RULE_SPARES_TRAIN,
			     "this step trains on all %ld nodes, so none is left spare; give it "
			     "%ld nodes",
			     step->size.nodes, step->size.nodes - spare);
}

/* A trainer that is being debugged takes its sizes from elsewhere, unless the command has ours. */
static bool runs_planned_layout(const struct step *step, enum step_kind kind)
{
	const struct invocation *invocation = &step->invocation;

	return invocation->trainer == RUNS_CERTAINLY &&
	       (kind != STEP_FEW_RANKS || invocation->uses_plan || invocation->run_count);
}

static void judge_layout(const struct step *step, struct step_verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct findings layout = findings_like(findings);
	bool may_train = step->invocation.trainer != RUNS_NEVER;

	rules_apply(&verdict->plan, &layout);
	verdict->layout_holds = !findings_refuse(&layout);
	if (command_compare(&step->invocation, &verdict->plan, findings)) {
		verdict->layout_holds = false;
		return;
	}
	if (!may_train && !(step->own_options && verdict->kind == STEP_RANKS))
		return;
	struct findings shown = findings_like(findings);
	for (size_t i = 0; i < layout.count; i++)
		if (layout.items[i].severity == SEVERITY_ERROR)
			layout.items[i].message = text_format(findings->arena, "in this step, %s",
							      layout.items[i].message);
	findings_take(&shown, &layout, step->own_options ? SEVERITY_WARNING : SEVERITY_ERROR);
	if (!runs_planned_layout(step, verdict->kind))
		findings_soften(&shown);
	findings_take(findings, &shown, SEVERITY_WARNING);
}

static void judge_env(const struct step *step, struct step_verdict *verdict)
{
	struct findings env = findings_like(&verdict->findings);

	env_judge(&verdict->plan, &verdict->env, &env);
	if (!is_held_to_plan(step, verdict->kind))
		findings_soften(&env);
	findings_take(&verdict->findings, &env,
		      step->own_options ? SEVERITY_NOTE : SEVERITY_WARNING);
}

/* The job's own plan passed the flag rules at submit. */
static void judge_flags(const struct step *step, struct step_verdict *verdict)
{
	struct command_setting setting = { &verdict->plan, &verdict->env, step->environment,
					   false };
	struct findings *findings = &verdict->findings;
	struct findings planned = findings_like(findings);

	command_judge_flags(&step->invocation, &setting, findings);
	if (!step->own_options || step->invocation.start_count)
		return;
	flag_rules_judge_plan(&verdict->plan, &verdict->env, &planned);
	if (!runs_planned_layout(step, verdict->kind))
		findings_soften(&planned);
	if (step->invocation.trainer != RUNS_NEVER || verdict->kind == STEP_RANKS)
		findings_take(findings, &planned, SEVERITY_WARNING);
}

struct step_verdict step_judge(struct arena *arena, const struct step *step)
{
	enum step_kind kind = kind_of(step);
	struct step_verdict verdict = { .kind = kind,
					.plan = step_plan(step, kind),
					.findings = { .arena = arena,
						      .skips = &step->frozen->recipe->skips } };

	verdict.env = env_resolve(arena, &verdict.plan, step->site,
				  site_partition(step->site, step->partition), step->environment);
	judge_torchrun(step, &verdict.findings);
	if (!findings_refuse(&verdict.findings))
		judge_layout(step, &verdict);
	judge_spares(step, &verdict.findings);
	judge_env(step, &verdict);
	judge_flags(step, &verdict);
	if (step->invocation.other_trainer)
		findings_spare_other_trainer(&verdict.findings);
	return verdict;
}

bool step_needs_racks(const struct step *step, const struct step_verdict *verdict)
{
	return verdict->kind != STEP_HELPER && verdict->layout_holds &&
	       step->invocation.program != RUNS_NEVER && racks_matter(&verdict->plan);
}

void step_judge_racks(const struct step *step, const struct racks *racks, const long *node_of_task,
		      struct step_verdict *verdict)
{
	const struct plan *plan = &verdict->plan;
	struct findings found = findings_like(&verdict->findings);
	struct rank_map map = { .ranks = plan->gpus,
				.ranks_per_task =
					verdict->kind == STEP_LAUNCHER ? plan->gpus_per_node : 1,
				.node_of_task = node_of_task,
				.rack_of_node = racks->of_node };

	racks_check(plan, &verdict->env, racks, &map, &found);
	if (!is_held_to_plan(step, verdict->kind))
		findings_soften(&found);
	findings_take(&verdict->findings, &found, SEVERITY_WARNING);
}
