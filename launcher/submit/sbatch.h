/* Running sbatch: to learn what it can do, and to submit. */
#ifndef SMOE_SUBMIT_SBATCH_H
#define SMOE_SUBMIT_SBATCH_H

#include "core/base/error.h"
#include "core/base/words.h"

struct sbatch {
	const char *help; /* which lists the plugins' options too; NULL if sbatch did not answer */
	bool lacks_segments;
};

/* Runs sbatch at the first call only. The answer lives as long as that call's arena. */
const struct sbatch *sbatch_ask(struct arena *arena);

/* Whether its help names this long option. */
bool sbatch_has(const struct sbatch *sbatch, const char *name);

/* Whether its help shows this long option as --name=VALUE. */
bool sbatch_wants_value(const struct sbatch *sbatch, const char *name);

/*
 * Gives it the script on standard input, and returns its exit status, or -1 if it cannot be run.
 * If `output` is not NULL, what it prints goes there.
 */
int sbatch_submit(struct arena *arena, const struct words *options, const char *script,
		  const char **output, struct error *error);

#endif
