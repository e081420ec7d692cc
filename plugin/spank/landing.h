/* Asking Slurm where things are. Both run as the user. */
#ifndef SMOE_LANDING_H
#define SMOE_LANDING_H

#include <stdint.h>

#include "core/plan/plan.h"
#include "core/site/site.h"

/* The site's nvlink_domains, else for an NVL72 GPU Slurm's blocks; empty if there are neither. */
struct words landing_domains(struct arena *arena, const struct plan *plan,
			     const struct partition *partition, const char *address_pattern);

/* A step's nodes, and for each of its `tasks` an index into them. NULL if Slurm does not say. */
const long *landing_of_step(struct arena *arena, uint32_t job_id, uint32_t step_id, long tasks,
			    struct words *nodes);

#endif
