/*
 * An estimate of the most that PyTorch allocates on one GPU of each pipeline rank, under even
 * routing. docs/memory.md has the model, and docs/evidence.md its errors.
 */
#ifndef SMOE_MEMORY_PEAK_H
#define SMOE_MEMORY_PEAK_H

#include "core/memory/bytes.h"
#include "core/plan/plan.h"

/* The rest is for the CUDA context, NCCL, and what the allocator reserves but cannot use. */
#define USABLE_SHARE 0.9

/* Times the GPU. No large measured run was overestimated by nearly as much. */
#define HOPELESS_SHARE 1.5

enum peak_part {
	PART_WEIGHTS,
	PART_GRADIENTS,
	PART_OPTIMIZER,
	PART_ACTIVATIONS, /* with the loss */
	PART_BUFFERS,
	PART_COUNT
};

/* In bytes, at the moment of the peak. */
struct rank_peak {
	double parts[PART_COUNT];
	double total;
};

struct peak {
	const struct rank_peak *ranks; /* NULL if there is no estimate */
	long count;
	long heaviest;
	double total;		 /* that rank's */
	double capacity;	 /* of the GPU; 0 if it is unknown */
	double with_native_loss; /* at most, on the last rank, with Megatron's own loss */
	bool lacks_vocab;
};

/* There is none without the model's shape, a micro-batch, a sequence and a layout that holds. */
struct peak peak_estimate(struct arena *arena, const struct plan *plan);

/* False if a feature of the plan might save more than the estimate was ever shown to count. */
bool peak_is_validated(const struct plan *plan);

/* True also if the estimate or the GPU is unknown. */
static inline bool peak_leaves_room(const struct peak *peak)
{
	return peak->capacity <= 0 || peak->total <= USABLE_SHARE * peak->capacity;
}

#endif
