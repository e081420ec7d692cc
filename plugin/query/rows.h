/*
 * Reading a long listing from squeue or sacct. Neither escapes users' text, which may hold any
 * separator and new lines, so each value is made to end in a random mark instead.
 */
#ifndef SMOE_QUERY_ROWS_H
#define SMOE_QUERY_ROWS_H

#include "query/query.h"

struct rows {
	const char *mark; /* for the command to print after every value */
	const char *command;
	char *rest;
};

struct rows rows_prepare(struct arena *arena);

/* Runs the command without a time limit. Its messages go to standard error, and not into a row. */
#define ROWS_QUERY(query, rows, error, ...) \
	rows_query(query, rows, (const char *const[]){ __VA_ARGS__, NULL }, error)
bool rows_query(const struct query *query, struct rows *rows, const char *const *argv,
		struct error *error);

/* Fills in `count` values, with NULL for those that Slurm shows as unset. False after the last. */
bool rows_next(struct rows *rows, const char **values, size_t count);

/* Fails if rows_next() stopped at something that is not a row. */
bool rows_ended(const struct rows *rows, struct error *error);

#endif
