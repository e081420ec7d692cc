/* From the shared options to the engine's site, recipe and job. */
#ifndef SMOE_LAUNCHER_JOB_H
#define SMOE_LAUNCHER_JOB_H

#include "launcher/import/brought.h"
#include "core/job/verdict.h"
#include "core/step/site_source.h"
#include "launcher/bridge/command.h"
#include "launcher/cli.h"

/* For the help of each command whose recipe is optional. */
#define JOB_WITHOUT_RECIPE \
	"Inside a job, RECIPE defaults to the job's plan, at the job's size; give none to start " \
	"from nothing.\n"

/*
 * --site, else $SMOE_SITE, else the installation's site file if there is one. If either of the last
 * two cannot be used, work that is `under_way` goes on with a warning in `findings`.
 */
bool job_site_source(const struct cli *cli, bool under_way, struct site_source *source,
		     struct findings *findings, struct error *error);

/* The same, where anything inside a job with a plan is under way. Prints the warning. */
const struct site *job_site(const struct cli *cli, struct error *error);

struct catalog job_catalog(const struct cli *cli, const struct site *site);

/* Applies --set and --skip to `recipe`, and reads the size, the partition and who is asking. */
bool job_from_recipe(const struct cli *cli, const struct site *site, struct recipe *recipe,
		     struct job *job, struct error *error);

/* The same for a trainer's flags. Fails on a value that neither they nor --set make readable. */
bool job_from_imported(const struct cli *cli, const struct site *site,
		       const struct imported *imported, struct job *job, struct error *error);

/* The same for a command that has no recipe, and is a job of its own. */
bool job_from_command(const struct cli *cli, const struct site *site,
		      const struct invocation *command, struct job *job, struct error *error);

/* The same for a file that is not a recipe. Says what a model's file has that was left out. */
bool job_from_brought(const struct cli *cli, const struct site *site, const struct brought *brought,
		      struct job *job, struct error *error);

/* Whether the job was loaded from a checkpoint's directory, which is the first operand. */
bool job_names_a_checkpoint(const struct cli *cli, const struct job *job);

/* Whether job_load() takes the plan of the job that this process runs in. */
bool job_is_enclosing(const struct cli *cli);

/* Whether it has any recipe to load: that plan, or one that the first operand names. */
bool job_has_recipe(const struct cli *cli);

/*
 * All of the above for the recipe or configuration that the first operand names. Without one it is
 * the enclosing job, at its size and on its partition. Outside a job, or for the operand `none`,
 * the recipe is empty.
 */
bool job_load(const struct cli *cli, struct job *job, struct error *error);

/* The same, and fills in `place` if the operand names a recipe of Megatron-Bridge's. */
bool job_load_placed(const struct cli *cli, struct job *job, struct bridge_place *place,
		     struct error *error);

/* The same for a named recipe, with a site that has been read already. */
bool job_load_on(const struct cli *cli, const struct site *site, struct job *job,
		 struct error *error);

#endif
