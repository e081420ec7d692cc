/*
 * The entry that smoe adds to a job's AdminComment, which only an admin can change. It records what
 * was admitted, and holds what Slurm's Lua interface cannot tell about a queued job. A user's
 * update cannot rewrite it, so it describes the job as it was submitted.
 */
#ifndef SMOE_ADMIN_COMMENT_H
#define SMOE_ADMIN_COMMENT_H

#include "core/recipe/frozen.h"

/* 0, false or NULL where there is nothing to say. */
struct admin_comment {
	bool whole_nodes;    /* the job may have every GPU of its nodes */
	long node_bound;     /* the nodes that it has a use for, if the user gave no count */
	long expected_nodes; /* and those that it would get, if it was left unbounded */
	bool listed;	     /* it has a node list, and no node count */
	bool bounded;	     /* smoe set its max_nodes, and --use-min-nodes */
	long tasks;	     /* these four for a job with GPUs per task */
	long tasks_per_node;
	long cpus_per_task;
	long gpus_per_task;
	long implied_gpus;     /* by --ntasks-per-gpu */
	const char *reference; /* that the log's warning has too */

	/* Set by admin_comment_read(). */
	bool found;
	bool own_recipe;    /* the plan was admitted as the user's own */
	const char *digest; /* of the plan that was admitted */
};

/* "smoe:recipe=NAME;...", as one word; NULL with nothing to say. `frozen` may be NULL. */
const char *admin_comment_write(struct arena *arena, const struct frozen *frozen,
				struct admin_comment comment);

/* From a whole comment, which may be NULL. */
struct admin_comment admin_comment_read(struct arena *arena, const char *whole);

#endif
