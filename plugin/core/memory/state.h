/* What a GPU holds from one step to the next: weights, gradients and the optimizer's state. */
#ifndef SMOE_MEMORY_STATE_H
#define SMOE_MEMORY_STATE_H

#include "core/memory/share.h"

/* How much data parallelism shards. Each level includes those before it. */
enum sharding {
	SHARDS_NOTHING,
	SHARDS_OPTIMIZER,
	SHARDS_GRADIENTS,
	SHARDS_WEIGHTS
};

/* In bytes for each parameter. */
struct rates {
	enum sharding sharding;
	bool frozen;
	bool quantized_only; /* a quantized weight has no plain copy */
	double gradient;
	double optimizer;
	double embedding_optimizer; /* what an embedding's state takes beyond that */
	double step;		    /* held only while the optimizer steps */
};

struct rates state_rates(const struct plan *plan, const struct formats *formats);

/* In bytes on one GPU. */
struct state {
	double weights;
	double least_weights; /* with one quantized copy, or with none if the plain one stays */
	double gradients;
	double optimizer;
	double step;
	double gathered; /* sharded weights and gradients that are whole for a while */
};

struct state state_of(const struct placement *placement, const struct rates *rates, long rank);

#endif
