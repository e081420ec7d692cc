/* Fixes for a command of Megatron-Bridge's, in its own words. */
#ifndef SMOE_BRIDGE_FIXES_H
#define SMOE_BRIDGE_FIXES_H

#include "core/job/fixes.h"
#include "launcher/bridge/command.h"

/* The overrides that give a run's keys the values that the plan's --set gives them. */
struct words bridge_overrides_of(struct arena *arena, const struct plan *plan, size_t first);

/*
 * Spells each fix for the job's command, and keeps those that pass once Bridge has made of them
 * what it would. Does nothing unless the job is a resolved run.
 */
void bridge_fixes_spell(struct arena *arena, const struct bridge_place *place,
			const struct job *job, struct fixes *fixes);

/* A spelled fix for a shell, after any variables that it needs. */
const char *fix_in_words(struct arena *arena, const struct fix *fix);

#endif
