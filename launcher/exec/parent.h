/* Who started this `smoe exec`, and as which task of what step, going by its variables. */
#ifndef SMOE_PARENT_H
#define SMOE_PARENT_H

#include "task/setup.h"

struct parent {
	enum task_parent kind;
	struct task task;
	bool set_up; /* the plugin or an earlier `smoe exec` has set up the Slurm task already */
};

/* Also gives `step` its size. `gpus_per_node` is from the command's options, or 0. */
struct parent parent_find(struct arena *arena, const struct saved_env *saved, long gpus_per_node,
			  struct step *step);

/* Sets which of the two bindings are left to smoe. */
void parent_read_bindings(const struct parent *parent, struct step_config *config);

#endif
