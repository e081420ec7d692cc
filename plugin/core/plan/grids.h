/*
 * The parallel sizes and GPU counts worth trying for a recipe, by arithmetic alone. Sizes are
 * divisors of the model's own dimensions, so there are as many at any GPU count.
 */
#ifndef SMOE_GRIDS_H
#define SMOE_GRIDS_H

#include "core/base/number.h"
#include "core/plan/reshape.h"

struct choices {
	struct numbers tp, cp, pp, ep, etp;
};

struct candidate {
	struct sizes sizes;
	double distance;
	bool spans_domains;
	bool *dead; /* shared by all with this TP, CP and PP, once no expert sizes can help */
};

struct candidates {
	struct candidate *items;
	size_t count;
};

/* `choices` starts zeroed. */
void grids_choose_sizes(struct arena *arena, const struct plan *plan, struct choices *choices);

/* The combinations that divide the plan's GPUs and batch, nearest to its own sizes first. */
struct candidates grids_for_count(struct arena *arena, const struct choices *choices,
				  const struct plan *from);

/* Counts on one side of the plan's that might have one, nearest first: whole nodes, from `least`.
 */
struct numbers grids_nearby_counts(struct arena *arena, const struct choices *choices,
				   const struct plan *plan, long per_node, long least, bool above);

#endif
