/* The layouts of a model, or of a recipe's model and global batch, for some GPUs. */
#ifndef SMOE_FIT_H
#define SMOE_FIT_H

#include "core/job/verdict.h"

/* One layout. The job passes with this world size and with `pairs` as further overrides. */
struct fit {
	struct words pairs; /* KEY=VALUE; may be empty */
	struct verdict verdict;
	double cost;	    /* for a bare model; else 0 */
	bool spans_domains; /* a TP or expert group is larger than an NVLink domain can hold */
};

struct fits {
	struct fit *items;
	size_t count;
};

struct fitting {
	bool bare;		  /* there is no layout to stay near, so the order is by cost */
	struct words assumed;	  /* the pairs for what a bare model leaves unsaid */
	struct verdict unchanged; /* the recipe's own layout, on the new GPUs */
	long min_gpus;		  /* fewer cannot hold the model, however it is laid out */
	long fewest_gpus;	  /* that have a layout; 0 if none does or the job gives a size */
	struct fits layouts;	  /* nearest or cheapest first */
	struct fits other_counts; /* if there is no layout: one for each nearby count, ascending */
};

/*
 * Up to `max` layouts whose peak fits, on `gpu`, or for NULL on the partition's GPU or else the
 * recipe's. They are for the job's size, or without one for the fewest GPUs. Distance is the
 * product of the factors by which TP, PP, EP, MBS, CP and ETP change, the last two counted twice.
 * Apart from the recipe's own, a layout with a TP group across nodes or any group across racks is
 * offered only if no other exists. The work depends on the model, not on the GPU count.
 */
struct fitting fit_find(struct arena *arena, const struct job *job, const struct gpu *gpu,
			size_t max);

/* The layout as the text of one --set, with its size and with the job's own overrides. */
const char *fit_overrides(struct arena *arena, const struct job *job, const struct fit *fit);

#endif
