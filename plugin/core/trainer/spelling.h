/* The last step of writing Megatron-LM's flags: putting them in one release's spelling. */
#ifndef SMOE_SPELLING_H
#define SMOE_SPELLING_H

#include "core/flags/flag_list.h"
#include "core/plan/plan.h"

/* The release that flags are written for: the plan's, or else the newest. */
unsigned spelling_release(const struct plan *plan);

/* Without its spaces, at which a shell would split it. */
const char *spelling_one_word(struct arena *arena, const char *text);

/* The plan's KEY_ARGS or KEY_MODEL_ARGS, without the flags that its recipe leaves out. */
struct flag_list spelling_stored(struct arena *arena, const struct plan *plan, enum key_id id);

/*
 * Flags that are spelled for the newest release, as words for the plan's. What that release has no
 * spelling for stays as it is, for the rules to refuse.
 */
struct words spelling_write(struct arena *arena, const struct plan *plan,
			    const struct flag_list *flags);

#endif
