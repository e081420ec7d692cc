/*
 * Judges a new job.
 *
 * Slurm chooses the node count of a job that gives none, by more options than are worth predicting.
 * So where a policy goes by size, such a job is bounded instead: it gets the largest max_nodes that
 * keeps it within the policy, and --use-min-nodes, without which Slurm would aim for that maximum.
 *
 * Take max_gpus: 8, and nodes of 4 GPUs.
 *   - `--gres=gpu:4 -n16` may have 2 nodes. It could have used 16, so the user is told.
 *   - `--gres=gpu:1 -n4` is bounded at the 4 nodes that it has a use for, without a word.
 *   - `--gres=gpu:4` alone cannot span nodes, and is left as it is.
 *   - `--gres=gpu:4 -N1-4` is refused: Slurm aims for the largest count of a range.
 */
#include "job_submit/admission.h"

#include <string.h>

#include "job_submit/claim.h"
#include "job_submit/decision.h"

bool admission_concerns(const struct job_desc *job)
{
	for (size_t i = 0; i < job->association.count; i++)
		if (job->association.partitions[i].exclusive)
			return true;
	return job->frozen_plan || job->overlong_field || job->asked.exclusive ||
	       slurm_request_names_gpus(&job->asked);
}

static void judge_claim(struct site_cache *cache, const struct job_desc *job,
			struct decision *decision)
{
	const struct recipe *claim = decision->frozen->recipe;
	struct error error;

	if (claim->origin != ORIGIN_USER &&
	    !claim_holds(decision->findings.arena, cache, job, claim, &error))
		decision_disown_plan(decision, error.message);
}

/*
 * --gpus-per-socket alone does not limit the GPUs on a node, since a job may get more sockets than
 * it asks for. Where that could break a policy, add the matching count of GPUs per node.
 */
static void bound_sockets(struct decision *decision, struct exposure *exposure)
{
	struct arena *arena = decision->findings.arena;
	struct gres_list *gres = exposure->asked.gres;
	const struct gres_list *socket = &gres[GPUS_PER_SOCKET];
	const char *others = gres[GPUS_PER_NODE].text;
	long count = gpus_times(socket->gpus, exposure->asked.sockets_per_node);

	if (!count || gres[GPUS_PER_NODE].gpus || gres[GPUS_PER_JOB].gpus ||
	    gres[GPUS_PER_TASK].gpus || (socket->typed && !socket->type))
		return;
	struct node_limit open = exposure_node_limit(exposure);
	if (open.nodes >= slurm_request_max_nodes(&exposure->asked))
		return;
	struct exposure closed = *exposure;
	const char *list = gres_list_item(arena, socket, count);
	if (others && *others)
		list = text_format(arena, "%s,%s", others, list);
	closed.asked.gres[GPUS_PER_NODE] = gres_list_read(arena, list);
	if (exposure_node_limit(&closed).nodes <= open.nodes)
		return;
	*exposure = closed;
	if (!exposure->site->warn_only)
		decision->amendments.gres[GPUS_PER_NODE] = list;
	decision_say_bounded(decision, exposure->site, open,
			     text_format(arena, "%ld GPU%s on each node", count, plural(count)),
			     "use --gpus-per-node to choose for yourself");
}

/* Slurm aims for the top of a range, unless something else in the request says how much is enough.
 */
static long aimed_nodes(const struct job_desc *job, long fewest)
{
	const struct slurm_request *asked = &job->asked;
	long nodes = 0;

	if (asked->fewest_nodes || asked->tasks || asked->gres[GPUS_PER_JOB].gpus ||
	    asked->features || asked->prefer || asked->listed_nodes)
		return fewest;
	for (size_t i = 0; i < job->association.count; i++)
		nodes = number_max(
			nodes, first_of(job->association.partitions[i].total_nodes, LIMIT_GPUS));
	return number_max(number_min(nodes, asked->max_nodes), fewest);
}

/*
 * Slurm lowers a max_nodes to the number of --gpus, which may leave too few nodes for the tasks.
 * Without our max_nodes such a job would get one GPU on each node, so raise --gpus to match.
 */
static void keep_room_for_tasks(struct decision *decision, const struct job_desc *job,
				struct exposure *exposure)
{
	const struct slurm_partition *first = &job->association.partitions[0];
	struct arena *arena = decision->findings.arena;
	struct slurm_request certain = exposure->asked;
	struct gres_list *total = &exposure->asked.gres[GPUS_PER_JOB];

