/* Binding the calling process, for the plugin and for `smoe exec`. Links no hwloc itself. */
#ifndef SMOE_BINDER_H
#define SMOE_BINDER_H

#include "core/bind/devices.h"
#include "core/recipe/frozen.h"
#include "core/rules/findings.h"
#include "topology/topology.h"

/* Tells commands inside a job which file stands for the machine. */
#define TOPOLOGY_VARIABLE "SMOE_TOPOLOGY"

/* A zeroed binder is closed. */
struct binder {
	const char *problem; /* why it could not be opened */
	const struct topology_module *module;
	struct hwloc_topology *topology;
	struct machine machine;
};

/* Reads the topology; `xml` may be NULL. After this nothing needs the host's files. */
struct binder binder_open(struct arena *arena, const char *module_dir, const char *xml);
void binder_close(struct binder *binder);

struct bind_request {
	enum bind_mode mode;
	bool cpus; /* false where the user's own binding stands */
	bool memory;
	bool slurm_task; /* Slurm may have narrowed the inherited mask to this one task */
	long rank;
	long local_rank;
	long local_ranks;
	const char *const *environment; /* the task's */
};

struct bound {
	const char *cpus; /* as the kernel reports them; NULL if they were not bound */
	const char *memory_nodes;
	const char *gpu; /* NULL if unknown */
};

/*
 * Never fatal. What failed goes to `findings` once for each node, and what is only less than ideal
 * once for the step, since the other nodes would say the same.
 */
struct bound binder_apply(const struct binder *binder, const struct bind_request *request,
			  struct findings *findings);

#endif
