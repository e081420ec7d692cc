/*
 * The ways in which an update could take a job past a policy although its outcome is within it: by
 * failing halfway, or by changing what no record shows.
 */
#include "job_submit/review.h"

#define BOUND_FIRST "first set NumNodes=N-N, in an update of its own"

static void judge_halfway_state(struct decision *decision, const struct review *review,
				struct job_desc job, long nodes)
{
	struct policy_subject subject = { 0 };

	if (nodes == LIMIT_GPUS)
		subject.how_to_bound = BOUND_FIRST;
	struct exposure exposure = review_exposure(decision, review, job, subject);
	size_t earlier = decision->findings.count;

	exposure_judge(&exposure, nodes, &decision->findings);
	review_add_remark(
		&decision->findings, earlier,
		"Slurm may apply only part of an update: shrink the job in one of its own");
}

/* Slurm applies the place and the node list, the CPUs, the node counts, the tasks and last the
 * GPUs, and keeps what came before an error. */
static void judge_halfway(struct decision *decision, const struct review *review, long final_nodes)
{
	const struct update *update = review->update;
	const struct slurm_request *change = &update->change;
	struct job_desc job = review->before;
	/* From 23.02, Slurm refuses a node count for a job with --distribution=arbitrary. No record
	 * shows that, but such a job has a node list. */
	bool may_be_listed =
		review->comment.listed || (job.asked.max_nodes && !review->comment.node_bound);
	bool may_fail = update->fails_after_cpus || (change->min_nodes && may_be_listed);

	job.asked.listed_nodes = change->listed_nodes;
	if (may_fail)
		job.asked = review_with_new_cpus(job.asked, change);
	long nodes = slurm_request_max_nodes(&job.asked);
	/* A job without a max_nodes may have grown to any size while no policy covered it. */
	if (!job.asked.max_nodes && update->changes_association)
		nodes = LIMIT_GPUS;
	if ((update->fails_at_cpus || may_fail) &&
	    (update->changes_association || nodes > slurm_request_max_nodes(&review->before.asked)))
		judge_halfway_state(decision, review, job, nodes);
	job.asked = review_with_new_counts(job.asked, change);
	if (!job.asked.max_nodes && !decision->amendments.max_nodes && update->changes_association)
		final_nodes = LIMIT_GPUS;
	if (!findings_warn(&decision->findings) && review_changes_gpus(change) &&
	    (update->changes_association || review_changes_counts(change)))
		judge_halfway_state(decision, review, job, final_nodes);
}

/*
 * Slurm's record does not show a new task count, so a later update cannot check it. It must
 * therefore pass the policies of every partition and account that the job could move to.
 */
static void judge_unseen_tasks(struct decision *decision, const struct review *review)
{
	const struct slurm_request *change = &review->update->change;
	const struct admin_comment *comment = &review->comment;
	struct policy_subject anywhere = { .any_partition = true, .any_account = true };
	struct job_desc job = review->after;
	long gpus = 0;

	if (change->tasks_per_gpu ||
	    (comment->tasks && change->tasks_per_node > comment->tasks_per_node) ||
	    (change->cpus_per_task && change->cpus_per_task < comment->cpus_per_task))
		gpus = LIMIT_GPUS;
	else if (change->tasks > comment->tasks)
		gpus = gpus_times(change->tasks, comment->gpus_per_task);
	if (!gpus)
		return;
	job.asked = (struct slurm_request){ 0 };
	struct exposure exposure = review_exposure(decision, review, job, anywhere);
	if (gpus > exposure_lowest_cap(&exposure))
		decision_refuse_unbounded(decision, review->site,
					  "the tasks of a job with GPUs per task could not be "
					  "counted later; submit it again with these tasks");
}

/* A new list replaces the one that Slurm shows, yet the job keeps the GPUs of any type that it
 * leaves out. */
static void judge_hidden_gpus(struct decision *decision, const struct review *review)
{
	for (enum gpu_scope scope = 0; review->site->policy_count && scope < GPU_SCOPE_COUNT;
	     scope++) {
		const struct gres_list *old = &review->before.asked.gres[scope];
		const struct gres_list *given = &review->update->change.gres[scope];
		bool same_type = old->typed == given->typed &&
				 (!old->typed || text_equal(old->type, given->type));

		if (given->text && *given->text &&
		    ((old->gpus && !(given->gpus && same_type)) || (old->shares && !given->shares)))
			decision_refuse_unbounded(
				decision, review->site,
				"the job would keep its GPUs without showing them; name them in "
				"the list too, or give an empty one first");
	}
}

void review_guard(struct decision *decision, const struct review *review, long nodes)
{
	if (!findings_warn(&decision->findings))
		judge_halfway(decision, review, nodes);
	if (!findings_warn(&decision->findings))
		judge_unseen_tasks(decision, review);
	judge_hidden_gpus(decision, review);
}
