/* A guess at what a checkpoint demands, where there are no ties (ties.h) to go by. */
#ifndef SMOE_RESUME_H
#define SMOE_RESUME_H

#include "core/job/verdict.h"

/* These change only how many ranks share the optimizer's state, which every checkpoint allows. */
#define KNOBS_RESUMABLE (KNOB_GPUS | KNOB_OPTION | KNOB_CP | KNOB_MBS | KNOB_GBS)

/*
 * Whether the job may load optimizer state that fits only the layout which saved it, from a
 * checkpoint that has not been read. That is taken to have been saved with the job's own flags.
 */
bool resume_ties_layout(struct arena *arena, const struct job *job);

#endif
