/* Making a layout's peak fit, with a smaller micro-batch or with recomputation. */
#ifndef SMOE_FIT_RELIEF_H
#define SMOE_FIT_RELIEF_H

#include "core/job/search.h"

/* The micro-batches that a row may have, and whether it may add recomputation. */
struct leeway {
	long min_mbs;
	long max_mbs;
	bool recomputes;
};

/* Whether the plan fits once all the leeway is used. This is quick. */
bool relief_is_possible(const struct plan *plan, struct leeway leeway);

/*
 * For a candidate that passes the rules: adds the least recomputation that makes it fit in memory,
 * with the largest micro-batch that then fits. On failure, use neither it nor its verdict again.
 */
bool relief_apply(struct arena *arena, struct search *search, struct leeway leeway,
		  struct candidate *candidate, struct verdict *verdict);

#endif
