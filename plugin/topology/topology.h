/*
 * The one module that links hwloc. It is opened only where a task is bound, so that no sbatch
 * pays for loading the library.
 */
#ifndef SMOE_TOPOLOGY_H
#define SMOE_TOPOLOGY_H

#include "core/bind/machine.h"

#define TOPOLOGY_MODULE "topology.so"
#define TOPOLOGY_SYMBOL "smoe_topology"
#define TOPOLOGY_VERSION "smoe " PACKAGE_VERSION

struct hwloc_topology;

/* All but `load` act on the calling thread alone, and need no file, so they work in a container. */
struct topology_module {
	const char *version; /* TOPOLOGY_VERSION */

	/* This machine, or for a non-NULL `xml` that file taken as this machine. NULL on failure.
	 */
	struct hwloc_topology *(*load)(struct arena *arena, const char *xml,
				       struct machine *machine, struct error *error);
	void (*release)(struct hwloc_topology *topology);

	/* These leave errno set when they fail. */
	bool (*get_cpus)(struct hwloc_topology *topology, struct idset *cpus);
	bool (*bind_cpus)(struct hwloc_topology *topology, const struct idset *cpus);
	/* NULL for the kernel's default, which prefers the node that the thread runs on. */
	bool (*bind_memory)(struct hwloc_topology *topology, const struct idset *nodes);
};

#endif
