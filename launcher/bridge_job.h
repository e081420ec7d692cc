/* A job that is a run of Megatron-Bridge's: a command, a recipe's name or a saved configuration. */
#ifndef SMOE_BRIDGE_JOB_H
#define SMOE_BRIDGE_JOB_H

#include "launcher/bridge/command.h"
#include "launcher/job.h"

/*
 * Makes a job that job_from_command() made of `command` into the run that Bridge makes of it. The
 * place is for bridge_fixes_spell(). Changes nothing for any other command.
 */
bool bridge_job_from_command(const struct cli *cli, struct invocation *command, struct job *job,
			     struct bridge_place *place, struct error *error);

/*
 * Resolves a command that runs under the job's recipe. A recipe's own faults come first, and their
 * fixes would change the command, so it is left as it is while there are any.
 */
void bridge_job_resolve_beside(const struct cli *cli, const struct job *job,
			       struct invocation *command);

/* The errors that Bridge would meet with the job's plan on top of its recipe `base`. */
struct findings bridge_job_try_plan(const struct cli *cli, const struct job *job, const char *base);

/* Whether the first operand is meant for a recipe of Bridge's, and the subcommand takes one. */
bool bridge_job_is_named(const struct cli *cli, const struct catalog *catalog);

/* The words after -- are the runner's other arguments, or a file of overrides. */
bool bridge_job_from_name(const struct cli *cli, const struct site *site, struct job *job,
			  struct bridge_place *place, struct error *error);

bool bridge_job_from_saved(const struct cli *cli, const struct site *site,
			   const struct brought *brought, struct job *job, struct error *error);

#endif
