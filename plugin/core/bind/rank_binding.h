/*
 * The bindings of the ranks that a launcher is going to fork, as one variable. Whoever sets up the
 * launcher knows the machine and writes it; smoe-rank, which knows nothing, reads its own entry.
 *
 *   SMOE_RANK_BINDING=0-35/0-1;36-71/0-1;72-107/0-1;108-143/0-1
 *
 * Entry i is CPUS/MEMORY-NODES for LOCAL_RANK i. An empty list leaves that part as it is.
 */
#ifndef SMOE_RANK_BINDING_H
#define SMOE_RANK_BINDING_H

#include "core/base/idset.h"
#include "core/base/text.h"

#define RANK_BINDING_VARIABLE "SMOE_RANK_BINDING"

struct rank_binding {
	struct idset cpus;
	struct idset memory_nodes;
};

void rank_binding_append(struct text *text, const struct rank_binding *binding);

/* Fails if `text` has no such entry, or a damaged one. */
bool rank_binding_find(struct arena *arena, const char *text, long local_rank,
		       struct rank_binding *binding, struct error *error);

#endif
