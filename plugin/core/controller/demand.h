/* A job's request as the controller sees it, and the most that Slurm could give it. */
#ifndef SMOE_DEMAND_H
#define SMOE_DEMAND_H

#include "core/plan/request.h"

enum gpu_scope {
	GPUS_PER_JOB,
	GPUS_PER_NODE,
	GPUS_PER_SOCKET,
	GPUS_PER_TASK,
	GPU_SCOPE_COUNT
};

/* 0 or NULL means not asked for. No count may exceed LIMIT_GPUS. */
struct demand {
	long min_nodes;
	long max_nodes;
	const char *node_list;
	bool contiguous;
	bool spread;
	const char *features; /* "[a*2&b*4]" asks for six nodes */
	long cpus;
	long cpus_per_node;
	long cpus_per_task;
	long tasks;
	long tasks_per_node;
	long tasks_per_gpu;
	long sockets_per_node;
	long segment;
	const char *resources[GPU_SCOPE_COUNT]; /* Slurm's tres_per_* lists */
	bool exclusive;
	long earlier_nodes; /* what an earlier look at the same job found it could get */
};

/* The GPUs in one of Slurm's resource lists, which may be NULL. */
long demand_count_gpus(struct arena *arena, const char *resources);

bool demand_names_gpus(struct arena *arena, const struct demand *demand);

/* Without max_nodes, Slurm may give each task a node of its own. At most LIMIT_GPUS. */
long demand_most_nodes(struct arena *arena, const struct demand *demand);

/* On nodes of `node_gpus` each. A count that depends on an unknown takes whole nodes. */
long demand_most_gpus(struct arena *arena, const struct demand *demand, long node_gpus);

/* The same in the words of the layout rules, which fill in nothing that Slurm would not. */
struct request demand_as_request(struct arena *arena, const struct demand *demand);

#endif
