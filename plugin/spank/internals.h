/*
 * The only use of Slurm's unsupported interfaces. SPANK has no view of what the user asked for, so
 * we call the functions that cli_filter plugins use, on the clients' exported option table. They
 * are the same in 22.05, 24.11 and 26.05, and are looked up by name so that a release without
 * them still loads the plugin.
 */
#ifndef SMOE_INTERNALS_H
#define SMOE_INTERNALS_H

#include <stdbool.h>
#include <sys/types.h>

#include "core/base/arena.h"

/* If false, no option reads as set and none can be set. */
bool internals_have_options(void);

/* A long option's value from the command line, the environment or #SBATCH; NULL if unset. */
const char *internals_get(struct arena *arena, const char *name);

/* False if this Slurm has no such option, or refuses the value. */
bool internals_set(const char *name, const char *value);

/* Returns an option to its default. */
void internals_reset(const char *name);

/* Whether the option with this letter was on the command line, and not just inherited. */
bool internals_was_typed(char letter);

/* A copy that Slurm may free. */
char *internals_string(char *text);

/* A node's NodeAddr in this host's slurm.conf; NULL if it has none. */
const char *internals_node_address(struct arena *arena, const char *node);

/* False if Slurm's configuration has no block topology, without which it ignores a segment. */
bool internals_may_have_blocks(struct arena *arena);

/* SlurmUser's id; root's if it cannot be found. */
uid_t internals_slurm_user(void);

#endif
