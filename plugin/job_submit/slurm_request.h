/* A job's request as the controller sees it, and the nodes and GPUs that Slurm could give it. */
#ifndef SMOE_SLURM_REQUEST_H
#define SMOE_SLURM_REQUEST_H

#include "core/job/request.h"

enum gpu_scope {
	GPUS_PER_JOB,
	GPUS_PER_NODE,
	GPUS_PER_SOCKET,
	GPUS_PER_TASK,
	GPU_SCOPE_COUNT
};

/* One of Slurm's tres_per_* lists. */
struct gres_list {
	const char *text; /* NULL if there is none */
	long gpus;
	const char *type; /* NULL unless all of those GPUs have one */
	bool typed;	  /* some of them have one */
	bool shares;	  /* it has shards or MPS, which are parts of one GPU */
};

/* 0 or NULL means not asked for. No count may exceed LIMIT_GPUS. */
struct slurm_request {
	long min_nodes;
	long max_nodes;
	bool fewest_nodes; /* --use-min-nodes */
	bool spread;
	const char *node_list;
	long listed_nodes; /* LIMIT_GPUS if the list cannot be counted */
	bool contiguous;
	const char *excluded_nodes;
	const char *features; /* "[a*2&b*4]" asks for six nodes */
	const char *prefer;
	long cpus;
	long cpus_per_node;
	long cpus_per_task;
	long tasks;
	long tasks_per_node;
	long tasks_per_socket;
	long tasks_per_gpu;
	long sockets_per_node;
	long segment;
	struct gres_list gres[GPU_SCOPE_COUNT];
	bool exclusive;

	/* For a queued job, of which Slurm shows less. */
	bool tasks_unknown;
	bool prefer_unknown;
	long earlier_nodes;  /* the most that it could get as it was submitted */
	long expected_nodes; /* and those that it would get on an idle cluster */
	long implied_gpus;   /* by --ntasks-per-gpu, as it was submitted */
};

/* `text` may be NULL. */
struct gres_list gres_list_read(struct arena *arena, const char *text);

/* An item for so many GPUs of the list's type, spelled as its release of Slurm spells them. */
const char *gres_list_item(struct arena *arena, const struct gres_list *like, long gpus);

/* For `listed_nodes`. The list may be NULL. */
long slurm_request_count_list(const char *node_list);

/* Whether it asks for GPUs, or for parts of one. */
bool slurm_request_names_gpus(const struct slurm_request *asked);

/* The one type of all the GPUs that it asks for; else NULL. */
const char *slurm_request_gpu_type(const struct slurm_request *asked);

/* It cannot run on fewer nodes of `node_gpus` each. */
long slurm_request_min_nodes(const struct slurm_request *asked, long node_gpus);

/* It has no use for more nodes than these, whatever its max_nodes: each needs a task or a GPU. */
long slurm_request_useful_nodes(const struct slurm_request *asked);

/* The same if each node takes its full --ntasks-per-node, as Slurm prefers. */
long slurm_request_packed_nodes(const struct slurm_request *asked);

/* An estimate of what it gets without a node count on an idle cluster of such nodes. Memory is left
 * out. */
long slurm_request_expected_nodes(const struct slurm_request *asked, long node_cpus,
				  long node_gpus);

/* Its max_nodes, or else its useful nodes. */
long slurm_request_max_nodes(const struct slurm_request *asked);

/*
 * Whether its GPUs per node depend on a count that the controller cannot see: of sockets or tasks.
 */
bool slurm_request_is_open(const struct slurm_request *asked);

/* On so many nodes, which have `installed` GPUs in all. An open request could take them all. */
long slurm_request_max_gpus(const struct slurm_request *asked, long nodes, long installed);

/* Converts it for the layout rules, without filling in anything that Slurm would not. */
struct request slurm_request_simplify(const struct slurm_request *asked);

#endif
