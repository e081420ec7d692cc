/* A node's CPUs, memory and GPUs as plain data, so that sharing them out needs no hwloc. */
#ifndef SMOE_MACHINE_H
#define SMOE_MACHINE_H

#include "core/base/idset.h"

struct machine_cpu {
	unsigned id;   /* the kernel's number */
	unsigned core; /* counted from 1; SMT siblings share it, and are neighbours in the list */
	unsigned memory_node;
};

struct machine_gpu {
	const char *address; /* "0008:01:00.0" */
	struct idset cpus;   /* its local CPUs; all of them if that is unknown */
	bool located;
	long minor;	  /* the N of /dev/nvidiaN, or -1 */
	const char *uuid; /* may be NULL */
};

struct machine {
	struct machine_cpu *cpus; /* in topology order */
	size_t cpu_count;
	struct machine_gpu *gpus; /* in PCI order, which is CUDA's */
	size_t gpu_count;
	struct idset allowed;	   /* the CPUs that the topology says may be used */
	struct idset memory_nodes; /* the NUMA nodes that have CPUs: never GPU memory */
};

#endif
