/* What sbatch, salloc and srun have in common. All of it runs as the user. */
#ifndef SMOE_CLIENT_H
#define SMOE_CLIENT_H

#include "core/job/slurm_options.h"
#include "core/recipe/frozen.h"
#include "core/step/step_config.h"
#include "spank/command_line.h"
#include "spank/open_site.h"
#include "spank/options.h"
#include "spank/rehearse.h"

/* Prints the message as one of Slurm's errors, and exits with 1. */
_Noreturn void client_refuse(const char *format, ...) PRINTF_LIKE(1, 2);

/* On standard error, which leaves standard output to Slurm. --quiet silences notes. */
void client_say(struct arena *arena, enum severity severity, const char *message);
void client_report(const struct findings *findings);
void client_warn_of_nested_job(struct arena *arena);

/* Sets or, for a NULL value, unsets each in this process. */
void client_change_environment(const struct variables *changes);

/* Takes back every variable that smoe set in this process's environment. */
void client_restore_environment(struct arena *arena);

/* The environment that --export lets through to the tasks. */
const char *const *client_exported_environment(struct arena *arena);

/* This client's options, from the command line, the environment and #SBATCH lines. */
struct slurm_options client_options(struct arena *arena);

/* Who is asking, as far as the client can tell. */
struct identity client_identity(struct arena *arena, const struct site *site);

/*
 * If the site file cannot be used, work that is `under_way` goes on with a warning, and anything
 * else is refused.
 */
const struct site_source *client_site(struct plugin *plugin, bool under_way);

/* Refuses bad input. `enclosing` is the plan of the job that we run in, or NULL. */
struct frozen client_frozen(struct plugin *plugin, const struct site *site, const char *enclosing);

/* Puts the plan where the controller, the job and its tasks will find it. */
void client_freeze(spank_t spank, struct arena *arena, struct frozen *frozen);

/* Puts a copy of the site's settings beside the plan, for a job on these partitions. */
void client_carry_site(spank_t spank, struct plugin *plugin, const struct site_source *source,
		       const char *partitions);

/* submit.c: checks a new allocation, fills in what is unset, and freezes `frozen` into it. */
struct verdict submit_job(spank_t spank, struct plugin *plugin, const struct site *site,
			  struct frozen *frozen, const struct script_report *script);
_Noreturn void submit_refuse_heterogeneous(void);

/* What the options ask for. By default a successor is as large as the job it inherits from. */
struct request submit_request(const struct slurm_options *options, const struct frozen *frozen);

/* allocator.c: sbatch and salloc. */
void allocator_init_in_job(struct plugin *plugin);
void allocator_post_opt(spank_t spank, struct plugin *plugin);

/* srun.c */
void srun_init_in_job(struct plugin *plugin);
void srun_post_opt(spank_t spank, struct plugin *plugin);
void srun_before_launch(spank_t spank, struct plugin *plugin);

#endif
