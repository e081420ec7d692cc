/* Sharing a node's cores out among the ranks on it. */
#ifndef SMOE_PLACEMENT_H
#define SMOE_PLACEMENT_H

#include "core/base/number.h"
#include "core/bind/machine.h"
#include "core/recipe/frozen.h"
#include "core/rules/findings.h"

/*
 * One CPU set for each entry of `gpus`, which holds GPU indexes, or -1 for unknown. Shares are
 * whole cores within `allowed`, differ by at most one core among ranks with the same local cores,
 * and are disjoint unless there are fewer cores than ranks. NULL if no CPU is allowed at all.
 */
struct idset *placement_share(const struct machine *machine, const struct numbers *gpus,
			      const struct idset *allowed, enum bind_mode mode,
			      struct findings *findings);

/* The cores that have a CPU in the set. */
long placement_cores(const struct machine *machine, const struct idset *cpus);

#endif
