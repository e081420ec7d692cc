/*
 * Slurm shows a queued job's node limits, CPUs, features and GPUs, but not its tasks, its node
 * list or whether it is exclusive. The stamp holds those as they were submitted, and a user's
 * update cannot rewrite it. So whatever an update would add unseen is judged at once, for
 * wherever the job might move later.
 */
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/controller/admission.h"
#include "core/controller/stamp.h"

#define BOUND_FIRST "first set NumNodes=N-N, in an update of its own"

static struct demand with_new_counts(struct demand demand, const struct demand *change)
{
	demand.min_nodes = first_of(change->min_nodes, demand.min_nodes);
	demand.max_nodes = first_of(change->max_nodes, demand.max_nodes);
	demand.cpus = first_of(change->cpus, demand.cpus);
	demand.cpus_per_node = first_of(change->cpus_per_node, demand.cpus_per_node);
	demand.segment = first_of(change->segment, demand.segment);
	demand.tasks = change->tasks;
	demand.tasks_per_node = change->tasks_per_node;
	demand.node_list = change->node_list;
	demand.exclusive |= change->exclusive;
	if (change->features)
		demand.features = change->features;
	return demand;
}

static struct demand with_new_gpus(struct demand demand, const struct demand *change)
{
	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		if (change->resources[scope])
			demand.resources[scope] = change->resources[scope];
	return demand;
}

static bool changes_counts(const struct demand *change)
{
	return change->min_nodes || change->max_nodes || change->node_list || change->features ||
	       change->cpus || change->cpus_per_node || change->cpus_per_task || change->tasks ||
	       change->tasks_per_node || change->sockets_per_node || change->segment ||
	       change->exclusive;
}

static bool changes_gpus(const struct demand *change)
{
	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		if (change->resources[scope])
			return true;
	return false;
}

static struct submission job_before(struct arena *arena, const struct update *update)
{
	struct submission job = update->job;
	struct stamp stamp = stamp_read(arena, update->comment);

	job.demand.exclusive = stamp.whole_nodes;
	job.demand.earlier_nodes = stamp.most_nodes;
	/* The other components are out of sight. */
	job.sibling_gpus = job.heterogeneous ? LIMIT_GPUS : 0;
	return job;
}

/* Only a stamp tells a limit that the user gave from one that Slurm derived from the tasks. */
static bool tasks_lift_limit(struct arena *arena, const struct update *update)
{
	struct stamp stamp = stamp_read(arena, update->comment);
	long limit = update->job.demand.max_nodes;

	return update->limit_follows_tasks && limit && update->change.tasks > limit &&
	       (!stamp.found || stamp.most_nodes);
}

static struct submission job_after(struct arena *arena, const struct update *update)
{
	struct submission job = job_before(arena, update);

	job.demand = with_new_gpus(with_new_counts(job.demand, &update->change), &update->change);
	job.seat = update->new_seat;
	if (tasks_lift_limit(arena, update))
		job.demand.max_nodes = number_max(job.demand.max_nodes, update->change.tasks);
	return job;
}

bool admission_concerns_update(struct arena *arena, const struct update *update)
{
	struct submission before = job_before(arena, update);
	struct submission after = job_after(arena, update);

	return (update->moves || changes_counts(&update->change) ||
		changes_gpus(&update->change)) &&
	       (admission_concerns(arena, &before) || admission_concerns(arena, &after));
}

/* A list without GPUs replaces the one that Slurm shows, yet the job keeps the GPUs. */
static void judge_hidden_gpus(const struct site *site, const struct update *update,
			      struct findings *findings)
{
	for (enum gpu_scope scope = 0; site->policy_count && scope < GPU_SCOPE_COUNT; scope++) {
		const char *list = update->change.resources[scope];

		if (list && *list && !demand_count_gpus(findings->arena, list) &&
		    demand_count_gpus(findings->arena, update->job.demand.resources[scope]))
			findings_add(
				findings, "policy-unbounded",
				"policy %s this update: the job would keep its GPUs without "
				"showing them; name them in the list too, or give an empty one",
				site->warn_only ? "would refuse" : "refuses")
				->severity = site->warn_only ? SEVERITY_WARNING : SEVERITY_ERROR;
	}
}

