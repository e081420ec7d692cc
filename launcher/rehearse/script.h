/* A job script, and what can be told from its text: its shell and its #SBATCH lines. */
#ifndef SMOE_REHEARSE_SCRIPT_H
#define SMOE_REHEARSE_SCRIPT_H

#include "core/base/variables.h"
#include "core/rules/rule.h"
#include "launcher/files/file_context.h"

struct script {
	const char *name; /* for messages */
	const char *text;
	const char *path; /* its $0; NULL if Slurm runs a copy of it */
	struct words arguments;
	struct variables options; /* sbatch's, under their long names */
	const char *directory;
	struct words environment; /* NAME=VALUE, as sbatch passes it on */
	bool in_job; /* it is one step of a running job, so Slurm's variables there are real */

	/* For a script that another script submits. */
	const struct script *marked; /* what that one submits in TAKE_MARKED */
	const char *doubt;	     /* why it may submit something else; NULL if it cannot */
	struct prior_work prior;     /* what that one has done by then */
};

/* Whether the file starts with #!, or is named as scripts are. */
bool script_recognised(struct arena *arena, const char *path);

/* Reads it as sbatch would here and now. Fails on what sbatch refuses. */
bool script_load(struct arena *arena, const char *path, struct script *script, struct error *error);

/* The options of the #SBATCH lines that Slurm reads. */
struct variables script_directives(struct arena *arena, const char *text);

/* Warns of those that it does not. */
void script_check_directives(const struct script *script, struct findings *findings);

/* Its environment as an array that ends with NULL. */
const char *const *script_environ(struct arena *arena, const struct script *script);

#endif
