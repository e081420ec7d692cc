/* What sbatch, salloc and srun have in common. All of it runs as the user. */
#ifndef SMOE_CLIENT_H
#define SMOE_CLIENT_H

#include "core/plan/verdict.h"
#include "core/recipe/frozen.h"
#include "spank/plugin.h"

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

/* Who is asking, as far as the client can tell. */
struct identity client_identity(struct arena *arena, const struct site *site);

/* These refuse bad input. `enclosing` is the plan of the job that we run in, or NULL. */
const struct site *client_site(struct plugin *plugin);
struct frozen client_plan(struct plugin *plugin, const struct site *site, const char *enclosing);

/* Puts the plan where the controller, the job and its tasks will find it. */
void client_freeze(spank_t spank, struct arena *arena, struct frozen *frozen);

/* submit.c: checks a new allocation, fills in what is unset, and freezes `frozen` into it. */
struct verdict submit_job(spank_t spank, struct plugin *plugin, const struct site *site,
			  struct frozen *frozen);
_Noreturn void submit_refuse_heterogeneous(void);

/* geometry.c: Slurm's options as a request, and the other way round. */
struct request geometry_read(struct arena *arena);
bool geometry_names_gpus(struct arena *arena);

/* Warns if each rank is to see only its own GPU. */
void geometry_check_gpu_binding(const struct request *request, long gpus_per_node,
				struct findings *findings);

/* The options that the verdict calls for and the user left unset; "" is a switch. */
struct variables geometry_missing(struct arena *arena, const struct request *request,
				  const struct verdict *verdict);

#endif
