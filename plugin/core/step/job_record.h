/*
 * The lines that open a job's standard error and each trainer's step, and say what makes the run
 * repeatable. launcher/why/record.c reads them back, also from the logs of earlier releases.
 */
#ifndef SMOE_JOB_RECORD_H
#define SMOE_JOB_RECORD_H

#include "core/step/step.h"

/* What introduces each part of a step's record. */
#define RECORD_LAUNCHER ", under a launcher"
#define RECORD_GPU "; GPU "
#define RECORD_RELEASE "; Megatron "
#define RECORD_IMAGE "; image "
#define RECORD_OUTPUT "; output "
#define RECORD_SET "variables from smoe: "
#define RECORD_OWN "variables of the job's own: "

/* `racks` may be NULL. */
struct words job_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			const struct env *env, const struct racks *racks);

struct step_record {
	unsigned long job_id;
	unsigned long step_id;
	const struct step *step;
	const struct step_verdict *verdict;
	struct words nodes;
	const long *node_of_task; /* NULL if Slurm does not say */
	const char *image;	  /* may be NULL */
	struct words outputs;	  /* the patterns of srun's own --output and --error */
};

/* This reads NCCL's files, as env_to_set() does, so it must run as the user. */
struct words step_record_lines(struct arena *arena, const struct step_record *record);

#endif
