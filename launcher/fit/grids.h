/*
 * The parallel sizes and GPU counts worth trying for a recipe, by arithmetic alone. Sizes are
 * divisors of the model's own dimensions, so there are as many at any GPU count.
 */
#ifndef SMOE_GRIDS_H
#define SMOE_GRIDS_H

#include "core/base/number.h"
#include "core/plan/plan.h"

struct choices {
	struct numbers tp, cp, pp, ep, etp;
	bool by_cost; /* and not by distance */
};

struct sizes {
	long tp, cp, pp, ep, etp;
	long mbs; /* the largest, up to the recipe's, that divides a replica's share of the batch */
};

struct grid {
	struct sizes sizes;
	double distance; /* from the recipe's sizes; with by_cost, a lower bound on the cost */
	bool spans_domains;
	bool last_resort; /* a TP group spans nodes, or any group spans racks */
	bool *dead;	  /* no EP or ETP works with this TP, CP and PP; those grids share it */
};

struct grids {
	struct grid *items;
	size_t count;
};

/* `bare` is NULL, or a model without a layout; a size that it states is then the only choice. */
struct choices grids_choose_sizes(struct arena *arena, const struct plan *plan,
				  const struct recipe *bare);

/* The combinations that divide the plan's GPUs and batch, nearest or cheapest first. */
struct grids grids_for_count(struct arena *arena, const struct choices *choices,
			     const struct plan *from);

/*
 * The GPU counts above or below the plan's that might have a layout, nearest first. Each is at
 * least `min`, and is whole nodes or part of one node.
 */
struct numbers grids_nearby_counts(struct arena *arena, const struct choices *choices,
				   const struct plan *plan, long per_node, long min, bool above);

#endif
