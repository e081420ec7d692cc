/* The script that sbatch is about to submit, which Slurm shows to no plugin. */
#ifndef SMOE_SPANK_JOB_SCRIPT_H
#define SMOE_SPANK_JOB_SCRIPT_H

#include "spank/plugin.h"

struct job_script {
	const char *name;
	const char *text; /* NULL if it cannot be had again */
	struct words arguments;
};

/* After sbatch has parsed its options. */
struct job_script job_script_find(struct plugin *plugin);

/* Hashes of its text and of its path, by either of which a job knows its own script again. */
struct words job_script_marks(struct arena *arena, const struct job_script *script);

#endif
