/*
 * The controller's word in a job's AdminComment, which only an admin can change. Besides being
 * the record, it holds what Slurm's Lua interface cannot tell about a queued job.
 */
#ifndef SMOE_STAMP_H
#define SMOE_STAMP_H

#include "core/recipe/frozen.h"

struct stamp {
	bool found;	  /* set by stamp_read() */
	bool whole_nodes; /* the job may have every GPU of its nodes */
	long most_nodes;  /* for a job without a node limit of its own; else 0 */
};

/* "smoe:recipe=NAME;...", as one word; NULL with nothing to say. `frozen` may be NULL. */
const char *stamp_write(struct arena *arena, const struct frozen *frozen, struct stamp stamp);

/* From a whole comment, which may be NULL. */
struct stamp stamp_read(struct arena *arena, const char *comment);

#endif
