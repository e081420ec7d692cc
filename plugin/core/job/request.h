/* What a user asked Slurm for, in whichever spelling, and the size that it comes to. */
#ifndef SMOE_REQUEST_H
#define SMOE_REQUEST_H

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/plan/gpu.h"
#include "core/rules/rule.h"
#include "core/site/site.h"

/* The advice of a gpu-type finding, until advice.c has found a recipe to name. */
#define ANY_OTHER_RECIPE "or see `smoe list` for another recipe"

/* 0 means not asked for. No count may exceed LIMIT_GPUS. */
struct request {
	long nodes;
	long max_nodes;	   /* above `nodes` for a range */
	long listed_nodes; /* named by --nodelist */
	long tasks;
	long tasks_per_node;
	long tasks_per_gpu;
	long gpus; /* allocated, spare nodes included */
	long gpus_per_node;
	long gpus_per_task;
	const char *gpu_type;
	const char *constraint;
	const char *prefer;
	bool other_cluster; /* --clusters */
	long segment;
	bool exclusive;
	long world; /* the launcher's --gpus: ranks in the layout */
};

static inline bool request_states_size(const struct request *request)
{
	return request->nodes || request->tasks || request->gpus || request->listed_nodes;
}

/* The product of two such counts, within the same limit. */
static inline long gpus_times(long a, long b)
{
	return number_min(a * b, LIMIT_GPUS);
}

/* 0 where the request, the recipe and the site together do not say. */
struct size {
	long nodes; /* spare nodes included */
	long gpus;  /* ranks in the layout */
	long gpus_per_node;
	long tasks_per_node;
	long full_per_node; /* gpus_per_node, were the job not smaller than a node */
	long node_gpus;	    /* what a node has, as far as is known */
};

/*
 * Adds the GPUs of a Slurm resource list to `count`, and gives their type if there is one. Reads
 * "gres:gpu:4", "gres/gpu:gb200:4" and "gres/gpu=1", or with `bare` "gb200:4" and "4".
 */
void request_read_gpus(struct arena *arena, const char *list, bool bare, long *count,
		       const char **type);

/* The GPU to assume where the recipe names none. */
const struct gpu *request_gpu(const struct request *request, const struct partition *partition);

/* What is known about the GPUs on each node of a job. A zero or NULL says nothing. */
struct node_facts {
	long asked;	/* by the options of this very job or step */
	long submitted; /* in the job's frozen plan */
	const char *const
		*environment; /* inside a job, with Slurm's count of its GPUs on this node */
	const struct partition *partition;
	const struct recipe *recipe;
	const struct gpu *gpu;
};

/*
 * The first of these that is known, in the order above: the smaller of the partition's and the
 * recipe's count if there are both, and last the GPU's usual node. 0 if nothing says.
 */
long request_gpus_per_node(struct node_facts facts);

/*
 * The most GPUs that Slurm could grant on request->nodes nodes of `node_gpus` each, which is what
 * policy counts.
 */
long request_max_gpus(const struct request *request, long node_gpus);

/* Fills in from the recipe and the partition, and reports a request that contradicts itself. */
struct size request_resolve(const struct request *request, const struct recipe *recipe,
			    const struct partition *partition, struct findings *findings);

/* The same shape of request for another world size. */
struct request request_resized(const struct request *request, const struct size *size, long world);

#endif
