/* Sharing a node's cores out among the ranks on it. */
#ifndef SMOE_CPU_SHARE_H
#define SMOE_CPU_SHARE_H

#include "core/base/number.h"
#include "core/bind/machine.h"
#include "core/base/words.h"
#include "core/bind/mode.h"

/* The ranks' CPUs, and each way in which they fall short of the ideal. */
struct cpu_shares {
	struct idset *of_rank;	   /* NULL if no CPU is allowed at all */
	const char *unlocated;	   /* why the GPUs' local cores are unknown; else NULL */
	struct words distant_gpus; /* the addresses of those whose ranks got no local core */
	bool crowded;		   /* some ranks share a core */
	long few_cores;	 /* of the first rank that has far fewer than its GPU's share; else 0 */
	long fair_cores; /* that share */
};

/*
 * One CPU set for each entry of `gpus`, which holds GPU indexes, or -1 for unknown. Shares are
 * whole cores within `allowed`, differ by at most one core among ranks with the same local cores,
 * and are disjoint unless there are fewer cores than ranks.
 *
 * A step that may use the whole machine leaves the idle GPUs their cores, for other steps, unless
 * it is `sized`: it asked for that many CPUs.
 */
struct cpu_shares cpu_share_out(struct arena *arena, const struct machine *machine,
				const struct numbers *gpus, const struct idset *allowed,
				enum bind_mode mode, bool sized);

/* The cores that have a CPU in the set. */
long cpu_count_cores(const struct machine *machine, const struct idset *cpus);

/* The set with only the first `threads` of its CPUs in each core. */
struct idset cpu_limit_threads(const struct machine *machine, const struct idset *cpus,
			       long threads);

/* The NUMA nodes of these CPUs. */
struct idset cpu_memory_near(const struct machine *machine, const struct idset *cpus);

#endif
