/* A checked job on its way to sbatch. */
#ifndef SMOE_SUBMISSION_H
#define SMOE_SUBMISSION_H

#include "core/job/verdict.h"
#include "core/recipe/frozen.h"
#include "launcher/cli.h"

struct submission {
	const struct cli *cli;
	const struct job *job;
	const struct verdict *verdict;
	enum bind_mode bind;
	bool torchrun;
	bool has_segments;
	const char *frozen; /* the plan for the script to carry; NULL if the plugin freezes it */
	struct variables resources; /* the options that smoe fills in */
	struct words command;
};

struct directives {
	struct words lines;	   /* what follows #SBATCH on each */
	struct words command_line; /* for sbatch itself */
	struct words left_out;	   /* its options that no #SBATCH line can hold */
};

/* directives.c */
struct directives submission_directives(const struct submission *submission);

/* script.c */
bool submission_has_container(const struct submission *submission);

/* Whether the ranks can be bound, which inside a container takes the plugin. */
bool submission_can_bind(const struct submission *submission);

const char *submission_script(const struct submission *submission,
			      const struct directives *directives);

/* `path` from the root, so that a script works from any directory. */
const char *submission_path(struct arena *arena, const char *path);

#endif
