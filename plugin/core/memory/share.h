/* The parameters that one GPU of each pipeline rank holds, before data parallelism shards any. */
#ifndef SMOE_MEMORY_SHARE_H
#define SMOE_MEMORY_SHARE_H

#include "core/memory/formats.h"
#include "core/memory/model.h"
#include "core/plan/stages.h"

struct share {
	double dense;
	double expert;
	double quantized;     /* of those two */
	double embeddings;    /* of the dense ones, with the output layer */
	double largest_layer; /* dense and expert together */
	bool has_block[BLOCK_COUNT];
};

/* What every part of the count starts from. */
struct placement {
	const struct plan *plan;
	struct model model;
	struct formats formats;
	const struct stage *stages;
	struct block_weights weights[BLOCK_COUNT];
	double vocab_rows;    /* of the padded vocabulary, on one rank */
	struct share *shares; /* for each pipeline rank */
};

/* False if the shape says too little, or the layout does not hold. */
bool placement_make(struct arena *arena, const struct plan *plan, struct placement *placement);

/* A hybrid model runs its MTP layers in plain precision. */
static inline bool placement_quantizes_mtp(const struct placement *placement)
{
	return placement->formats.quantized && !placement->plan->recipe->hybrid;
}

static inline double placement_local_experts(const struct placement *placement)
{
	return placement->model.experts / (double)placement->plan->ep;
}

#endif
