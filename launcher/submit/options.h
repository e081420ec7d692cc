/*
 * Tells smoe submit's own options from sbatch's. smoe knows only those of sbatch's options that it
 * refuses, reads or must step over to find the recipe. The rest are left for sbatch to judge.
 */
#ifndef SMOE_SUBMIT_OPTIONS_H
#define SMOE_SUBMIT_OPTIONS_H

#include "core/job/slurm_options.h"
#include "launcher/cli.h"

enum option_use {
	USE_JOB,	/* describes the job, and so belongs in its script */
	USE_SUBMISSION, /* only says how to submit it, as --wait does */
	USE_CONTAINER,	/* is for pyxis, on the srun line */
	USE_SMOE	/* is for smoe itself, which takes it or refuses it */
};

/* A command's `parse`. Refuses the options that would change the job's geometry. */
bool options_parse(struct cli *cli, char **arguments, struct error *error);

enum option_use options_use(const char *name);

/* The last of sbatch's options with this name, or NULL. */
const struct cli_foreign *options_find_foreign(const struct cli *cli, const char *name);

/* The options that sbatch will see beside ours, its SBATCH_ variables included. */
struct slurm_options options_for_sbatch(const struct cli *cli);

/* "--name=value", or "--name". */
const char *options_spelling(struct arena *arena, const char *name, const char *value);

#endif
