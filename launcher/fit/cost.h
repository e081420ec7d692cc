/*
 * A layout's cost, for ordering the layouts of a model that has no recipe. The weights are round
 * figures for what an expert avoids first. They were not measured, and promise no throughput.
 */
#ifndef SMOE_FIT_COST_H
#define SMOE_FIT_COST_H

#include "core/plan/plan.h"

#define COST_IN_WORDS \
	"Cheapest first, by a cost that adds 15% for each doubling of TP, the pipeline's\n" \
	"bubble, up to 20% for expert traffic between NVLink domains, and up to a third\n" \
	"for recomputation."

/*
 * The overhead of the parallel sizes, as a share of a step's computation. Ignores the layer split.
 */
double cost_of_sizes(const struct plan *plan);

/* cost_of_sizes(), plus recomputation and the wait for the fullest pipeline rank. */
double cost_of(const struct plan *plan);

#endif
