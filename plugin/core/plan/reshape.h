/* Making the rest of a recipe follow new parallel sizes: the split, the batch, the options. */
#ifndef SMOE_RESHAPE_H
#define SMOE_RESHAPE_H

#include "core/plan/plan.h"

struct sizes {
	long tp, cp, pp, ep, etp;
};

/* The largest micro-batch up to `most` that divides a replica's share of the batch, or 0. */
long reshape_micro_batch(const struct plan *from, long dp, long most);

/*
 * A copy of the plan's recipe with these sizes that passes the layout rules at the plan's GPU
 * count, changed as little as will do and with its layers spread evenly. Otherwise NULL, and
 * `knobs` has what might still help.
 */
const struct recipe *reshape(struct arena *arena, const struct plan *from,
			     const struct sizes *sizes, unsigned *knobs);

#endif