	if (!total->gpus || certain.max_nodes || strchr(total->text, ',') ||
	    certain.gres[GPUS_PER_NODE].gpus || certain.gres[GPUS_PER_TASK].gpus ||
	    !exposure_node_limit(exposure).policy)
		return;
	certain.prefer = NULL;
	certain.tasks_per_socket = 0;
	long node_cpus = 0;
	if (job->association.count == 1)
		node_cpus = exact_quotient(first->total_cpus, first->total_nodes);
	long nodes = slurm_request_expected_nodes(&certain, node_cpus, 0);
	if (nodes <= total->gpus)
		return;
	*total = gres_list_read(arena, gres_list_item(arena, total, nodes));
	if (exposure->site->warn_only)
		return;
	decision->amendments.gres[GPUS_PER_JOB] = total->text;
	findings_add(&decision->findings, RULE_POLICY_UNBOUNDED,
		     "the job's tasks need %ld nodes, and Slurm gives it a GPU on each, so it now "
		     "asks for %ld GPUs",
		     nodes, nodes)
		->severity = SEVERITY_NOTE;
}

/* Returns the most nodes that the job can get afterwards, or the count that it is refused for. */
static long bound_nodes(struct decision *decision, const struct job_desc *job,
			const struct exposure *exposure)
{
	const struct slurm_request *asked = &exposure->asked;
	struct node_limit limit = exposure_node_limit(exposure);
	long most = slurm_request_max_nodes(asked);
	long fewest = exposure_min_nodes(exposure);
	long aimed = aimed_nodes(job, fewest);

	/* A spread job that Slurm counts no tasks for takes every node. */
	if (!limit.policy || (most == 1 && !asked->spread) ||
	    (asked->max_nodes && most <= limit.nodes))
		return most;
	if (aimed > limit.nodes)
		return aimed;
	long wanted = most;
	/* The later components of a heterogeneous job need their share of the GPUs. */
	if (job->heterogeneous && !asked->max_nodes)
		wanted = exposure_expected_nodes(exposure);
	long bound = decision_fit_bound(job, limit, fewest, wanted);
	if (!exposure->site->warn_only) {
		decision->amendments.max_nodes = bound;
		decision->amendments.fewest_nodes = !asked->max_nodes && !asked->spread;
	}
	/* Slurm itself keeps a job to as many nodes as it has GPUs. */
	long unbounded = first_of(asked->max_nodes, slurm_request_packed_nodes(asked));
	if (bound < number_min(unbounded, first_of(asked->gres[GPUS_PER_JOB].gpus, unbounded)) &&
	    (bound == limit.nodes || job->heterogeneous))
		decision_say_bounded(
			decision, exposure->site, limit,
			text_format(decision->findings.arena, "%ld node%s", bound, plural(bound)),
			"add --nodes=N to choose for yourself");
	return bound;
}

static struct admin_comment comment_on(const struct slurm_request *asked,
				       const struct exposure *exposure,
				       const struct decision *decision)
{
	struct admin_comment comment = { .whole_nodes = asked->exclusive,
					 .listed = asked->listed_nodes && !asked->max_nodes,
					 .bounded = decision->amendments.fewest_nodes,
					 .gpus_per_task = asked->gres[GPUS_PER_TASK].gpus };
	struct slurm_request fewest = *asked;

	if (!asked->max_nodes)
		comment.node_bound = slurm_request_useful_nodes(asked);
	if (!asked->max_nodes && !comment.bounded && exposure_expected_nodes(exposure) > 1)
		comment.expected_nodes = exposure_expected_nodes(exposure);
	if (comment.gpus_per_task) {
		comment.tasks = number_max(asked->tasks, 1);
		comment.tasks_per_node = asked->tasks_per_node;
		comment.cpus_per_task = first_of(asked->cpus_per_task, 1);
	}
	fewest.tasks_per_gpu = 0;
	if (asked->tasks_per_gpu && !slurm_request_names_gpus(&fewest))
		comment.implied_gpus =
			slurm_request_max_gpus(asked, number_max(asked->min_nodes, 1), 0);
	return comment;
}

static bool is_note(const struct finding *finding)
{
	return finding->severity == SEVERITY_NOTE;
}

struct decision admission_of_job(struct arena *arena, struct site_cache *cache,
				 const struct job_desc *submitted)
{
	struct job_desc job = *submitted;
	struct decision decision = decision_open(arena, &job);

	if (findings_refuse(&decision.findings))
		return decision;
	if (decision.frozen) {
		judge_claim(cache, &job, &decision);
		decision_judge_layout(&decision, cache->site, &job);
	}
	struct exposure exposure =
		decision_exposure(&decision, cache->site, &job, (struct policy_subject){ 0 });
	bound_sockets(&decision, &exposure);
	keep_room_for_tasks(&decision, &job, &exposure);
	decision_judge_policy(&decision, &exposure, bound_nodes(&decision, &job, &exposure));
	if (findings_refuse(&decision.findings))
		findings_drop(&decision.findings, is_note);
	if (cache->site->policy_count)
		decision.comment = comment_on(&job.asked, &exposure, &decision);
	return decision;
}
