/* From the shared options to the engine's site, recipe and job. */
#ifndef SMOE_LAUNCHER_JOB_H
#define SMOE_LAUNCHER_JOB_H

#include "core/megatron/config.h"
#include "core/plan/verdict.h"
#include "launcher/cli.h"

/* Names the site file for commands that run inside a job; --site beats it. */
#define SITE_VARIABLE "SMOE_SITE"

/* --site, else $SMOE_SITE, else the installation's site file if there is one. */
const struct site *job_site(const struct cli *cli, struct error *error);

struct catalog job_catalog(const struct cli *cli, const struct site *site);

/* Applies --set and --skip to `recipe`, and reads the size, the partition and who is asking. */
bool job_from_recipe(const struct cli *cli, const struct site *site, struct recipe *recipe,
		     struct job *job, struct error *error);

/* The same for a trainer's flags. Fails on a value that neither they nor --set make readable. */
bool job_from_imported(const struct cli *cli, const struct site *site,
		       const struct imported *imported, struct job *job, struct error *error);

/* The same for the first run of a Megatron-LM test configuration. */
bool job_from_config(const struct cli *cli, const struct site *site, const struct source *source,
		     struct job *job, struct error *error);

/*
 * All of the above for the recipe or configuration that the first operand names, or for an empty
 * recipe without it.
 */
bool job_load(const struct cli *cli, struct job *job, struct error *error);

#endif
