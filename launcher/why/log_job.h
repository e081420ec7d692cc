/* The job that a log describes, for the engine: from the trainer's settings, or smoe's record. */
#ifndef SMOE_WHY_LOG_JOB_H
#define SMOE_WHY_LOG_JOB_H

#include "core/job/fixes.h"
#include "launcher/cli.h"
#include "launcher/why/run_log.h"

struct log_job {
	struct job job; /* its recipe is empty if the log does not tell */
	struct verdict verdict;
	bool is_whole;	       /* enough is known for the rules and an estimate */
	bool follows_recipe;   /* a named one, so that --moe-set changes it */
	const char *published; /* TFLOP/s for each GPU, if these are the published settings */
};

struct log_job log_job_read(const struct cli *cli, const struct run_log *log);

/* Whether the rank's place in the layout is known. */
bool log_job_places(const struct log_job *job, long rank);

/* For the rank's pipeline stage, or the heaviest. 0 if there is none. */
double log_job_estimate(const struct log_job *job, long rank);

/*
 * Changes that pass and take less memory than the job that ran out of it, on GPUs of `capacity`
 * bytes, or 0 if that is unknown.
 */
struct fixes log_job_cures(struct arena *arena, const struct log_job *job, double capacity);

/* As the user would give it: an option of sbatch, or the trainer's flags. */
const char *log_job_fix_text(struct arena *arena, const struct log_job *job, const struct fix *fix);

#endif
