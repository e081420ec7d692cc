/*
 * What policy sees of one request: the GPUs that it could get on each of its partitions, and the
 * most that the policies there allow it.
 */
#ifndef SMOE_EXPOSURE_H
#define SMOE_EXPOSURE_H

#include "job_submit/job_desc.h"

/* Where the site file does not say: the most that common servers hold. */
#define ASSUMED_NODE_GPUS 8

struct exposure {
	const struct site *site;
	struct slurm_request asked;
	struct policy_subject subject; /* but for the partition and the GPUs */
	long sibling_gpus;
	long *gpu_limits; /* of each policy; -1 for one that does not cover the job */
	struct exposed_partition *partitions;
	size_t count;
};

/* The most nodes on which a request breaks no policy by its size. */
struct node_limit {
	long nodes;		     /* may be 0 */
	long gpus;		     /* that the policy allows */
	const struct policy *policy; /* NULL if no number of nodes is too many */
};

/* `subject` has the recipe and any of the flags. The identity comes from the job. */
struct exposure exposure_of(struct arena *arena, const struct site *site,
			    const struct job_desc *job, struct policy_subject subject);

struct node_limit exposure_node_limit(const struct exposure *exposure);

/* The lowest limit on GPUs, of those that allow any; LIMIT_GPUS if there is none. */
long exposure_lowest_cap(const struct exposure *exposure);

/* The fewest nodes that the request can run on, in whichever partition takes the fewest. */
long exposure_min_nodes(const struct exposure *exposure);

/* Likewise for slurm_request_expected_nodes(), taking the nodes of a partition to be alike. */
long exposure_expected_nodes(const struct exposure *exposure);

/* Has each policy judge the request once, on so many nodes. Returns the most GPUs that it could
 * get. */
long exposure_judge(const struct exposure *exposure, long nodes, struct findings *findings);

#endif
