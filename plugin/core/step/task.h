/* The variables that one task gets. */
#ifndef SMOE_TASK_H
#define SMOE_TASK_H

#include "core/env/saved_env.h"
#include "core/step/step.h"

struct task {
	enum step_kind kind;
	long rank;
	long ranks;
	long local_rank; /* the CUDA device that the task should use */
	long local_ranks;
	long nodes;
	const char *master;    /* may be NULL, and then the first of the nodes stands in */
	const char *node_list; /* the step's */
	unsigned long job_id;
	unsigned long step_id;
	const char *cpus; /* NULL unless the task was bound */
};

/* The whole job's nodes and GPUs per node, as a process with this environment finds them. */
struct request task_job_request(const struct frozen *frozen, const char *const *environment);

/* The tuned environment, and the SMOE_ variables that describe the plan. */
struct variables task_plan_variables(struct arena *arena, const struct plan *plan,
				     const struct env *env);

/* What goes before each rank variable's name: nothing, or SMOE_ under rank_variables=no. */
const char *task_rank_prefix(const struct recipe *recipe);
const char *task_rank_name(struct arena *arena, const struct recipe *recipe, const char *name);

/* Adds the rank variables for this kind of task, but for those that the job has a say in. */
void task_add_rank_variables(struct arena *arena, const struct recipe *recipe,
			     const struct task *task, const struct saved_env *saved,
			     struct variables *variables);

/* Differs between any steps that are near each other in job and step number. */
long task_master_port(unsigned long job_id, unsigned long step_id);

/* The same, as shell arithmetic for a task to evaluate. */
const char *task_master_port_code(struct arena *arena);

/*
 * Apptainer lets an image's variables beat the job's, and --cleanenv drops them. Each also goes
 * under the name that beats both, unless the user has set that and the site has not locked it.
 */
void task_add_apptainer_variables(struct arena *arena, const struct env *env,
				  const struct saved_env *saved, struct variables *variables);

#endif
