/* Finds a job's logs and its state, by asking Slurm, and reads them. */
#ifndef SMOE_WHY_JOB_LOGS_H
#define SMOE_WHY_JOB_LOGS_H

#include "launcher/why/diagnosis.h"

struct job_logs {
	const char *name; /* "job 12", or the first path */
	struct run_log *log;
	struct circumstance known;
};

/*
 * `operands` are a job's id or paths, all of one job; "-" is standard input. The files that a
 * trainer's srun wrote by its own --output are read too.
 */
bool job_logs_read(struct arena *arena, const struct words *operands, struct job_logs *logs,
		   struct error *error);

#endif
