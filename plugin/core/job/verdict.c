#include "core/job/verdict.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/command/command_verdict.h"
#include "core/job/segment.h"
#include "core/rules/env_rules.h"

#define RANGE_COUNTS_SHOWN 12
#define RANGE_COUNTS_TRIED 4096

static struct numbers working_counts(struct arena *arena, const struct job *job,
				     const struct plan *plan)
{
	struct numbers counts = { 0 };
	long per_node = plan->gpus_per_node;
	long spare = plan_number(plan, KEY_SPARE_NODES);
	long ranks = number_lcm(plan->dense_grid, plan->expert_grid);

	if (!per_node || ranks > LIMIT_GPUS)
		return counts;
	/* Checking memory walks every layer, so a very long model gets fewer tries. */
	long tries = RANGE_COUNTS_TRIED / (1 + plan->layers / 128);
	long unit = ranks / number_gcd(ranks, per_node);
	long nodes = number_max((job->request.nodes - spare + unit - 1) / unit, 1) * unit;
	for (; tries > 0 && counts.count < RANGE_COUNTS_SHOWN &&
	       nodes + spare <= job->request.max_nodes && nodes * per_node <= LIMIT_GPUS;
	     tries--, nodes += unit) {
		struct plan sized =
			plan_under(plan_resolve(job->recipe, plan->gpu, nodes * per_node, per_node),
				   plan->release);
		if (!rules_first_error(&sized))
			numbers_add(arena, &counts, nodes + spare);
	}
	return counts;
}

static void refuse_range(const struct job *job, const struct plan *plan, struct findings *findings)
{
	struct numbers counts = working_counts(findings->arena, job, plan);
	const char *way_out = "no count in this range works";

	if (counts.count)
		way_out = text_format(findings->arena, "give one that works: %s",
				      numbers_alternatives(findings->arena, &counts));
	findings_add(findings, RULE_NODE_RANGE,
		     "--nodes=%ld-%ld lets Slurm choose a count that the layout may not fit; %s",
		     job->request.nodes, job->request.max_nodes, way_out);
}

static void compare_size(const struct plan *plan, struct findings *findings)
{
	long tuned = plan_number(plan, KEY_GPUS);

	if (tuned && plan->gpus && plan->gpus != tuned && !findings_refuse(findings))
		findings_add(findings, RULE_GPU_COUNT,
			     "%s is tuned for %ld GPUs, not %ld; the layout holds, but speed and "
			     "memory use will differ",
			     recipe_label(plan->recipe), tuned, plan->gpus);
}

/* The site file describes this cluster alone, and only the controller knows a reservation's
 * partition. */
static bool is_place_unknown(const struct job *job)
{
	return job->request.other_cluster || (job->identity.reservation && !job->partitions);
}

/* What differs between the callers: how the trainer is judged, once the job's size is settled. */
typedef void trainer_judge(const struct job *job, unsigned phases, struct verdict *verdict);

static void judge_keys(const struct job *job, unsigned phases, struct verdict *verdict)
{
	struct run run = run_of_keys(&verdict->plan);

	(void)phases;
	if (!recipe_is_scripts(job->recipe))
		judge_layout(&run, &verdict->findings);
}

/*
 * Checks the job's own run, and then its command. Where the command includes the recipe's flags or
 * gives a memory estimate, its check replaces the recipe's.
 */
static void judge_runs(const struct job *job, unsigned phases, struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct run_context context = { &verdict->plan, .environment = job->environment,
				       .has_recipe = !job->run };
	struct command_verdict command = { .findings = findings_like(findings) };
	const struct trainer_command *judged = NULL;
	struct run run;

	if (job->run)
		judged = job->run->command;
	/* Nothing sets variables for a command without a recipe, so its own are judged instead. */
	if (phases & PHASE_ENV && !job->run)
		context.env = &verdict->env;
	if (job->command && phases & PHASE_FLAGS)
		command = command_judge(job->command, &context, phases, judged, findings);
	if (command.holds_plan && !job->run)
		phases &= ~(unsigned)PHASE_FLAGS;
	if (command.has_peak && !job->run)
		phases &= ~(unsigned)PHASE_MEMORY;

	if (job->run)
		run = run_place(findings->arena, job->run, &context);
	else if (phases & PHASE_FLAGS)
		run = run_from_recipe(findings->arena, &context);
	else
		run = run_with_variables(findings->arena, &context);
	verdict->peak = judge_run(&run, phases, findings);
	if (command.has_peak && !job->run)
		verdict->peak = command.peak;
	findings_take_news(findings, &command.findings, SEVERITY_WARNING);
}

/* A script's plan serves only to choose a segment, and each of its trainers is judged by itself. */
static void judge_trainer(const struct job *job, unsigned phases, struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;

	if (phases & PHASE_ENV)
		verdict->env = env_resolve(findings->arena, &verdict->plan, job->site,
					   verdict->partition, job->environment);
	if (!recipe_is_scripts(job->recipe))
		judge_runs(job, phases, verdict);
	if (phases & PHASE_ENV && !job->run)
		env_report_replacements(&verdict->plan, &verdict->env, findings);
}

