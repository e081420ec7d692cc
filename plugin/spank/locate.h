/* Asking Slurm where things are. All of it runs as the user. */
#ifndef SMOE_LOCATE_H
#define SMOE_LOCATE_H

#include <stdint.h>

#include "core/plan/plan.h"
#include "core/site/site.h"

/* The site's nvlink_domains, else for an NVL72 GPU Slurm's blocks; empty if there are neither. */
struct words locate_domains(struct arena *arena, const struct plan *plan, const struct site *site,
			    const char *partition);

/* A step's nodes, and for each of its `tasks` an index into them. NULL if Slurm does not say. */
const long *locate_tasks_of_step(struct arena *arena, uint32_t job_id, uint32_t step_id, long tasks,
				 struct words *nodes);

/* A node's NodeAddr, or if Slurm does not say, its name. */
const char *locate_address(struct arena *arena, const char *node);

#endif
