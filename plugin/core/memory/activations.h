/* What one micro-batch leaves on a GPU as it passes through one block. */
#ifndef SMOE_MEMORY_ACTIVATIONS_H
#define SMOE_MEMORY_ACTIVATIONS_H

#include "core/memory/share.h"

/* In bytes. */
struct activations {
	double saved;	  /* until the backward pass */
	double passing;	  /* only while the block runs, in either direction */
	double offloaded; /* saved on the host, and on the GPU only around its own layer */
};

/* One micro-batch on one rank. */
struct batch {
	double tokens;	   /* inside a block, where each rank has a part of the width */
	double own_tokens; /* between blocks, where sequence parallelism divides them */
	double hidden;	   /* the bytes of the tensor between blocks */
};

struct batch batch_of(const struct placement *placement);

struct activations activations_of(const struct placement *placement, enum block block,
				  bool quantized);

#endif
