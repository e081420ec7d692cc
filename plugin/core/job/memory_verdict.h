/* The verdict's estimate of memory, and what it says of the job. */
#ifndef SMOE_MEMORY_VERDICT_H
#define SMOE_MEMORY_VERDICT_H

#include "core/job/verdict.h"

/* Fills in verdict->peak, from the job's command if that is whole and else from the plan. */
void memory_judge(const struct job *job, struct verdict *verdict);

/* Whether the findings doubt that the job fits. */
bool memory_is_short(const struct findings *findings);

#endif
