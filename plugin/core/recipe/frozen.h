/*
 * The plan that travels inside a job: one line of text, always untrusted. It holds the resolved
 * recipe and the job's size, and no site values or paths. docs/architecture.md has the format.
 */
#ifndef SMOE_FROZEN_H
#define SMOE_FROZEN_H

#include "core/recipe/recipe.h"

/* Its name for spank_job_control_setenv() and at the controller, and in a job's environment. */
#define FROZEN_NAME "SMOE_PLAN"
#define FROZEN_VARIABLE "SLURM_SPANK_" FROZEN_NAME

enum bind_mode {
	BIND_CORES,
	BIND_NUMA,
	BIND_NONE,
	BIND_MODE_COUNT
};

extern const char *const bind_mode_names[BIND_MODE_COUNT];

bool bind_mode_parse(const char *text, enum bind_mode *mode, struct error *error);

struct frozen {
	struct recipe *recipe;
	enum bind_mode bind;
	long nodes; /* as submitted, spares included; 0 if the client could not tell */
	long gpus_per_node;
	long filled_tasks;  /* the task count, if smoe chose it rather than the user */
	const char *digest; /* set by both functions below */
};

/* NULL past LIMIT_FROZEN_BYTES. */
const char *frozen_write(struct arena *arena, struct frozen *frozen, struct error *error);

/* Opens no file. Refuses text that was cut or edited, though anyone can write a valid plan. */
bool frozen_read(struct arena *arena, const char *text, struct frozen *frozen, struct error *error);

#endif
