/* Choosing and checking Slurm's --segment, which keeps groups of ranks inside one NVL72 rack. */
#ifndef SMOE_SEGMENT_H
#define SMOE_SEGMENT_H

#include "core/plan/plan.h"
#include "core/job/request.h"

/* The fewest nodes that hold whole TP and expert groups; 0 if the node size is unknown. */
long segment_unit(const struct plan *plan);

/* The user's segment, or the one to fill in, or 0 for none. */
long segment_settle(const struct plan *plan, const struct request *request,
		    const struct partition *partition, struct findings *findings);

#endif
