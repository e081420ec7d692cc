/* On a partition of unlike nodes: which kinds a request can get, and how to ask for one kind. */
#ifndef SMOE_NODE_TYPES_H
#define SMOE_NODE_TYPES_H

#include "core/site/site.h"

/*
 * False only if a job that asks for this GRES type and this --constraint cannot get such a node.
 * Either text may be NULL.
 */
bool node_type_possible(const struct partition *partition, const struct node_type *type,
			const char *gres_type, const char *constraint);

/* The constraint, which may be NULL, and the type's feature too. */
const char *node_type_constraint(struct arena *arena, const struct node_type *type,
				 const char *constraint);

/* A list such as "gres/gpu:4,nic:1", or with `bare` "4", with the type named for its GPUs. */
const char *node_type_gres(struct arena *arena, const struct node_type *type, const char *list,
			   bool bare);

#endif
