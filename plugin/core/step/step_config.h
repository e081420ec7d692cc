/* What was decided about a step, as each of its tasks needs it. */
#ifndef SMOE_STEP_CONFIG_H
#define SMOE_STEP_CONFIG_H

#include "core/step/step.h"

/*
 * Carries it from srun to the nodes, as words with commas between. Only names that start
 * with SLURM_ survive every --export mode. Reading it only looks words up, which is safe as root.
 */
#define STEP_CONFIG_VARIABLE "SLURM_SMOE_STEP"
#define STEP_CONFIG_OFF "off"
#define STEP_CONFIG_REFUSED "refused"

/* A zeroed one is a batch script's. */
struct step_config {
	bool off; /* --moe-recipe=none */
	bool refused;
	enum step_kind kind;
	bool cpus; /* false where the user's own binding stands */
	bool memory;
	bool verbose;
	bool site_warned; /* srun has said that the site file cannot be used */
	bool trains;	  /* the command may start a trainer */
	long world;	  /* the ranks of the step's layout; 0 if unknown */
	long gpus_per_node;
	long active_nodes;  /* if not 0, the tasks on the step's other nodes are spares and end */
	const char *master; /* the address of the node that runs task 0; may be NULL */
};

/* Leaves the binding and the master to the caller. */
struct step_config step_config_for(const struct step *step, const struct step_verdict *verdict);

const char *step_config_write(struct arena *arena, const struct step_config *config);

/* `text` may be NULL. Words that it does not know are passed over. */
struct step_config step_config_read(struct arena *arena, const char *text);

#endif