static bool is_about_the_shape(const struct finding *finding)
{
	return !finding_is(finding, RULE_GPU_TYPE);
}

/* Works out the job's size and plan on one partition. */
static void settle(const struct job *job, const struct request *request, const char *name,
		   struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	const struct partition *entry = site_partition(job->site, name);
	bool is_range = request->max_nodes > request->nodes;
	struct request exact = *request;
	struct hardware hardware;
	unsigned release = 0;

	if (is_place_unknown(job)) {
		hardware = hardware_unknown(findings->arena, entry);
	} else {
		hardware = hardware_for_recipe(entry, request, job->recipe, findings);
		release = entry->release;
	}
	verdict->partition = hardware.partition;
	verdict->node_type = hardware.to_ask_for;
	if (is_range)
		exact.tasks = exact.gpus = 0;
	verdict->size = request_resolve(&exact, job->recipe, verdict->partition, findings);
	long world = is_range ? 0 : verdict->size.gpus;
	verdict->plan =
		plan_under(plan_resolve(job->recipe, request_gpu(request, verdict->partition),
					world, verdict->size.gpus_per_node),
			   release);
	/* A script may use its allocation as it likes. */
	if (recipe_is_scripts(job->recipe))
		findings_drop(findings, is_about_the_shape);
}

static void judge_allocation(const struct job *job, const struct request *request,
			     struct verdict *verdict)
{
	struct plan *plan = &verdict->plan;
	struct plan known = plan_without_guesses(*plan);
	bool is_scripts = recipe_is_scripts(job->recipe);

	if (!is_scripts && request->max_nodes > request->nodes)
		refuse_range(job, plan, &verdict->findings);
	if (is_scripts && (!known.dp || !known.edp))
		plan->segment = first_of(request->segment, plan_number(plan, KEY_SEGMENT));
	else
		plan->segment =
			segment_settle(plan, request, verdict->partition, &verdict->findings);
}

static void judge_policy(const struct job *job, const char *partition, struct verdict *verdict)
{
	const struct size *size = &verdict->size;
	struct request settled = { .nodes = size->nodes,
				   .gpus = size->gpus,
				   .gpus_per_node = size->gpus_per_node,
				   .exclusive = job->request.exclusive };
	struct policy_subject subject = { .recipe = job->recipe,
					  .identity = job->identity,
					  .gpus = request_max_gpus(&settled, size->node_gpus) };

	if (!job->site || job->request.other_cluster || job->run)
		return;
	if (!is_place_unknown(job))
		subject.partition = partition;
	policy_judge(job->site, &subject, &verdict->findings);
}

static struct verdict reach_on(const struct job *job, const struct request *request,
			       const char *partition, unsigned phases, trainer_judge *judge_it,
			       const struct findings *like)
{
	struct verdict verdict = { .findings = findings_like(like) };

	settle(job, request, partition, &verdict);
	if (phases & PHASE_LAYOUT)
		judge_allocation(job, request, &verdict);
	judge_it(job, phases, &verdict);
	if (phases & PHASE_LAYOUT && !recipe_is_scripts(job->recipe))
		compare_size(&verdict.plan, &verdict.findings);
	if (phases & PHASE_POLICY)
		judge_policy(job, partition, &verdict);
	return verdict;
}

static bool reach(struct arena *arena, const struct job *job, unsigned phases,
		  trainer_judge *judge_it, struct verdict *verdict)
{
	struct words names = site_partition_names(arena, job->site, job->partitions);
	struct findings like = { arena, .under = { .skips = &job->recipe->skips,
						   .front_ends = job->front_ends,
						   .admitted = job->running } };

	if (job->command && job->command->other_trainer)
		like.under.front_ends = OTHER_FRONT_ENDS;
	*verdict = reach_on(job, &job->request, names.items[0], phases, judge_it, &like);
	if (names.count > LIMIT_PARTITIONS) {
		findings_add(&verdict->findings, RULE_SIZE_LIMIT,
			     "%zu partitions is over smoe's limit of %d", names.count,
			     LIMIT_PARTITIONS);
		return false;
	}

	/* The first partition settles what is filled in; the others must take it as it is. */
	struct request filled = job->request;
	filled.gpus_per_node = verdict->size.gpus_per_node;
	for (size_t i = 1; i < names.count; i++) {
		struct verdict other =
			reach_on(job, &filled, names.items[i], phases, judge_it, &like);

		findings_take(&verdict->findings, &other.findings, SEVERITY_WARNING);
		if (!verdict->node_type)
			verdict->node_type = other.node_type;
		APPEND(arena, verdict->others, verdict->other_count, other);
	}
	return !findings_refuse(&verdict->findings);
}

bool verdict_reach_only(struct arena *arena, const struct job *job, unsigned phases,
			struct verdict *verdict)
{
	return reach(arena, job, phases, judge_trainer, verdict);
}

bool verdict_reach_layout(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	return reach(arena, job, PHASE_LAYOUT, judge_keys, verdict);
}
