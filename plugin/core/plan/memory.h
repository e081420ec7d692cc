/*
 * Parameters counted from the model's shape, and the least memory they need. What the shape does
 * not state is counted at its smallest, and activations and buffers not at all: it is a floor.
 */
#ifndef SMOE_MEMORY_H
#define SMOE_MEMORY_H

#include "core/plan/plan.h"

#define GIB 1073741824.0

struct memory {
	double parameters; /* the whole model, without MTP layers, as model cards count it */
	long stage;	   /* the heaviest pipeline rank */
	double weights;	   /* bytes on one of its GPUs */
	double gradients;
	double optimizer;
	double most_without_optimizer; /* on any rank */
};

/* 0 if the shape says too little. */
double memory_parameters(const struct plan *plan);

/* False if the shape says too little, or the layout does not hold. */
bool memory_floor(const struct plan *plan, struct memory *memory);

double memory_total(const struct memory *memory);

#endif
