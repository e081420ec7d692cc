/* The last step of writing Megatron-LM's flags: joining them, in one release's spelling. */
#ifndef SMOE_SPELLING_H
#define SMOE_SPELLING_H

#include "core/flags/arguments.h"
#include "core/plan/plan.h"

/* The release that flags are written for: the plan's, or else the newest. */
unsigned spelling_release(const struct plan *plan);

/* Without its spaces, at which a shell would split it. */
const char *spelling_one_word(struct arena *arena, const char *text);

/* Appends a flag and its value, so that neither a shell nor the parser mistakes the value. */
void spelling_put(struct arena *arena, struct words *words, const char *flag, const char *value);

/* The plan's KEY_ARGS or KEY_MODEL_ARGS, with the flags that its recipe leaves out dropped. */
struct arguments spelling_stored(struct arena *arena, const struct plan *plan, enum key_id id);

/* Keeps spelling_join() from writing a stored flag. */
static inline void spelling_drop(struct arguments *stored, enum flag_id id)
{
	stored->last[id] = 0;
}

/*
 * The flags of the keys, which are spelled for the newest release, and then the stored ones. Of
 * each flag only the last is kept. What the plan's release has no spelling for stays as it is, for
 * the rules to refuse.
 */
struct words spelling_join(struct arena *arena, const struct plan *plan,
			   const struct words *of_keys, const struct arguments *stored);

#endif
