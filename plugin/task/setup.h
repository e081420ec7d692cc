/*
 * Setting up one task: its plan, its binding and its variables. The plugin on a node and `smoe
 * exec` each describe the task and apply the result, so that a task gets the same from either.
 */
#ifndef SMOE_TASK_SETUP_H
#define SMOE_TASK_SETUP_H

#include "core/step/step_config.h"
#include "core/step/task.h"
#include "topology/binder.h"

/* What `smoe exec` finds when it sets up the ranks that a launcher forks. */
#define SITE_VARIABLE "SMOE_SITE"
#define USER_BOUND_VARIABLE "SMOE_USER_BOUND"

/* Tells `smoe exec` that this task's settings came from the job's copy, and the user knows. */
#define SITE_UNUSABLE_VARIABLE "SMOE_SITE_UNUSABLE"

enum task_parent {
	PARENT_SLURM,
	PARENT_LAUNCHER, /* torchrun, which has set the rank variables */
	PARENT_OTHER	 /* the batch script, or a shell outside any step */
};

struct task_context {
	const struct frozen *frozen;
	const struct site *site;
	bool site_unusable; /* `site` stands in for the file */
	const char *partition;
	struct step_config config;
	struct task task; /* its kind, master and cpus are filled in from the rest */
	enum task_parent parent;
	const struct binder *binder;
	const char *topology_file; /* may be NULL */

	/* The two differ where a container plugin has put an image's variables over the user's. */
	const char *const *user_environment;
	const char *const *environment;
	const char *whole_step_gpus; /* as in struct device_view */
};

struct task_setup {
	struct plan plan;
	struct env env;
	struct bound bound;
	struct variables changes; /* a NULL value means unset */
	struct findings findings;
};

/* Whether the task is on a spare node, and should end at once with status 0. */
bool task_is_idle(const struct task_context *context);

/* A launcher does, and so may a trainer that is alone on its node. Such a task keeps every core. */
bool task_may_fork_ranks(const struct task_context *context);

/* Binds the calling thread. The caller applies the changes to the task's environment. */
struct task_setup task_set_up(struct arena *arena, const struct task_context *context);

#endif
