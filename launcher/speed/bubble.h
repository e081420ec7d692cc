/*
 * The pipeline's bubble: the time in which a rank waits for the pipeline to fill and to drain. It
 * takes all stages to be equally fast.
 */
#ifndef SMOE_SPEED_BUBBLE_H
#define SMOE_SPEED_BUBBLE_H

#include "core/plan/plan.h"

/* Relative to a step's computation. A count that the plan lacks is taken as 1. */
double bubble_overhead(const struct plan *plan);

/* Its share of the whole step. 0 without a pipeline, or if a count is not known. */
double bubble_share(const struct plan *plan);

#endif
