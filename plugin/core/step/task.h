/* The variables that one task gets. */
#ifndef SMOE_TASK_H
#define SMOE_TASK_H

#include "core/env/ledger.h"
#include "core/step/step.h"

struct task {
	enum step_kind kind;
	long rank;
	long ranks;
	long local_rank; /* the CUDA device that the task should use */
	long nodes;
	const char *node_list; /* the step's */
	unsigned long job_id;
	unsigned long step_id;
	const char *cpus; /* NULL unless the task was bound */
};

/* The tuned environment and the SMOE_ variables, which every task gets. */
struct variables task_plan_variables(struct arena *arena, const struct plan *plan,
				     const struct env *env);

/* Adds the rank variables for this kind of task. The user's master address and port stand. */
void task_add_rank_variables(struct arena *arena, const struct task *task,
			     const struct ledger *ledger, struct variables *variables);

/* Differs between any steps that are near each other in job and step number. */
long task_master_port(unsigned long job_id, unsigned long step_id);

/* The lines that open a job's standard error. `racks` may be NULL. */
struct words task_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			 const struct env *env, const struct racks *racks);

#endif
