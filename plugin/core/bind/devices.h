/* Which of a node's GPUs a task is going to use. */
#ifndef SMOE_DEVICES_H
#define SMOE_DEVICES_H

#include "core/base/number.h"
#include "core/bind/machine.h"

/* What a task can see. Any pointer may be NULL. */
struct device_view {
	const char *visible;   /* CUDA_VISIBLE_DEVICES */
	const char *step_gpus; /* SLURM_STEP_GPUS */
	const bool *permitted; /* for each GPU, whether the task may open its device file */
	long local_rank;
	long local_ranks;

	/* These tell of the other tasks' GPUs, where Slurm shows each task only some. */
	const char *whole_step_gpus; /* SLURM_STEP_GPUS before that */
	const char *cpu_masks;	     /* SLURM_CPU_BIND_LIST, by which --gpu-bind=closest chose */
	const char *gpu_bind;	     /* --gpu-bind or --tres-bind */
	const struct idset *cpus;    /* that the step may use */
};

struct devices {
	struct numbers gpus; /* for each task on the node, its GPU's index; -1 if unknown */
	size_t own;	     /* which of those tasks this is */
	long cuda_device;    /* its GPU among those that it sees: its LOCAL_RANK */
};

struct devices devices_choose(struct arena *arena, const struct machine *machine,
			      const struct device_view *view);

#endif
