#include "job_submit/exposure.h"

#include "core/base/hostlist.h"
#include "core/site/node_types.h"

/* A longer --nodelist or --exclude is not expanded, and so rules out no kind of node. */
#define MAX_EXPANDED_NODES 8192

struct exposed_partition {
	const struct slurm_partition *slurm;
	long node_gpus;	   /* of the largest node that the job could get */
	long listed_nodes; /* those of --nodelist that the site file knows, */
	long listed_gpus;  /* and all of their GPUs */
	bool *covered;	   /* by each policy */
	long gpu_limit;
	const struct policy *strictest;
};

/* The job's --nodelist and --exclude, sorted. */
struct named_nodes {
	bool expanded;
	struct words listed;
	struct words excluded;
};

static struct words expanded(struct arena *arena, const char *list)
{
	struct words nodes = { 0 };
	struct error error;

	if (list && slurm_request_count_list(list) <= MAX_EXPANDED_NODES)
		hosts_expand(arena, list, &nodes, &error);
	words_sort_unique(&nodes);
	return nodes;
}

static long count_among(const struct words *nodes, const struct node_type *type)
{
	long count = 0;

	for (size_t i = 0; i < nodes->count; i++)
		count += words_contain_sorted(&type->nodes, nodes->items[i]);
	return count;
}

static void size_unlike_nodes(const struct partition *entry, const struct slurm_request *asked,
			      const struct named_nodes *named, struct exposed_partition *exposed)
{
	const char *gres_type = slurm_request_gpu_type(asked);

	for (size_t i = 0; i < entry->node_type_count; i++) {
		const struct node_type *type = &entry->node_types[i];
		long listed = count_among(&named->listed, type);
		bool excluded = type->nodes.count &&
				count_among(&named->excluded, type) == (long)type->nodes.count;

		exposed->listed_nodes += listed;
		exposed->listed_gpus += listed * type->gpus_per_node;
		if (!excluded &&
		    (node_type_possible(entry, type, gres_type,
					asked->prefer_unknown ? NULL : asked->features) ||
		     (asked->prefer && node_type_possible(entry, type, gres_type, asked->prefer))))
			exposed->node_gpus = number_max(exposed->node_gpus, type->gpus_per_node);
	}
}

static long like_node_gpus(const struct partition *entry, const struct recipe *recipe)
{
	const struct gpu *gpu = gpu_of_type(entry->gpu);

	if (entry->no_gpus)
		return 0;
	/* A user's own recipe could name whichever GPU comes in the smallest node. */
	if (!gpu && recipe && recipe->origin != ORIGIN_USER)
		gpu = gpu_find(recipe_text(recipe, KEY_GPU));
	return first_of(
		request_gpus_per_node((struct node_facts){ .partition = entry, .gpu = gpu }),
		ASSUMED_NODE_GPUS);
}

static long largest_node(const struct site *site)
{
	long max = like_node_gpus(site_partition(site, NULL), NULL);

	for (const struct partition *entry = site->partitions;
	     entry && entry < site->partitions + site->partition_count; entry++) {
		if (!entry->node_type_count)
			max = number_max(max, like_node_gpus(entry, NULL));
		for (size_t i = 0; i < entry->node_type_count; i++)
			max = number_max(max, entry->node_types[i].gpus_per_node);
	}
	return max;
}

static void size_nodes(struct arena *arena, const struct exposure *exposure,
		       struct named_nodes *named, struct exposed_partition *exposed)
{
	const struct partition *entry = site_partition(exposure->site, exposed->slurm->partition);

	if (exposure->subject.any_partition) {
		exposed->node_gpus = largest_node(exposure->site);
	} else if (!entry->node_type_count) {
		exposed->node_gpus = like_node_gpus(entry, exposure->subject.recipe);
	} else {
		if (!named->expanded)
			*named = (struct named_nodes){
				true, expanded(arena, exposure->asked.node_list),
				expanded(arena, exposure->asked.excluded_nodes)
			};
		size_unlike_nodes(entry, &exposure->asked, named, exposed);
	}
}

/* A policy's limit takes a look at the whole recipe, so each is worked out once. */
static void find_policies(struct arena *arena, const struct exposure *exposure,
			  struct exposed_partition *exposed)
{
	const struct site *site = exposure->site;
	long *limits = exposure->gpu_limits;
	struct policy_subject subject = exposure->subject;

	subject.partition = exposed->slurm->partition;
	exposed->covered = arena_alloc(arena, site->policy_count, sizeof(*exposed->covered));
	exposed->gpu_limit = LIMIT_GPUS;
	for (size_t i = 0; i < site->policy_count; i++) {
		exposed->covered[i] = policy_covers(&site->policies[i], &subject);
		if (!exposed->covered[i])
			continue;
		if (limits[i] < 0)
			limits[i] =
				policy_gpu_limit(arena, site, &site->policies[i], subject.recipe);
		if (limits[i] < exposed->gpu_limit) {
			exposed->gpu_limit = limits[i];
			exposed->strictest = &site->policies[i];
		}
	}
}

