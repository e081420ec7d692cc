/* The ways of trading computation for memory, cheapest first. */
#ifndef SMOE_MEMORY_RECOMPUTE_H
#define SMOE_MEMORY_RECOMPUTE_H

#include "core/plan/plan.h"

enum recompute_level {
	RECOMPUTE_NOTHING,
	RECOMPUTE_CHEAP, /* norms, activation functions and MLA's up-projection */
	RECOMPUTE_MLPS,	 /* and the dense and expert MLPs */
	RECOMPUTE_ALL,
	RECOMPUTE_LEVELS
};

/* A value of `recompute` with that level added to the plan's own; NULL if that adds nothing. */
const char *recompute_raised(struct arena *arena, const struct plan *plan,
			     enum recompute_level level);

#endif
