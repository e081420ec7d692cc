#include "core/job/verdict.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/command/command_rules.h"
#include "core/job/memory_verdict.h"
#include "core/job/segment.h"
#include "core/rules/env_rules.h"
#include "core/rules/plan_rules.h"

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

	findings_add(findings, RULE_NODE_RANGE,
		     "--nodes=%ld-%ld lets Slurm choose a count that the layout may not fit; %s%s",
		     job->request.nodes, job->request.max_nodes,
		     counts.count ? "give one that works: " : "no count in this range works",
		     numbers_alternatives(findings->arena, &counts));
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

static bool rests_on_hidden_sizes(const struct finding *finding)
{
	return finding->row->broken && !finding->row->survives_hidden_sizes &&
	       finding->severity == SEVERITY_ERROR;
}

static void doubt_unsaid_sizes(unsigned knobs, struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];

		if (!rests_on_hidden_sizes(finding) || !(finding->row->knobs & knobs))
			continue;
		finding->severity = SEVERITY_NOTE;
		finding->message = text_format(findings->arena,
					       "%s (unless the trainer's own recipe sets the sizes "
					       "that the command leaves out)",
					       finding->message);
	}
}

/* Its own step will say how the command differs, so at submit only a refusal is news. */
static void compare_command(const struct job *job, struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct findings own = findings_like(findings);
	struct plan plan = verdict->plan;

	if (job->command->resized)
		plan.gpus = 0;
	if (!findings_refuse(findings) || job->shows_differences)
		command_compare(job->command, &plan, &own);
	findings_take(findings, &own, job->shows_differences ? SEVERITY_NOTE : SEVERITY_ERROR);
}

static void judge_flags(const struct job *job, bool has_env, struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct command_setting setting = { &verdict->plan, has_env ? &verdict->env : NULL,
					   job->environment, job->command_alone };

	if (job->command && !job->command_alone)
		compare_command(job, verdict);
	if (job->command)
		command_judge_flags(job->command, &setting, findings);
	if (job->command && !job->running)
		command_judge_routing(job->command, &verdict->plan, job->command_alone, findings);
	if (job->command && (job->command_alone || command_holds_plan(job->command)))
		return;
	struct env env = command_setting_env(findings->arena, &setting);
	flag_rules_judge_plan(&verdict->plan, has_env ? &env : NULL, findings);
}

static void judge_recipe(const struct job *job, const struct request *request, unsigned phases,
			 struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct plan *plan = &verdict->plan;
	/* Nothing sets variables for a command without a recipe, so its own are judged instead. */
	bool own_variables = job->command_alone && command_is_whole(findings->arena, job->command);

	if (phases & PHASE_LAYOUT) {
		if (request->max_nodes > request->nodes)
			refuse_range(job, plan, findings);
		rules_apply(plan, findings);
		if (job->hides_sizes)
			findings_drop(findings, rests_on_hidden_sizes);
		doubt_unsaid_sizes(job->unsaid_sizes, findings);
		compare_size(plan, findings);
		plan->segment = segment_settle(plan, request, verdict->partition, findings);
	}
	if (phases & PHASE_ENV && !own_variables)
		env_judge(plan, &verdict->env, findings);
	if (phases & PHASE_FLAGS)
		judge_flags(job, phases & PHASE_ENV && !own_variables, verdict);
	if (job->other_trainer || (job->command && job->command->other_trainer))
		findings_spare_other_trainer(findings);
}

/*
 * A script may use its allocation as it likes, and each of its trainers is judged by itself. Its
 * plan serves only to choose a segment.
 */
static void judge_script(const struct request *request, unsigned phases, struct verdict *verdict)
{
	struct plan *plan = &verdict->plan;
	struct plan known = plan_without_guesses(*plan);

	plan->segment = first_of(request->segment, plan_number(plan, KEY_SEGMENT));
	if (phases & PHASE_LAYOUT && known.dp && known.edp)
		plan->segment =
			segment_settle(plan, request, verdict->partition, &verdict->findings);
	if (phases & PHASE_ENV)
		env_report_replacements(plan, &verdict->env, &verdict->findings);
}

static bool is_about_the_shape(const struct finding *finding)
{
	return !finding_is(finding, RULE_GPU_TYPE);
}

static void judge_on(const struct job *job, const struct request *request, const char *name,
		     unsigned phases, struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct plan *plan = &verdict->plan;
	struct size *size = &verdict->size;
	bool range = request->max_nodes > request->nodes;
	struct request exact = *request;

	if (range)
		exact.tasks = exact.gpus = 0;
	const struct partition *entry = site_partition(job->site, name);
	struct hardware hardware =
		is_place_unknown(job) ? hardware_unknown(findings->arena, entry)
				      : hardware_for_recipe(entry, request, job->recipe, findings);
	verdict->partition = hardware.partition;
	verdict->node_type = hardware.to_ask_for;
	*size = request_resolve(&exact, job->recipe, verdict->partition, findings);
	*plan = plan_resolve(job->recipe, request_gpu(request, verdict->partition),
			     range ? 0 : size->gpus, size->gpus_per_node);
	*plan = plan_under(*plan, is_place_unknown(job) ? 0 : entry->release);
	if (phases & PHASE_ENV)
		verdict->env = env_resolve(findings->arena, plan, job->site, verdict->partition,
					   job->environment);
	if (recipe_is_scripts(job->recipe)) {
		findings_drop(findings, is_about_the_shape);
		judge_script(request, phases, verdict);
	} else {
		judge_recipe(job, request, phases, verdict);
	}
	if (phases & PHASE_POLICY && job->site && !request->other_cluster && !job->command_alone) {
		struct request settled = { .nodes = size->nodes,
					   .gpus = size->gpus,
					   .gpus_per_node = size->gpus_per_node,
					   .exclusive = request->exclusive };
		struct policy_subject subject = { .recipe = job->recipe,
						  .identity = job->identity,
						  .partition = is_place_unknown(job) ? NULL : name,
						  .gpus = request_max_gpus(&settled,
									   size->node_gpus) };
		policy_judge(job->site, &subject, findings);
	}
}

bool verdict_reach_only(struct arena *arena, const struct job *job, unsigned phases,
			struct verdict *verdict)
{
	struct words names = site_partition_names(arena, job->site, job->partitions);

	if (recipe_is_scripts(job->recipe))
		phases &= ~(unsigned)PHASE_MEMORY;
	*verdict = (struct verdict){ .findings = { .arena = arena, .skips = &job->recipe->skips } };
	judge_on(job, &job->request, names.items[0], phases, verdict);
	if (phases & PHASE_MEMORY)
		memory_judge(job, verdict);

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
		struct verdict other = { .findings = findings_like(&verdict->findings) };

		judge_on(job, &filled, names.items[i], phases, &other);
		if (phases & PHASE_MEMORY &&
		    plan_gpu_gib(&other.plan) != plan_gpu_gib(&verdict->plan))
			memory_judge(job, &other);
		findings_take(&verdict->findings, &other.findings, SEVERITY_WARNING);
		if (!verdict->node_type)
			verdict->node_type = other.node_type;
	}
	return !findings_refuse(&verdict->findings);
}
