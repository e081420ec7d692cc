/* A job script as an operand of smoe check or smoe import. */
#ifndef SMOE_LAUNCHER_SCRIPT_JOB_H
#define SMOE_LAUNCHER_SCRIPT_JOB_H

#include "launcher/cli.h"
#include "launcher/rehearse/rehearsal.h"

/* Whether the operands are [RECIPE] SCRIPT [ARGUMENT...]. */
bool script_job_is_named(const struct cli *cli);

/*
 * Rehearses it with the options of its #SBATCH lines, and over those the command's own. With
 * `own_recipe`, a script that cannot be rehearsed is an error even if it names a recipe.
 */
bool script_job_rehearse(const struct cli *cli, bool own_recipe, struct rehearsal *rehearsal,
			 struct error *error);

/* All that sbatch would say: the script's findings, and those of its plan. */
struct findings script_job_findings(const struct rehearsal *rehearsal);

#endif
