/* What Slurm still knows of one job, and the names of its output files. */
#ifndef SMOE_WHY_SLURM_JOB_H
#define SMOE_WHY_SLURM_JOB_H

#include "core/base/words.h"

/* Any of these may be NULL. */
struct slurm_job {
	const char *id;	    /* Slurm's own number, also for a task of an array */
	const char *listed; /* such as 12_3 for a task of an array */
	const char *step;
	const char *name;
	const char *user;
	const char *state;
	const char *end;
	const char *directory;
	const char *output; /* these two are patterns, as --output takes them */
	const char *errors;
};

/* From the controller, or once that has forgotten the job, from accounting. */
struct slurm_job slurm_job_find(struct arena *arena, const char *id);

/* The regular files that such a pattern stands for. `pattern` may be NULL. */
struct words slurm_job_files(struct arena *arena, const struct slurm_job *job, const char *pattern);

/* For want of a pattern: the logs near its directory, or this one, that have its id in their name.
 */
struct words slurm_job_likely_files(struct arena *arena, const struct slurm_job *job);

#endif
