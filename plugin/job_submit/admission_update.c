/*
 * Judges `scontrol update` of a queued job. An update that would let the job outgrow a policy sets
 * its max_nodes too, which holds whatever Slurm's record of the job hides.
 *
 * Take max_gpus: 16 on `big`, nodes of 4 GPUs, and `--exclusive --ntasks=8` queued elsewhere.
 *   - Partition=big also bounds it at the one node that its CPUs need. An update cannot set
 *     --use-min-nodes, so with a larger bound Slurm would aim for that.
 *   - NumNodes=8-8 afterwards is judged as the job would then be: 32 GPUs. Refused.
 *   - Partition=big CPUsPerTask=0 is refused. Slurm would change the partition, fail on the CPUs
 *     and never get to the bound.
 */
#include "job_submit/review.h"

/* Whose max_nodes the job would have after the update. */
enum limit_owner {
	LIMIT_USERS,
	LIMIT_OURS, /* set at submission, with --use-min-nodes */
	LIMIT_OPEN  /* it has none, or one that Slurm would raise */
};

bool admission_concerns_update(struct arena *arena, const struct update *update)
{
	struct review review = review_of(arena, NULL, update);

	return update->job.overlong_field ||
	       ((update->changes_association || review_changes_counts(&update->change) ||
		 review_changes_gpus(&update->change)) &&
		(review.comment.tasks || admission_concerns(&review.before) ||
		 admission_concerns(&review.after)));
}

/*
 * Whether Slurm would apply this max_nodes. In an update that also changes the GPUs or the tasks,
 * it ignores one that equals the job's present value.
 */
static bool takes_max_nodes(const struct review *review, long max_nodes)
{
	const struct slurm_request *change = &review->update->change;

	return max_nodes && (max_nodes != review->before.asked.max_nodes ||
			     !(review_changes_gpus(change) || change->tasks));
}

/* 26.05 gives a job without a node count a max_nodes that follows its tasks, and does not show
 * which jobs those are. */
static bool limit_may_be_slurms(const struct review *review)
{
	const struct slurm_request *asked = &review->before.asked;

	if (!review->update->limit_follows_tasks || !asked->max_nodes || review->comment.bounded ||
	    takes_max_nodes(review, review->update->change.max_nodes))
		return false;
	if (review->comment.found)
		return review->comment.node_bound;
	/*
	 * A job lacks our AdminComment only if it cannot span nodes, or if smoe had no say when it
	 * was submitted.
	 */
	return asked->max_nodes == 1 || asked->max_nodes > asked->min_nodes ||
	       !admission_concerns(&review->before);
}

static enum limit_owner limit_owner_of(const struct review *review)
{
	long max = review->after.asked.max_nodes;

	if (!max || max == LIMIT_GPUS || limit_may_be_slurms(review))
		return LIMIT_OPEN;
	if (review->comment.bounded && !review->update->change.max_nodes)
		return LIMIT_OURS;
	return LIMIT_USERS;
}

/* The most nodes that the job could get after the update, if we set no bound. */
static long nodes_left_open(const struct review *review)
{
	const struct slurm_request *asked = &review->after.asked;

	if (limit_may_be_slurms(review))
		return number_max(slurm_request_max_nodes(asked), review->update->change.tasks);
	if (!asked->max_nodes)
		return LIMIT_GPUS;
	return slurm_request_max_nodes(asked);
}

static long needed_nodes(const struct review *review, struct exposure exposure)
{
	const struct slurm_request *change = &review->update->change;
	struct slurm_request *asked = &exposure.asked;

	if (!review->update->list_is_required)
		asked->listed_nodes = 0;
	asked->cpus_per_task = first_of(change->cpus_per_task, asked->cpus_per_task);
	/* The record's CPUs are those of the old tasks. */
	if (change->cpus_per_task && !change->cpus && !change->tasks)
		asked->tasks =
			number_max(asked->tasks,
				   asked->cpus / number_max(review->before.asked.cpus_per_node, 1));
	return exposure_expected_nodes(&exposure);
}

