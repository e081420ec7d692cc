/*
 * Slurm's options, both ways: what the user's ask for, and which to fill in. sbatch with the plugin
 * and `smoe submit` both go through here, so a job gets the same allocation from either.
 */
#ifndef SMOE_SLURM_OPTIONS_H
#define SMOE_SLURM_OPTIONS_H

#include "core/job/verdict.h"

struct slurm_options {
	struct arena *arena;
	/* A long option's value: NULL if it is unset, and "" or any text for a switch. */
	const char *(*get)(const struct slurm_options *options, const char *name);
	const void *source; /* for `get` */
};

struct request slurm_options_request(const struct slurm_options *options);

bool slurm_options_name_gpus(const struct slurm_options *options);

/*
 * The options that the verdict calls for and the user left unset; "" is a switch. Warns where the
 * user's own leave the ranks without cores, or hide their peers' GPUs.
 */
struct variables slurm_options_missing(const struct slurm_options *options,
				       struct verdict *verdict);

/* Warns if each rank is to see only its own GPU. */
void slurm_options_check_gpu_binding(const struct slurm_options *options, long gpus_per_node,
				     struct findings *findings);

/* Warns, where that matters, that this Slurm has no `lack` and so keeps no segment. */
void slurm_options_lack_segments(const char *lack, struct verdict *verdict);

#endif
