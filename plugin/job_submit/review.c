#include "job_submit/review.h"

struct slurm_request review_with_new_cpus(struct slurm_request asked,
					  const struct slurm_request *change)
{
	asked.cpus = first_of(change->cpus, asked.cpus);
	asked.cpus_per_node = first_of(change->cpus_per_node, asked.cpus_per_node);
	if (change->cpus_per_task &&
	    (!asked.cpus_per_task || change->cpus_per_task < asked.cpus_per_task))
		asked.cpus_per_task = change->cpus_per_task;
	return asked;
}

struct slurm_request review_with_new_counts(struct slurm_request asked,
					    const struct slurm_request *change)
{
	asked = review_with_new_cpus(asked, change);
	asked.min_nodes = first_of(change->min_nodes, asked.min_nodes);
	asked.max_nodes = first_of(change->max_nodes, asked.max_nodes);
	asked.segment = first_of(change->segment, asked.segment);
	asked.tasks = number_max(change->tasks, asked.tasks);
	asked.tasks_per_node = number_max(change->tasks_per_node, asked.tasks_per_node);
	asked.tasks_per_gpu = change->tasks_per_gpu;
	asked.listed_nodes = change->listed_nodes;
	asked.exclusive |= change->exclusive;
	asked.prefer = change->prefer;
	if (change->features)
		asked.features = change->features;
	return asked;
}

static struct slurm_request with_new_gpus(struct slurm_request asked,
					  const struct slurm_request *change)
{
	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		if (change->gres[scope].text)
			asked.gres[scope] = change->gres[scope];
	return asked;
}

bool review_changes_counts(const struct slurm_request *change)
{
	return change->min_nodes || change->max_nodes || change->node_list ||
	       change->excluded_nodes || change->features || change->prefer || change->cpus ||
	       change->cpus_per_node || change->cpus_per_task || change->tasks ||
	       change->tasks_per_node || change->tasks_per_gpu || change->sockets_per_node ||
	       change->segment || change->exclusive || change->contiguous;
}

bool review_changes_gpus(const struct slurm_request *change)
{
	for (enum gpu_scope scope = 0; scope < GPU_SCOPE_COUNT; scope++)
		if (change->gres[scope].text)
			return true;
	return false;
}

/*
 * The record has no task count, and an earlier update may have raised it. That update was checked
 * with the GPUs per task of its time, so the count matters again only if those grow.
 */
static void note_whether_tasks_known(struct slurm_request *asked,
				     const struct admin_comment *comment)
{
	asked->tasks_unknown = asked->tasks_per_gpu || !comment->tasks ||
			       asked->gres[GPUS_PER_TASK].gpus > comment->gpus_per_task;
}

struct review review_of(struct arena *arena, const struct site *site, const struct update *update)
{
	struct review review = { site, update, admin_comment_read(arena, update->admin_comment),
				 .before = update->job };
	struct slurm_request *asked = &review.before.asked;

	asked->prefer_unknown = true;
	asked->exclusive = review.comment.whole_nodes;
	asked->earlier_nodes = review.comment.node_bound;
	asked->expected_nodes = review.comment.expected_nodes;
	asked->tasks = review.comment.tasks;
	asked->tasks_per_node = review.comment.tasks_per_node;
	asked->cpus_per_task = review.comment.cpus_per_task;
	asked->implied_gpus = review.comment.implied_gpus;
	note_whether_tasks_known(asked, &review.comment);
	/* The record does not show a heterogeneous job's other components, so assume the worst. */
	review.before.sibling_gpus = 0;
	if (update->job.heterogeneous)
		review.before.sibling_gpus = LIMIT_GPUS;
	review.after = review.before;
	review.after.asked =
		with_new_gpus(review_with_new_counts(*asked, &update->change), &update->change);
	note_whether_tasks_known(&review.after.asked, &review.comment);
	return review;
}

struct exposure review_exposure(const struct decision *decision, const struct review *review,
				struct job_desc job, struct policy_subject subject)
{
	if (job.heterogeneous)
		subject.how_to_bound = "submit the heterogeneous job again instead";
	return decision_exposure(decision, review->site, &job, subject);
}

void review_add_remark(struct findings *findings, size_t first, const char *remark)
{
	for (size_t i = first; i < findings->count; i++)
		findings->items[i].message =
			text_format(findings->arena, "%s (%s)", findings->items[i].message, remark);
}