/* As at submission, a range that the user asks for is narrowed only if Slurm may not aim for its
 * top. */
static bool may_narrow_range(const struct review *review)
{
	return !review->update->change.max_nodes || review->comment.node_bound > 1 ||
	       review->after.asked.gres[GPUS_PER_JOB].gpus;
}

/* The max_nodes to set, or 0. `needed` is within the limit. */
static long choose_bound(const struct review *review, struct node_limit limit, long needed)
{
	const struct slurm_request *asked = &review->after.asked;
	enum limit_owner owner = limit_owner_of(review);
	long wanted = limit.nodes;

	if (owner == LIMIT_OURS && !limit.policy)
		wanted = number_max(asked->max_nodes, slurm_request_useful_nodes(asked));
	else if (owner != LIMIT_OURS && nodes_left_open(review) <= limit.nodes)
		return 0;
	if (owner == LIMIT_USERS && !may_narrow_range(review))
		return 0;
	if (owner == LIMIT_OPEN)
		wanted = needed;
	long bound = decision_fit_bound(&review->after, limit, needed, wanted);
	if ((owner == LIMIT_OURS && bound == asked->max_nodes) || !takes_max_nodes(review, bound))
		return 0;
	return bound;
}

static void set_bound(struct decision *decision, const struct review *review,
		      struct node_limit limit, long bound)
{
	if (!review->site->warn_only)
		decision->amendments.max_nodes = bound;
	if (limit.policy && (limit_owner_of(review) == LIMIT_USERS ||
			     bound < slurm_request_packed_nodes(&review->after.asked)))
		decision_say_bounded(
			decision, review->site, limit,
			text_format(decision->findings.arena, "%ld node%s", bound, plural(bound)),
			"set NumNodes to choose for yourself");
}

/* Bounds the job where it needs that, and judges it. Returns the nodes that it was judged on. */
static long judge_outcome(struct decision *decision, const struct review *review)
{
	const struct slurm_request *asked = &review->after.asked;
	struct exposure exposure =
		review_exposure(decision, review, review->after, (struct policy_subject){ 0 });
	struct node_limit limit = exposure_node_limit(&exposure);
	bool users = limit_owner_of(review) == LIMIT_USERS;
	long needed = users ? exposure_min_nodes(&exposure) : needed_nodes(review, exposure);
	long bound = 0;

	if (needed <= limit.nodes)
		bound = choose_bound(review, limit, needed);
	long nodes = limit.policy ? nodes_left_open(review) : slurm_request_max_nodes(asked);
	const char *way_out = NULL;

	if (bound) {
		set_bound(decision, review, limit, bound);
		nodes = bound;
	} else if (!users && needed > limit.nodes) {
		nodes = needed;
		if (limit.nodes >= number_max(asked->min_nodes, 1))
			way_out = "give NumNodes=N-N too";
	} else if (!users && nodes > limit.nodes) {
		way_out = "Slurm would raise its node count with its tasks, so submit it again";
	}
	if (!exposure.subject.how_to_bound)
		exposure.subject.how_to_bound = way_out;
	size_t earlier = decision->findings.count;
	decision_judge_policy(decision, &exposure, nodes);
	if (slurm_request_is_open(asked) && !asked->exclusive)
		review_add_remark(
			&decision->findings, earlier,
			"Slurm does not show a queued job's tasks or sockets, so its nodes "
			"count whole: set TresPerNode first, or submit it again");
	return nodes;
}

struct decision admission_of_update(struct arena *arena, const struct site *site,
				    const struct update *update)
{
	struct review review = review_of(arena, site, update);
	struct decision decision = decision_open(arena, &review.after);

	if (review.after.overlong_field)
		return decision;
	if (decision.frozen) {
		if (review.comment.own_recipe && decision.frozen->recipe->origin != ORIGIN_USER)
			decision_disown_plan(&decision, "it differed when the job was submitted");
		decision_judge_layout(&decision, site, &review.after);
	}
	review_guard(&decision, &review, judge_outcome(&decision, &review));
	return decision;
}
