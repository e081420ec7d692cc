/* The job that the notes on speed are about: trying a change on it, and spelling one for it. */
#ifndef SMOE_SPEED_SUBJECT_H
#define SMOE_SPEED_SUBJECT_H

#include "launcher/bridge/fixes.h"

struct subject {
	struct job job; /* a recipe without its command, or a trainer as a job of its own */
	struct verdict verdict;
	struct run run;
	const struct bridge_place *place; /* may be NULL */
	const struct subject *trainer;	  /* a recipe's whole command; may be NULL */
	bool may_resume;		  /* from optimizer state that no tie describes */
};

struct subject *subject_of(struct arena *arena, const struct job *job,
			   const struct bridge_place *place);

/*
 * Whether the judge takes these overrides, with no new warning and with room in memory, and the
 * checkpoint still loads. If so, `after` is the plan that they give.
 */
bool subject_accepts(struct arena *arena, const struct subject *subject, const struct words *pairs,
		     struct plan *after);

/* Accepted overrides as the user would write them: for --set, as flags or for Megatron-Bridge. */
const char *subject_spell(struct arena *arena, const struct subject *subject,
			  const struct words *pairs, const struct plan *after);

/* The same as Megatron-LM's flags, for any plan. */
const char *overrides_as_flags(struct arena *arena, const struct plan *before,
			       const struct words *pairs, const struct plan *after);

#endif
