/*
 * The plan that travels inside a job: one line of text, always untrusted. It holds the resolved
 * recipe and the job's size, and no site values or paths. docs/architecture.md has the format.
 */
#ifndef SMOE_FROZEN_H
#define SMOE_FROZEN_H

#include "core/bind/mode.h"
#include "core/recipe/recipe.h"

/* Its name for spank_job_control_setenv() and at the controller, and in a job's environment. */
#define FROZEN_NAME "SMOE_PLAN"
#define FROZEN_VARIABLE "SLURM_SPANK_" FROZEN_NAME

struct frozen {
	struct recipe *recipe;
	enum bind_mode bind;
	long nodes; /* as submitted, spares included; 0 if the client could not tell */
	long gpus_per_node;
	long filled_tasks;    /* the task count, if smoe chose it rather than the user */
	const char *rehearse; /* the value of --moe-rehearse; NULL if it was not given */
	const char *digest;   /* set by both functions below */
};

/* NULL past LIMIT_FROZEN_BYTES. */
const char *frozen_write(struct arena *arena, struct frozen *frozen, struct error *error);

/* Whether frozen_write() would take the recipe, in a job of this size. */
bool frozen_fits(struct arena *arena, const struct recipe *recipe, long nodes, long gpus_per_node,
		 struct error *error);

/* Opens no file. Refuses text that was cut or edited, though anyone can write a valid plan. */
bool frozen_read(struct arena *arena, const char *text, struct frozen *frozen, struct error *error);

#endif
