#include "core/plan/verdict.h"

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/plan/segment.h"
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
			plan_resolve(job->recipe, plan->gpu, nodes * per_node, per_node);
		if (!rules_first_error(&sized))
			numbers_add(arena, &counts, nodes + spare);
	}
	return counts;
}

static void refuse_range(const struct job *job, const struct plan *plan, struct findings *findings)
{
	struct numbers counts = working_counts(findings->arena, job, plan);

	findings_add(findings, "node-range",
		     "--nodes=%ld-%ld lets Slurm choose a count that the layout may not fit; %s%s",
		     job->request.nodes, job->request.max_nodes,
		     counts.count ? "give one that works: " : "no count in this range works",
		     numbers_alternatives(findings->arena, &counts));
}

static void compare_size(const struct plan *plan, struct findings *findings)
{
	long tuned = plan_number(plan, KEY_GPUS);

	if (tuned && plan->gpus && plan->gpus != tuned && !findings_refuse(findings))
		findings_add(findings, "gpu-count",
			     "%s is tuned for %ld GPUs, not %ld; the layout holds, but speed and "
			     "memory use will differ",
			     recipe_label(plan->recipe), tuned, plan->gpus);
}

static void judge_on(const struct job *job, const struct request *request, const char *name,
		     struct verdict *verdict)
{
	struct findings *findings = &verdict->findings;
	struct plan *plan = &verdict->plan;
	struct size *size = &verdict->size;
	bool range = request->max_nodes > request->nodes;
	struct request exact = *request;

	if (range)
		exact.tasks = exact.gpus = 0;
	verdict->partition = site_partition(job->site, name);
	*size = request_resolve(&exact, job->recipe, verdict->partition, findings);
	*plan = plan_resolve(job->recipe, request_gpu(request, verdict->partition),
			     range ? 0 : size->gpus, size->gpus_per_node);
	if (range)
		refuse_range(job, plan, findings);
	rules_apply(plan, findings);
	compare_size(plan, findings);
	plan->segment = segment_settle(plan, request, verdict->partition, findings);

	verdict->env =
		env_resolve(findings->arena, plan, job->site, verdict->partition, job->environment);
	env_judge(plan, &verdict->env, findings);

	long per_node = number_max(size->gpus_per_node, request->exclusive ? size->node_gpus : 0);
	struct applicant applicant = { .recipe = job->recipe,
				       .identity = job->identity,
				       .partition = name,
				       .gpus = number_max(size->gpus, size->nodes * per_node) };
	policy_judge(job->site, &applicant, findings);
}

bool verdict_reach(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	struct words names = site_partition_names(arena, job->site, job->partitions);

	*verdict = (struct verdict){ .findings = findings_for(arena, job->recipe) };
	judge_on(job, &job->request, names.items[0], verdict);

	if (names.count > LIMIT_PARTITIONS) {
		findings_add(&verdict->findings, "size-limit",
			     "%zu partitions is over smoe's limit of %d", names.count,
			     LIMIT_PARTITIONS);
		return false;
	}

	/* The first partition settles what is filled in; the others must take it as it is. */
	struct request filled = job->request;
	filled.gpus_per_node = verdict->size.gpus_per_node;
	for (size_t i = 1; i < names.count; i++) {
		struct verdict other = { .findings = findings_for(arena, job->recipe) };

		judge_on(job, &filled, names.items[i], &other);
		findings_take(&verdict->findings, &other.findings, SEVERITY_WARNING);
	}
	return !findings_refuse(&verdict->findings);
}
