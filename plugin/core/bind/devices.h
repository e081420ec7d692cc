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
};

struct devices {
	struct numbers
		gpus; /* for each task that shares the node, its GPU's index; -1 if unknown */
	size_t own;   /* which of those tasks this is */
};

/* Whether each task was given one GPU of its own, which is then its CUDA device 0. */
bool devices_are_per_task(const struct device_view *view);

struct devices devices_choose(struct arena *arena, const struct machine *machine,
			      const struct device_view *view);

#endif
