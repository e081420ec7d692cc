/* The least memory that a plan needs: its state, without activations or buffers. */
#ifndef SMOE_MEMORY_FLOOR_H
#define SMOE_MEMORY_FLOOR_H

#include "core/memory/bytes.h"
#include "core/plan/plan.h"

/* Bytes on one GPU of a pipeline rank. */
struct floor {
	long rank;
	double weights;
	double gradients;
	double optimizer;
};

/* The parts that count when choosing the heaviest rank. Each includes those before it. */
enum floor_parts {
	FLOOR_WEIGHTS,
	FLOOR_GRADIENTS,
	FLOOR_OPTIMIZER
};

/* The parts beyond `parts` are 0. False if the shape says too little, or the layout does not hold.
 */
bool floor_find(const struct plan *plan, enum floor_parts parts, struct floor *floor);

/* The state of the whole model, however it is spread; 0 if the shape says too little. */
double floor_of_model(const struct plan *plan);

/* The parts that the job is certain to hold, by how much of its command is known. */
enum floor_parts floor_certain_parts(const struct plan *plan);

static inline double floor_total(const struct floor *floor)
{
	return floor->weights + floor->gradients + floor->optimizer;
}

/* The GiB of the largest variant of the plan's GPU, which a refusal must go by. 0 if unknown. */
long floor_most_gib(const struct plan *plan);

#endif
