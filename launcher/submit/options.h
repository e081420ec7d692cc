/* Telling smoe submit's own options from sbatch's, read as sbatch itself would read them. */
#ifndef SMOE_SUBMIT_OPTIONS_H
#define SMOE_SUBMIT_OPTIONS_H

#include "launcher/cli.h"

enum option_use {
	USE_JOB,	/* describes the job, and so belongs in its script */
	USE_SUBMISSION, /* only says how to submit it, as --wait does */
	USE_CONTAINER,	/* is for pyxis, on the srun line */
	USE_UNKNOWN	/* of some other plugin, or of a newer Slurm */
};

/* A command's `sift`. Refuses the options that would change the job's geometry. */
bool options_sift(struct cli *cli, struct words *arguments, struct error *error);

enum option_use options_use(const char *name);

/* The last of sbatch's options with one of these comma-separated names, or NULL. */
const struct cli_foreign *options_given(const struct cli *cli, const char *names);

/* "--name=value", or "--name". */
const char *options_spelling(struct arena *arena, const char *name, const char *value);

/* "; did you mean X?" or "". */
const char *options_suggest(const struct cli *cli, const char *name);

#endif
