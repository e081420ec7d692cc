/* All that a user is told besides the findings themselves. */
#ifndef SMOE_ADVICE_H
#define SMOE_ADVICE_H

#include "core/job/fixes.h"

/*
 * fixes_find() or memory_cures_find(), and what no fix can say: the verdict's findings gain the
 * recipe for the GPU that the job would get, and what a checkpoint allows. Call it before showing
 * them.
 */
struct fixes advice_give(struct arena *arena, const struct job *job, struct verdict *verdict);

#endif
