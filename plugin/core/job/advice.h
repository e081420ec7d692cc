/* All that a user is told besides the findings themselves. */
#ifndef SMOE_ADVICE_H
#define SMOE_ADVICE_H

#include "core/job/fixes.h"

/*
 * Returns the result of fixes_find() or memory_cures_find(). Also adds advice to the verdict's
 * findings: another recipe that suits the job's GPU, and the changes that a checkpoint allows. Call
 * it before showing the findings.
 */
struct fixes advice_give(struct arena *arena, const struct job *job, struct verdict *verdict);

#endif
