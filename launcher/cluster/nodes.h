/* A node's GPUs and features, as sinfo shows them. */
#ifndef SMOE_CLUSTER_NODES_H
#define SMOE_CLUSTER_NODES_H

#include "core/base/words.h"

struct cluster_node {
	const char *name;
	long gpus;
	struct words gres_types; /* of its GPUs; several under MIG, and none if they are untyped */
	struct words features;
};

struct cluster_nodes {
	struct cluster_node *items;
	size_t count;
};

/* `resources` and `features` are sinfo's %G and %f. */
struct cluster_node cluster_node_read(struct arena *arena, const char *name, const char *resources,
				      const char *features);

/* smoe's name for the node's GPU, else its first GRES type. NULL if it has no typed GPU. */
const char *cluster_node_gpu(const struct cluster_node *node);

void cluster_nodes_sort(struct cluster_nodes *nodes);

/* For sorted nodes. NULL if there is no such node. */
const struct cluster_node *cluster_nodes_find(const struct cluster_nodes *nodes, const char *name);

struct words cluster_nodes_names(struct arena *arena, const struct cluster_nodes *nodes);

#endif
