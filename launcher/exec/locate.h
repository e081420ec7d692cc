/* Asking Slurm's commands where a step's tasks are. The plugin asks Slurm's library instead. */
#ifndef SMOE_EXEC_LOCATE_H
#define SMOE_EXEC_LOCATE_H

#include "query/query.h"

/* A node's NodeAddr; NULL on a failure. */
const char *query_node_address(const struct query *query, const char *node, struct error *error);

/* A step's nodes, and for each of its `tasks` an index into them; NULL on a failure. */
const long *query_step_layout(const struct query *query, const char *step, long tasks,
			      struct words *nodes, struct error *error);

#endif