struct exposure exposure_of(struct arena *arena, const struct site *site,
			    const struct job_desc *job, struct policy_subject subject)
{
	struct exposure exposure = { site, job->asked, subject, job->sibling_gpus,
				     .count = job->association.count };
	struct named_nodes named = { 0 };

	exposure.subject.identity = job->association.identity;
	exposure.subject.any_partition |= job->association.place_unsure;
	exposure.subject.any_account |= job->association.unsure;
	exposure.partitions = arena_alloc(arena, exposure.count, sizeof(*exposure.partitions));
	exposure.gpu_limits = arena_alloc(arena, site->policy_count, sizeof(*exposure.gpu_limits));
	for (size_t i = 0; i < site->policy_count; i++)
		exposure.gpu_limits[i] = -1;
	for (size_t i = 0; i < exposure.count; i++) {
		exposure.partitions[i].slurm = &job->association.partitions[i];
		size_nodes(arena, &exposure, &named, &exposure.partitions[i]);
		find_policies(arena, &exposure, &exposure.partitions[i]);
	}
	return exposure;
}

static long gpus_on(const struct exposure *exposure, const struct exposed_partition *exposed,
		    long nodes)
{
	struct slurm_request asked = exposure->asked;
	long installed = gpus_times(nodes, exposed->node_gpus);

	/* From 23.02, a list that is longer than the job only says where it may run. */
	if (exposed->listed_nodes && asked.listed_nodes <= number_max(asked.min_nodes, 1))
		installed = exposed->listed_gpus +
			    gpus_times(number_max(nodes - exposed->listed_nodes, 0),
				       exposed->node_gpus);
	else if (exposed->listed_nodes && exposed->listed_nodes == asked.listed_nodes &&
		 nodes <= exposed->listed_nodes)
		installed = number_min(installed, exposed->listed_gpus);
	asked.exclusive |= exposed->slurm->exclusive;
	return slurm_request_max_gpus(&asked, nodes, number_min(installed, LIMIT_GPUS));
}

static long nodes_within(const struct exposure *exposure, const struct exposed_partition *exposed,
			 long gpus)
{
	long fits = 0;
	long too_many = LIMIT_GPUS + 1;

	while (too_many - fits > 1) {
		long middle = (fits + too_many) / 2;

		if (gpus_on(exposure, exposed, middle) <= gpus)
			fits = middle;
		else
			too_many = middle;
	}
	return fits;
}

struct node_limit exposure_node_limit(const struct exposure *exposure)
{
	struct node_limit limit = { .nodes = LIMIT_GPUS };

	for (const struct exposed_partition *exposed = exposure->partitions;
	     exposed < exposure->partitions + exposure->count; exposed++) {
		if (!exposed->strictest)
			continue;
		long nodes =
			nodes_within(exposure, exposed,
				     number_max(exposed->gpu_limit - exposure->sibling_gpus, 0));
		if (nodes < exposed->slurm->min_nodes)
			nodes = 0;
		if (nodes < limit.nodes)
			limit = (struct node_limit){ nodes, exposed->gpu_limit,
						     exposed->strictest };
	}
	return limit;
}

long exposure_lowest_cap(const struct exposure *exposure)
{
	long lowest = LIMIT_GPUS;

	for (size_t i = 0; i < exposure->site->policy_count; i++)
		if (exposure->gpu_limits[i] > 0)
			lowest = number_min(lowest, exposure->gpu_limits[i]);
	return lowest;
}

long exposure_min_nodes(const struct exposure *exposure)
{
	long fewest = LIMIT_GPUS;

	for (size_t i = 0; i < exposure->count; i++) {
		const struct exposed_partition *exposed = &exposure->partitions[i];

		fewest = number_min(fewest, number_max(slurm_request_min_nodes(&exposure->asked,
									       exposed->node_gpus),
						       exposed->slurm->min_nodes));
	}
	return fewest;
}

long exposure_expected_nodes(const struct exposure *exposure)
{
	long fewest = LIMIT_GPUS;

	for (size_t i = 0; i < exposure->count; i++) {
		const struct exposed_partition *exposed = &exposure->partitions[i];
		long cpus = quotient_up(exposed->slurm->total_cpus, exposed->slurm->total_nodes);

		fewest = number_min(fewest,
				    number_max(slurm_request_expected_nodes(&exposure->asked, cpus,
									    exposed->node_gpus),
					       exposed->slurm->min_nodes));
	}
	return fewest;
}

long exposure_judge(const struct exposure *exposure, long nodes, struct findings *findings)
{
	const struct site *site = exposure->site;
	long *gpus = arena_alloc(findings->arena, exposure->count, sizeof(*gpus));
	struct policy_subject subject = exposure->subject;
	long most = 0;

	for (size_t i = 0; i < exposure->count; i++) {
		const struct exposed_partition *exposed = &exposure->partitions[i];

		gpus[i] = gpus_on(exposure, exposed, number_max(nodes, exposed->slurm->min_nodes));
		most = number_max(most, gpus[i]);
	}
	for (size_t policy = 0; policy < site->policy_count; policy++) {
		long own = -1;

		for (size_t i = 0; i < exposure->count; i++)
			if (exposure->partitions[i].covered[policy])
				own = number_max(own, gpus[i]);
		subject.gpus = own + exposure->sibling_gpus;
		if ((own > 0 || (own == 0 && subject.recipe)) &&
		    subject.gpus >= site->policies[policy].when.min_gpus)
			policy_apply(site, &site->policies[policy], &subject, findings);
	}
	return most;
}
