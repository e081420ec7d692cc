/*
 * Rehearsing a job script: running it in a sandbox, and judging each trainer that it starts.
 * docs/rehearsal.md describes it for users, and docs/architecture.md shows its parts.
 */
#ifndef SMOE_REHEARSAL_H
#define SMOE_REHEARSAL_H

#include "launcher/rehearse/script_fixes.h"

struct rehearsal {
	/* The caller sets these. */
	struct arena *arena;
	const struct install *install;
	struct script script;
	struct job job; /* its site, its catalogue and its recipe, which for `script` is blank */
	bool binds;
	bool size_is_open;	     /* sbatch may yet be given one */
	const char *slurm_directory; /* as in query/query.h; NULL if there is no Slurm to ask */
	struct budget budget;

	/* `job` is completed, and these are filled in. */
	struct bridge_tables *bridge_tables;
	struct searches *searches;
	struct file_context files;
	struct verdict verdict; /* on that job, without its script */
	struct outcome outcome;
	struct findings findings;  /* all that the script adds to the verdict's */
	struct lone_start *lone;   /* the first start that is refused, or the first; may be NULL */
	struct fixes fixes;	   /* for that start */
	struct recipe *recipe;	   /* under `script`, the job's, with what the script says */
	struct env env;		   /* what smoe sets for the trainer that is shown */
	const char *why_unchecked; /* NULL if a trainer was reached, and judged */
};

enum rehearsed {
	REHEARSED,
	REHEARSAL_IMPOSSIBLE, /* there is no sandbox, or the script is not a shell's */
	REHEARSAL_BAD_INPUT   /* an override */
};

enum rehearsed rehearsal_run(struct rehearsal *rehearsal, struct error *error);

/* The job's main trainer as a job of its own, under any recipe. NULL if none was reached. */
const struct lone_start *rehearsal_main_start(const struct rehearsal *rehearsal);

/* Adds the one line that gives why_unchecked, if there is such a reason. */
void rehearsal_admit_unchecked(struct rehearsal *rehearsal);

/* If the script only submits another, as a launcher on a login node does, takes that one. */
void rehearsal_follow_submission(struct rehearsal *rehearsal);

/* Whether a script can be rehearsed on this machine. */
bool rehearsal_probe(struct arena *arena, const struct install *install, struct budget *budget,
		     struct error *error);

#endif
