/*
 * Asking Slurm's own commands, as the user. Their output stays the same from release to release,
 * where the library's calls do not, and the launcher links none of Slurm. Each has a time limit.
 */
#ifndef SMOE_QUERY_H
#define SMOE_QUERY_H

#include "core/base/process.h"

struct query {
	struct arena *arena;
	const char *directory; /* of Slurm's commands, ending in /; "" to search the PATH */
	const char *const *environment;
};

/* How a command is run: with both streams captured, and no variable that narrows its answer. */
struct process query_process(const struct query *query, const char *const *argv);

/* What a command prints, or NULL if it fails. */
#define QUERY(query, error, ...) query_run(query, (const char *const[]){ __VA_ARGS__, NULL }, error)
const char *query_run(const struct query *query, const char *const *argv, struct error *error);

/* The value of NAME= in a record that scontrol printed. NULL if `record` is, or has no such field.
 */
const char *query_field(struct arena *arena, const char *record, const char *name);

/* The node list of each block of a topology, or for NULL of the default one. None on a failure. */
struct words query_blocks(const struct query *query, const char *topology);

/* The same for the topology that a partition uses. `partition` may be NULL. */
struct words query_partition_blocks(const struct query *query, const char *partition);

#endif
