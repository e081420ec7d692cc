/* How sure smoe is of each value of a run, and why not. */
#ifndef SMOE_CERTAINTY_OF_RUN_H
#define SMOE_CERTAINTY_OF_RUN_H

#include "core/run/run.h"

enum confidence {
	UNPROVEN, /* unknown */
	PERHAPS,
	IF_WHOLE, /* certain if the job's script adds nothing to the recipe's own flags */
	CERTAIN
};

static inline enum confidence confidence_weaker(enum confidence a, enum confidence b)
{
	return a < b ? a : b;
}

struct belief {
	enum confidence confidence;
	const char *doubt; /* the reason, where it is likely but not certain; see doubts.h */
};

/* For each flag that the run lacks: that the trainer will not get it some other way. */
void run_absences(const struct run *run, unsigned char confidences[FLAG_COUNT]);

/* The reason, for one of those that is not certain. */
const char *run_absence_doubt(struct arena *arena, const struct run *run, enum flag_id id);

/* That a flag of the run reaches the trainer at all. NULL if that is certain. */
const char *run_presence_doubt(const struct run *run, const char *spelling);

/* That it does so with its values. */
struct belief run_flag_belief(struct arena *arena, const struct run *run,
			      const struct argument *argument);

/* The same for a field of a resolved run, or for its being absent. */
struct belief run_field_belief(const struct run *run, const char *key);

/* That the variable has the value that the run has for it, or stays unset. */
struct belief run_variable_belief(struct arena *arena, const struct run *run, const char *name);

/*
 * Why a key that is known may still get another value; NULL if it cannot. The key's absence counts
 * only if `default_matters`. KEY_GPUS stands for the size.
 */
const char *run_key_doubt(struct arena *arena, const struct run *run, enum key_id id,
			  bool default_matters);

/* The same for any key, or any flag that shapes the model or the run. */
const char *run_any_doubt(struct arena *arena, const struct run *run);

#endif