/* The nodes that the job could get after this update without its record showing it; else 0. */
static long unseen_nodes(struct arena *arena, const struct update *update,
			 const struct submission *before, const struct submission *after)
{
	struct demand unseen = { .tasks = update->change.tasks,
				 .node_list = update->change.node_list };

	if (update->change.max_nodes == LIMIT_GPUS)
		return LIMIT_GPUS;
	if (after->demand.max_nodes)
		return 0;
	/* Nobody watched it grow while it had no GPUs. */
	if (!admission_concerns(arena, before))
		return LIMIT_GPUS;
	long nodes = demand_most_nodes(arena, &unseen);
	return nodes > number_max(before->demand.earlier_nodes, 1) ? nodes : 0;
}

static void judge_unseen(const struct site *site, struct submission job, long nodes,
			 struct decision *decision)
{
	struct decision trial = *decision;

	trial.findings = findings_for(decision->findings.arena, NULL);
	job.demand = (struct demand){ .max_nodes = nodes, .exclusive = true };
	admission_judge_policy(site, &job,
			       (struct applicant){ .how_to_bound = BOUND_FIRST,
						   .any_partition = true,
						   .any_account = true },
			       &trial);
	/* Whatever else another place would object to can wait until the job moves there. */
	const struct finding *finding = findings_get(&trial.findings, "policy-unbounded");
	if (finding)
		findings_add(&decision->findings, finding->rule, "%s", finding->message)->severity =
			finding->severity;
}

static void judge_state(const struct site *site, const struct update *update,
			const struct submission *job, struct decision *decision)
{
	struct applicant applicant = { 0 };

	if (job->heterogeneous)
		applicant.how_to_bound = "submit the heterogeneous job again instead";
	else if (tasks_lift_limit(decision->findings.arena, update))
		applicant.how_to_bound = "submit the job again with --nodes and --ntasks instead";
	else if (!job->demand.max_nodes)
		applicant.how_to_bound = BOUND_FIRST;
	admission_judge_policy(site, job, applicant, decision);
}

/* Slurm applies the place, then the counts, then the GPUs, and keeps what came before an error. */
static void judge_halfway(const struct site *site, const struct update *update,
			  struct submission job, struct decision *decision)
{
	const struct demand *change = &update->change;
	struct decision trial = *decision;

	job.seat = update->new_seat;
	if (update->moves && (changes_counts(change) || changes_gpus(change)))
		judge_state(site, update, &job, &trial);
	job.demand = with_new_counts(job.demand, change);
	job.demand.max_nodes = job_after(trial.findings.arena, update).demand.max_nodes;
	if (changes_counts(change) && changes_gpus(change))
		judge_state(site, update, &job, &trial);
	for (size_t i = 0; i < trial.findings.count; i++)
		trial.findings.items[i].message =
			text_format(trial.findings.arena,
				    "%s (Slurm may apply only part of an update: shrink the job in "
				    "one of its own)",
				    trial.findings.items[i].message);
	decision->findings = trial.findings;
}

struct decision admission_of_update(struct arena *arena, const struct site *site,
				    const struct update *update)
{
	struct submission before = job_before(arena, update);
	struct submission after = job_after(arena, update);
	struct decision decision = admission_open(arena, &after);
	long unseen = unseen_nodes(arena, update, &before, &after);

	if (decision.frozen)
		admission_judge_layout(site, &after, &decision);
	judge_state(site, update, &after, &decision);
	if (!decision.findings.count)
		judge_halfway(site, update, before, &decision);
	if (!decision.findings.count && unseen && admission_concerns(arena, &after))
		judge_unseen(site, after, unseen, &decision);
	judge_hidden_gpus(site, update, &decision.findings);
	return decision;
}
