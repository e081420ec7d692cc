#include "core/step/step.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/command/command_verdict.h"
#include "core/env/leave.h"
#include "core/rules/env_rules.h"

const char *const step_kind_names[STEP_KIND_COUNT] = { "helper", "launcher", "ranks", "few-ranks" };

enum step_kind step_classify(struct step_size size)
{
	if (size.irregular || !size.nodes)
		return STEP_HELPER;
	if (size.tasks == size.nodes * size.gpus_per_node)
		return STEP_RANKS;
	if (size.tasks == size.nodes)
		return STEP_LAUNCHER;
	return STEP_HELPER;
}

void step_read_command(struct arena *arena, struct step *step, const struct words *argv)
{
	step->invocation = command_inspect(arena, argv);
	step->sight = sight_of(arena, argv, step->environment);
}

static bool is_scripts(const struct step *step)
{
	return recipe_is_scripts(step->frozen->recipe);
}

long step_gpus_per_node(const struct step *step, const struct request *own,
			const char *const *environment)
{
	const struct recipe *recipe = step->frozen->recipe;
	long asked =
		first_of(own->gpus_per_task * exact_quotient(step->size.tasks, step->size.nodes),
			 first_of(exact_quotient(own->gpus, step->size.nodes), own->gpus_per_node));

	if (asked > LIMIT_GPUS_PER_NODE)
		asked = 0;
	return request_gpus_per_node(
		(struct node_facts){ .asked = asked,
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

	if (invocation->trains == RUNS_NEVER || invocation->torchrun != RUNS_NEVER ||
	    step->heterogeneous || size.tasks >= size.nodes * size.gpus_per_node)
		return false;
	return size.tasks > size.nodes || (!invocation->may_spawn && !step->one_per_node);
}

/*
 * Under --moe-recipe=script, a step is a helper unless it starts a trainer or runs a script that
 * could not be read.
 */
static enum step_kind scripts_kind(const struct step *step)
{
	const struct sight *sight = &step->sight;
	enum step_kind by_size = step_classify(step->size);
	bool has_few_tasks = step->size.tasks < step->size.nodes * step->size.gpus_per_node;

	if (step->heterogeneous || (sight->invocation.trains == RUNS_NEVER && !sight->unseen))
		return STEP_HELPER;
	if (sight->plain_ranks && has_few_tasks)
		return STEP_FEW_RANKS;
	if (sight->plain_ranks)
		return by_size;
	if (sight->invocation.torchrun != RUNS_NEVER && step->size.tasks == step->size.nodes)
		return STEP_LAUNCHER;
	return by_size;
}

static enum step_kind kind_of(const struct step *step)
{
	if (is_scripts(step))
		return scripts_kind(step);
	if (is_few_ranks(step))
		return STEP_FEW_RANKS;
	return step_classify(step->size);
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
	if (invocation->fixed_places)
		return SPARES_IDLE;
	return SPARES_HELD;
}

enum spares step_spares(const struct step *step)
{
	long spare = recipe_number(step->frozen->recipe, KEY_SPARE_NODES);
	enum step_kind kind = kind_of(step);
	bool includes_spares =
		spare && step->size.nodes == step->job_nodes && step->size.nodes > spare;

	if (!includes_spares || (kind != STEP_RANKS && kind != STEP_LAUNCHER))
		return SPARES_ABSENT;
	if (step->invocation.holds_spares || step->invocation.harmless)
		return SPARES_HELD;
	if (kind == STEP_LAUNCHER || step->invocation.torchrun != RUNS_NEVER)
		return launchers_spares(step, step->size.nodes - spare);
	if (!step->own_size)
		return SPARES_IDLE;
	/* A script that we cannot see into may well know which nodes are spare. */
	if (step->invocation.trains == RUNS_NEVER)
		return SPARES_HELD;
	return SPARES_TRAIN;
}

/* The nodes that torchrun waits for, which may be in other steps too; 0 if that is not known. */
static long torchrun_nodes(const struct step *step)
{
	const struct invocation *seen = &step->sight.invocation;
	bool has_every_node = step->size.nodes >= step->job_nodes;

	if (seen->nodes_form == NODES_LITERAL)
		return seen->nodes;
	if (seen->nodes_form == NODES_OF_JOB)
		return first_of(step->job_nodes, step->size.nodes);
	if (seen->nodes_hidden && !has_every_node)
		return 0;
	if (seen->nodes_form == NODES_OPEN && is_scripts(step) && step->size.nodes > 1)
		return 0;
	return step->size.nodes;
}

/* The ranks that train together, and how many of them are on each node; 0 if that is not known. */
static struct step_size world_of(const struct step *step, enum step_kind kind)
{
	const struct sight *sight = &step->sight;
	enum spares spares = step_spares(step);
	struct step_size world = step->size;

	if (spares == SPARES_IDLE || spares == SPARES_HELD)
		world.nodes -= recipe_number(step->frozen->recipe, KEY_SPARE_NODES);
	if (kind == STEP_LAUNCHER && spares == SPARES_ABSENT &&
	    sight->invocation.torchrun != RUNS_NEVER)
		world.nodes = torchrun_nodes(step);
	if (kind == STEP_LAUNCHER)
		world.gpus_per_node = first_of(sight->invocation.processes, world.gpus_per_node);
	if (kind == STEP_FEW_RANKS)
		world.gpus_per_node =
			first_of(exact_quotient(world.tasks, world.nodes), world.gpus_per_node);
	if (kind == STEP_RANKS || kind == STEP_LAUNCHER)
		world.tasks = world.nodes * world.gpus_per_node;
	if (kind == STEP_LAUNCHER && is_scripts(step) && !sight->invocation.processes)
		world.tasks = 0;
	/* A job that numbers its ranks itself may start them in several steps. */
	bool may_number_ranks = words_contain(&sight->claims.all, "RANK") || step->size.tasks == 1;
	const char *world_size = environ_get(step->environment, "WORLD_SIZE");
	if (kind != STEP_LAUNCHER && may_number_ranks && world_size)
		world.tasks = number_or(world_size, 1, LIMIT_GPUS, 0);
	return world;
}

static bool is_part(const struct step *step, enum step_kind kind)
{
	struct step_size world = world_of(step, kind);

	if (kind == STEP_LAUNCHER && world.tasks)
		return world.nodes > step->size.nodes;
	if (kind == STEP_LAUNCHER)
		return step->size.nodes < step->job_nodes;
	return world.tasks > step->size.tasks;
}

static struct plan step_plan(const struct step *step, enum step_kind kind)
{
	const struct recipe *recipe = step->frozen->recipe;
	const struct partition *partition = site_partition(step->site, step->partition);
	struct step_size world = world_of(step, kind);
	const struct gpu *gpu = NULL;
	long gpus = 0;

	if (!recipe_unspecified(recipe, KEY_GPU))
		gpu = gpu_of_type(partition->gpu);
	if (world.tasks > 0 && world.tasks <= LIMIT_GPUS)
		gpus = world.tasks;
	return plan_under(plan_resolve(recipe, gpu, gpus, world.gpus_per_node), partition->release);
}

/* Only a step that trains can be refused for breaking the plan. A task on each GPU is one sign. */
static bool is_held_to_plan(const struct step *step, enum step_kind kind)
{
	const struct invocation *invocation = &step->invocation;

	if (invocation->trains == RUNS_CERTAINLY)
		return true;
	return kind == STEP_RANKS && invocation->program == RUNS_CERTAINLY && !is_scripts(step) &&
	       !step->sight.invocation.auxiliary;
}

static void judge_torchrun(const struct step *step, struct findings *findings)
{
	long per_node = step->size.tasks / number_max(step->size.nodes, 1);

	if (step->invocation.torchrun == RUNS_NEVER || step->invocation.processes == 1 ||
	    step->size.tasks <= step->size.nodes)
		return;
	struct fault fault = { RULE_TORCHRUN_PER_GPU,
			       .likely = step->invocation.torchrun != RUNS_CERTAINLY };
	findings_raise(
		findings, fault,
		"this step %s torchrun %ld times on each node, and each would start every "
		"rank; use `srun --ntasks-per-node=1 torchrun ...`, or drop torchrun and let "
		"srun start the ranks",
		fault.likely ? "may start" : "starts", number_max(per_node, 2));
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

/* How surely the step trains with its recipe's layout. */
static enum certainty follows_layout(const struct step *step, const struct step_verdict *verdict)
{
	const struct invocation *invocation = &step->invocation;
	const struct sight *sight = &step->sight;

	if (invocation->trains == RUNS_NEVER && !(step->own_options && verdict->kind == STEP_RANKS))
		return RUNS_NEVER;
	/* A command that keeps its flags in variables runs those, and not the plan's. */
	if (verdict->tuning.known && !sight->needs_smoe && sight->has_shell)
		return RUNS_NEVER;
	/* A trainer that is being debugged takes its sizes from elsewhere, unless it has ours. */
	if (verdict->kind == STEP_FEW_RANKS && !invocation->uses_plan && !invocation->states_sizes)
		return RUNS_PERHAPS;
	if (invocation->trains == RUNS_CERTAINLY)
		return RUNS_CERTAINLY;
	return RUNS_PERHAPS;
}

static void judge_by_recipe(const struct step *step, const struct run_context *context,
			    struct step_verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct hold hold = { .layout = follows_layout(step, verdict),
			     .variables = is_held_to_plan(step, verdict->kind),
			     .is_new = step->own_options };

	if (verdict->tuning.known &&
	    env_retune(findings->arena, &verdict->plan, &verdict->tuning.own).count)
		hold.tuned_for = &verdict->tuning.own;
	judge_torchrun(step, findings);
	if (findings_refuse(findings))
		return;
	bool departs = command_judge_in_job(&step->invocation, context, &hold, findings);
	verdict->layout_holds = !departs && !rules_first_error(&verdict->plan);
	judge_spares(step, findings);
}

/* Only the command as it is written can be refused, and only if it shows all its flags. */
static void judge_by_command(const struct step *step, const struct run_context *context,
			     struct step_verdict *verdict)
{
	struct findings *findings = &verdict->findings;

	verdict->layout_holds = verdict->tuning.known && !rules_first_error(&verdict->tuning.own);
	if (step->invocation.trains == RUNS_NEVER)
		return;
	judge_torchrun(step, findings);
	if (findings_refuse(findings))
		return;
	struct command_verdict own =
		command_judge(&step->invocation, context, ALL_PHASES, NULL, findings);
	if (own.is_whole)
		findings_take_news(findings, &own.findings, SEVERITY_WARNING);
}

static void judge_trainer(const struct step *step, struct step_verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct findings replaced = findings_like(findings);
	struct env env = verdict->env;
	const struct run_context context = { &verdict->plan, &env, step->environment,
					     .has_recipe = !is_scripts(step) };

	if (step->invocation.starts_megatron || step->own_options)
		env = env_in_effect(findings->arena, &verdict->plan, &env, step->environment);
	if (is_scripts(step))
		judge_by_command(step, &context, verdict);
	else
		judge_by_recipe(step, &context, verdict);
	findings_take(&replaced, findings, SEVERITY_ERROR);
	env_report_replacements(&verdict->plan, &verdict->env, &replaced);
	if (step->own_options)
		findings_take(findings, &replaced, SEVERITY_NOTE);
	else
		findings_take(findings, &replaced, SEVERITY_WARNING);
}

/* The rank variables that the script settles by itself. */
static void leave_places(struct arena *arena, const struct step *step, struct step_verdict *verdict)
{
	const struct sight *sight = &step->sight;
	struct words all = words_from(arena, rank_variable_names);
	struct recipe *recipe = verdict->tuning.recipe;
	bool is_unknown = is_scripts(step) && sight->invocation.trains == RUNS_NEVER;

	/* A step cannot number ranks that it shares with other steps, or has not seen. */
	if (verdict->kind != STEP_HELPER && (verdict->is_part || is_unknown))
		tuning_leave_alone(arena, recipe, &all);
	/* A launcher has these as its arguments, while ranks need them as variables. */
	if (verdict->kind != STEP_LAUNCHER || !is_scripts(step))
		return;
	tuning_leave_alone(arena, recipe, &sight->claims.masters);
	if (step->size.nodes == 1)
		tuning_leave_alone(arena, recipe, &sight->claims.asked);
}

bool step_ends_with_any_task(const struct step *step)
{
	const struct invocation *seen = &step->sight.invocation;
	bool trains =
		seen->trains == RUNS_CERTAINLY || (seen->trains != RUNS_NEVER && seen->uses_plan);

	return trains && kind_of(step) != STEP_HELPER && step_spares(step) != SPARES_HELD;
}

struct step_verdict step_judge(struct arena *arena, const struct step *step)
{
	enum step_kind kind = kind_of(step);
	struct step_verdict verdict = { .kind = kind,
					.plan = step_plan(step, kind),
					.findings = { arena,
						      .under.skips = &step->frozen->recipe->skips,
						      .under.admitted = true },
					.is_part = kind != STEP_HELPER && is_part(step, kind) };
	struct plan *plan = &verdict.plan;

	verdict.tuning = tuning_for(arena, &step->sight, plan, step->environment);
	leave_places(arena, step, &verdict);
	*plan = plan_under(
		plan_resolve(verdict.tuning.recipe, plan->gpu, plan->gpus, plan->gpus_per_node),
		plan->release);
	verdict.env = env_resolve(arena, plan, step->site,
				  site_partition(step->site, step->partition), step->environment);
	if (step->invocation.other_trainer)
		verdict.findings.under.front_ends = OTHER_FRONT_ENDS;
	judge_trainer(step, &verdict);
	return verdict;
}

bool step_needs_racks(const struct step *step, const struct step_verdict *verdict)
{
	const struct invocation *seen = &step->sight.invocation;

	if (verdict->kind == STEP_HELPER || verdict->is_part || !verdict->layout_holds ||
	    (seen->auxiliary && seen->trains == RUNS_NEVER))
		return false;
	return step->invocation.program != RUNS_NEVER && racks_matter(&verdict->plan);
}

static bool splits_hybridep(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is(&findings->items[i], RULE_GROUP_SPANS_DOMAINS))
			return true;
	return false;
}

void step_judge_racks(const struct step *step, const struct racks *racks, const long *node_of_task,
		      struct step_verdict *verdict)
{
	const struct plan *plan = &verdict->plan;
	struct variables *added = &verdict->tuning.recipe->env;
	struct findings found = findings_like(&verdict->findings);
	struct rank_map map = { .ranks = plan->gpus,
				.ranks_per_task = 1,
				.node_of_task = node_of_task,
				.rack_of_node = racks->of_node };

	if (verdict->kind == STEP_LAUNCHER)
		map.ranks_per_task = plan->gpus_per_node;
	found.under.may_not_train = !is_held_to_plan(step, verdict->kind);
	racks_check(plan, &verdict->env, racks, &map, &found);
	/* If HybridEP's groups span racks, take back the domain size that smoe added. */
	if (is_scripts(step) && splits_hybridep(&found) && variables_find(added, HYBRIDEP_RANKS)) {
		variables_remove(added, HYBRIDEP_RANKS);
		verdict->env =
			env_resolve(found.arena, plan, step->site,
				    site_partition(step->site, step->partition), step->environment);
		step_judge_racks(step, racks, node_of_task, verdict);
		return;
	}
	findings_take(&verdict->findings, &found, SEVERITY_NOTE);
}
