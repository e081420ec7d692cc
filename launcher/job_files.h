/* The files of a job that has no script: those of its command, or of its recipe's flags. */
#ifndef SMOE_LAUNCHER_JOB_FILES_H
#define SMOE_LAUNCHER_JOB_FILES_H

#include "launcher/files/files.h"
#include "launcher/job.h"

/* For a command that may be run anywhere, so that a missing path is only a note. */
struct file_context job_files_here(const struct cli *cli);

/*
 * Also gives the job its ties, so that fixes keep to the layouts that can load its checkpoint. Add
 * the findings to a verdict only after its fixes are found: no fix settles them.
 */
struct findings job_files_judge(const struct cli *cli, struct job *job, struct file_context context,
				enum files_scope scope);

#endif
