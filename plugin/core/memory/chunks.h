/* What one micro-batch costs in each of the plan's PP x VPP stages, with recomputation and the
 * loss.
 */
#ifndef SMOE_MEMORY_CHUNKS_H
#define SMOE_MEMORY_CHUNKS_H

#include "core/memory/share.h"

/* In bytes. */
struct chunk {
	double saved;	      /* from the end of the forward pass to the backward pass */
	double highest;	      /* during either pass, with what is saved by then */
	double largest_layer; /* what one layer saves */
	double offloaded;     /* the most that one layer sends to the host */
	double afterwards;    /* briefly, once the backward pass has freed the rest */
};

const struct chunk *chunks_measure(struct arena *arena, const struct placement *placement);

/* The most that the last stage would grow with Megatron's own loss in place of the plan's. */
double chunks_native_loss_growth(const struct placement *placement);

#endif
