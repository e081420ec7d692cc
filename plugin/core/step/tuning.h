/* The recipe that one step's tasks get, worked out from the step's own command. */
#ifndef SMOE_TUNING_H
#define SMOE_TUNING_H

#include "core/command/sight.h"

struct tuning {
	struct recipe *recipe;
	bool known;	 /* the command shows all its trainers' flags */
	struct plan own; /* if so, the first trainer's */
};

/*
 * `job` is the job's plan at the step's size. A named recipe changes only in the variables that the
 * command needs otherwise. Under --moe-recipe=script, a trainer gets a recipe of its own flags.
 */
struct tuning tuning_for(struct arena *arena, const struct sight *sight, const struct plan *job,
			 const char *const *environment);

/* Adds those of `names` that smoe might set to the recipe's left_alone. */
void tuning_leave_alone(struct arena *arena, struct recipe *recipe, const struct words *names);

/* At submit: leaves alone what a job's script has a say in, and what would break it. */
void tuning_respect_script(struct arena *arena, struct recipe *recipe, const struct sight *script);

/*
 * For a step that nobody gave a task count: whether its trainer can only work with a task for each
 * of the step's `gpus`, since it forks no ranks and the job does not number them itself.
 */
bool tuning_needs_task_per_gpu(const struct sight *sight, const struct words *left_alone,
			       const char *const *environment, long gpus);

#endif
