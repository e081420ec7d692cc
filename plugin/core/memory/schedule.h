/* Replays Megatron's pipeline schedule (pipeline_parallel/schedules.py) on one rank. */
#ifndef SMOE_MEMORY_SCHEDULE_H
#define SMOE_MEMORY_SCHEDULE_H

#include "core/memory/chunks.h"

/* Whether replaying every rank is quick. Only a pipeline far beyond any real one is not. */
bool schedule_is_replayable(const struct plan *plan);

/* The most bytes of activations that the rank holds at one moment. */
double schedule_highest(const struct plan *plan, const struct chunk *chunks, long rank);

#endif
