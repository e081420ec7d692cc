/* What srun leaves in the log about a trainer's step, for `smoe why` and `smoe compare`. */
#ifndef SMOE_SPANK_STEP_RECORD_H
#define SMOE_SPANK_STEP_RECORD_H

#include "core/step/job_record.h"

/* Fills in the image and the output files, and prints the record. */
void step_record_print(struct arena *arena, struct step_record record, const struct words *command);

/* If srun exits with an error, its last line will point to `smoe why`. */
void step_record_watch(unsigned long job_id);

#endif
