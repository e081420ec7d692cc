/*
 * Checks the files that a job names: its image, data, tokenizer and checkpoint, and Slurm's time
 * limit beside the trainer's. It only reads, as the user, and waits a bounded time for an answer.
 * docs/resuming.md describes it for users.
 */
#ifndef SMOE_FILES_H
#define SMOE_FILES_H

#include "core/job/ties.h"
#include "core/run/run.h"
#include "launcher/files/file_context.h"

#define FILES_TIMEOUT_SECONDS 10

enum files_scope {
	FILES_ALL,
	FILES_CHECKPOINT /* files change in the queue, and this one may then be resumed wrongly */
};

/* Returns what a checkpoint demands of the run's layout; NULL if that is not known. */
const struct ties *files_judge(const struct run *run, const struct file_context *context,
			       enum files_scope scope, struct findings *findings);

/* The directories of the job's own logs. */
void files_judge_logs(const struct file_context *context, struct findings *findings);

#endif
