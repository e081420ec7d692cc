/*
 * A plan's model as memory sees it: its widths, its layers in order, and their weights. What the
 * recipe does not state takes Megatron's default, or else counts as nothing.
 */
#ifndef SMOE_MEMORY_MODEL_H
#define SMOE_MEMORY_MODEL_H

#include "core/plan/plan.h"

/* A transformer's layer is two blocks, and a hybrid model's is one. */
enum block {
	BLOCK_ATTENTION,
	BLOCK_MLP,
	BLOCK_EXPERTS,
	BLOCK_MAMBA,
	BLOCK_DELTA_NET,
	BLOCK_COUNT
};

struct blocks {
	const unsigned char *items; /* each an enum block */
	long count;
};

/* A Mamba or gated-delta-net mixer. */
struct mixer {
	double inner;	  /* the width of its output */
	double convolved; /* of what passes through the convolution */
	double projected; /* of its input projection */
	double state;	  /* the size of the state, for each unit of `inner` */
};

struct model {
	double hidden;
	double vocab;
	bool untied;

	double heads;
	double groups;
	double query_size; /* of one head; a key's is the same */
	double value_size;
	bool output_gate;
	bool mla;
	double query_rank;
	double kv_rank;
	double rope_size;

	double gates; /* an MLP's first GEMM is this many times its width */
	double ffn;
	double experts;
	double topk;
	double expert_ffn;
	double expert_input; /* the hidden size, or the latent one */
	bool latent_experts;
	double shared_ffn;

	struct mixer mamba;
	struct mixer delta_net;

	long blocks_per_layer;
	struct blocks main;
	struct blocks mtp; /* of one depth */
};

/* False if the recipe gives no layers or no hidden size. */
bool model_read(struct arena *arena, const struct plan *plan, struct model *model);

static inline struct blocks model_layers(const struct model *model, long first, long count)
{
	return (struct blocks){ model->main.items + first * model->blocks_per_layer,
				count * model->blocks_per_layer };
}

#define MAX_MATRICES 5

struct matrix {
	double rows;
	double columns;
};

/* One block's weights on one tensor-parallel rank. Unused matrices are zero. */
struct block_weights {
	struct matrix dense[MAX_MATRICES];
	struct matrix expert[2]; /* of one expert */
	double unquantized;	 /* the norm and the router */
};

struct block_weights model_block_weights(const struct model *model, enum block block, long tp,
					 long etp);

double matrices_size(const struct matrix *matrices, size_t count);

/* The whole model, without MTP layers, as model cards count it. 0 if the shape says too little. */
double model_parameters(const struct plan *plan);

#endif
