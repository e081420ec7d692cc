/* Ways out of memory-peak, whether it warns or refuses. */
#ifndef SMOE_MEMORY_CURES_H
#define SMOE_MEMORY_CURES_H

#include "core/job/fixes.h"

/* Whether the findings have memory-peak, and no other error. Otherwise there are no cures. */
bool memory_cures_apply(const struct findings *findings);

/*
 * The smallest change of each kind that passes and leaves room, cheapest kind first: micro-batch,
 * recomputation, EP, PP, more GPUs and CP. If none is enough alone, they are tried on top of the
 * smallest micro-batch, and then of full recomputation too. The finding gains the first.
 */
struct fixes memory_cures_find(struct arena *arena, const struct job *job, struct verdict *verdict);

/* Whether the findings say that the job may not fit. */
bool memory_is_short(const struct findings *findings);

/* Whether it lacks so much that its whole command would be refused. */
bool memory_is_hopeless(const struct verdict *verdict);

#endif
