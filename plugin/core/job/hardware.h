/* The nodes that a recipe's job is judged on, as far as they can be known. */
#ifndef SMOE_HARDWARE_H
#define SMOE_HARDWARE_H

#include "core/job/request.h"

struct hardware {
	const struct partition *partition; /* narrowed to one type of node */
	const struct node_type
		*to_ask_for; /* NULL unless the request leaves Slurm other kinds too */
};

/* Narrows a partition of unlike nodes to those with the recipe's GPU, or reports that it has none.
 */
struct hardware hardware_for_recipe(const struct partition *partition,
				    const struct request *request, const struct recipe *recipe,
				    struct findings *findings);

/* The partition's settings without its GPUs and node types, for a job that may run elsewhere. */
struct hardware hardware_unknown(struct arena *arena, const struct partition *partition);

#endif
