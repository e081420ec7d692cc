#include "job_submit/decision.h"

#include "core/job/verdict.h"
#include "core/site/node_types.h"

struct decision decision_open(struct arena *arena, const struct job_desc *job)
{
	struct decision decision = { .findings = { .arena = arena } };
	struct frozen *frozen = arena_alloc(arena, 1, sizeof(*frozen));
	struct error error;

	if (job->overlong_field)
		findings_add(&decision.findings, RULE_SIZE_LIMIT,
			     "the request's %s is longer than smoe reads; shorten it",
			     job->overlong_field);
	else if (job->frozen_plan && !frozen_read(arena, job->frozen_plan, frozen, &error))
		findings_add(&decision.findings, RULE_PLAN_DAMAGED, "%s", error.message);
	else if (job->frozen_plan)
		decision.frozen = frozen;
	return decision;
}

void decision_disown_plan(struct decision *decision, const char *difference)
{
	struct recipe *recipe = decision->frozen->recipe;
	struct arena *arena = decision->findings.arena;

	decision->plan_difference = text_format(
		arena, "its plan is not the %s recipe %s with the listed overrides (%s)",
		origin_names[recipe->origin], text_excerpt(arena, recipe->name), difference);
	recipe->origin = ORIGIN_USER;
}

static bool have_like_nodes(const struct partition *a, const struct partition *b)
{
	return a->gpus_per_node == b->gpus_per_node && a->no_gpus == b->no_gpus &&
	       a->node_types == b->node_types && (a->gpu == b->gpu || text_equal(a->gpu, b->gpu)) &&
	       a->segment == b->segment && a->max_segment == b->max_segment &&
	       a->release == b->release;
}

/*
 * Lists one partition for each entry of the site file. Partitions that share an entry get the same
 * verdict on a layout, and a verdict can be slow.
 */
static const char *partition_list(struct arena *arena, const struct site *site,
				  const struct association *association)
{
	const struct partition **kinds =
		arena_alloc(arena, association->count, sizeof(struct partition *));
	struct words names = { 0 };

	for (size_t i = 0; i < association->count; i++) {
		const char *name = association->partitions[i].partition;
		size_t kind = 0;

		kinds[names.count] = site_partition(site, name);
		while (!have_like_nodes(kinds[kind], kinds[names.count]))
			kind++;
		if (name && kind == names.count)
			words_add(arena, &names, name);
	}
	return words_join(arena, &names, ",");
}

/* A client that knew the partition has done this already. */
static void ask_for_type(struct decision *decision, const struct node_type *type,
			 struct slurm_request *asked)
{
	struct amendments *amendments = &decision->amendments;
	struct arena *arena = decision->findings.arena;

	if (type->feature) {
		asked->features = amendments->features =
			node_type_constraint(arena, type, asked->features);
		if (asked->prefer)
			asked->prefer = amendments->prefer =
				node_type_constraint(arena, type, asked->prefer);
	}
	for (enum gpu_scope scope = 0; !type->feature && scope < GPU_SCOPE_COUNT; scope++) {
		if (!asked->gres[scope].gpus)
			continue;
		amendments->gres[scope] =
			node_type_gres(arena, type, asked->gres[scope].text, false);
		asked->gres[scope] = gres_list_read(arena, amendments->gres[scope]);
	}
}

void decision_judge_layout(struct decision *decision, const struct site *site, struct job_desc *job)
{
	struct arena *arena = decision->findings.arena;
	struct verdict verdict;
	struct job sized = { .recipe = decision->frozen->recipe,
			     .site = site,
			     .partitions = partition_list(arena, site, &job->association),
			     .request = slurm_request_simplify(&job->asked) };

	if (job->heterogeneous) {
		findings_add(&decision->findings, RULE_HETEROGENEOUS_JOB,
			     "a recipe describes one allocation; submit it as a job of its own");
		return;
	}
	if (!slurm_request_names_gpus(&job->asked))
		sized.request.gpus_per_node = decision->frozen->gpus_per_node;
	/* The client has shown the warnings, and only it knows the variables and the trainer. */
	sized.other_trainer = true;
	verdict_reach_only(arena, &sized, PHASE_LAYOUT, &verdict);
	findings_take(&decision->findings, &verdict.findings, SEVERITY_ERROR);
	if (verdict.node_type)
		ask_for_type(decision, verdict.node_type, &job->asked);
}

struct exposure decision_exposure(const struct decision *decision, const struct site *site,
				  const struct job_desc *job, struct policy_subject subject)
{
	subject.recipe = decision->frozen ? decision->frozen->recipe : NULL;
	subject.plan_difference = decision->plan_difference;
	return exposure_of(decision->findings.arena, site, job, subject);
}

void decision_judge_policy(struct decision *decision, const struct exposure *exposure, long nodes)
{
	decision->gpus =
		number_max(decision->gpus, exposure_judge(exposure, nodes, &decision->findings));
}

long decision_fit_bound(const struct job_desc *job, struct node_limit limit, long fewest,
			long nodes)
{
	nodes = number_min(nodes, limit.nodes);
	/* Under EnforcePartLimits, Slurm refuses a max_nodes above MaxNodes or below MinNodes. */
	for (size_t i = 0; i < job->association.count; i++) {
		const struct slurm_partition *partition = &job->association.partitions[i];

		if (partition->max_nodes >= fewest)
			nodes = number_min(nodes, partition->max_nodes);
		fewest = number_max(fewest, number_min(partition->min_nodes, limit.nodes));
	}
	return number_max(nodes, fewest);
}

void decision_say_bounded(struct decision *decision, const struct site *site,
			  struct node_limit limit, const char *what, const char *way_out)
{
	findings_add(&decision->findings, RULE_POLICY_UNBOUNDED,
		     "policy '%s' %s this job to %s, so that it gets at most %ld GPU%s; %s",
		     limit.policy->name, site->warn_only ? "would limit" : "limits", what,
		     limit.gpus, plural(limit.gpus), way_out)
		->severity = site->warn_only ? SEVERITY_WARNING : SEVERITY_NOTE;
}

void decision_refuse_unbounded(struct decision *decision, const struct site *site, const char *why)
{
	findings_add(&decision->findings, RULE_POLICY_UNBOUNDED, "policy %s this update: %s",
		     site->warn_only ? "would refuse" : "refuses", why)
		->severity = site->warn_only ? SEVERITY_WARNING : SEVERITY_ERROR;
}
