/* Moving a recipe to another GPU count or type, with the model and the global batch kept. */
#ifndef SMOE_FIT_H
#define SMOE_FIT_H

#include "core/plan/verdict.h"

/* Whole, like a fix: the same job with this world size and one more override passes. */
struct fit {
	struct words pairs; /* KEY=VALUE; may be empty */
	struct verdict verdict;
	double floor;	    /* bytes on the heaviest GPU; 0 if the shape says too little */
	bool spans_domains; /* a TP or expert group is larger than an NVLink domain can hold */
};

struct fits {
	struct fit *items;
	size_t count;
};

struct fitting {
	struct verdict unchanged; /* the recipe's own layout, on the new GPUs */
	long least_gpus;	  /* fewer cannot hold the model, however it is laid out */
	struct fits layouts;	  /* nearest to the recipe first */
	struct fits other_counts; /* if there is no layout: one for each nearby count, ascending */
};

/*
 * Up to `most` layouts for the job's size on `gpu`, or for NULL on the partition's GPU or else the
 * recipe's. Distance is the product of the factors by which TP, PP, EP, MBS, CP and ETP change,
 * the last two counted twice. Apart from the recipe's own, a layout that spans NVLink domains is
 * offered only if no other exists. The work depends on the model, not on the GPU count.
 */
struct fitting fit_find(struct arena *arena, const struct job *job, const struct gpu *gpu,
			size_t most);

#endif
