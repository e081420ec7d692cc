/* What a checkpoint demands of the job that resumes from it. */
#ifndef SMOE_RESUME_H
#define SMOE_RESUME_H

#include "core/job/verdict.h"

/* These change only how many ranks share the optimizer's state, which every checkpoint allows. */
#define KNOBS_RESUMABLE (KNOB_GPUS | KNOB_OPTION | KNOB_CP | KNOB_MBS | KNOB_GBS)

/*
 * Whether the job loads optimizer state that fits only the layout which saved it. The checkpoint is
 * not opened: it is taken to have been saved with the job's own flags.
 */
bool resume_ties_layout(struct arena *arena, const struct job *job);

#endif
