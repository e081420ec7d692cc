/* Rehearsing one step of a running job, to find the trainers that a script hides. */
#ifndef SMOE_REHEARSE_RUNNING_STEP_H
#define SMOE_REHEARSE_RUNNING_STEP_H

#include "launcher/rehearse/take.h"

/* `script` holds only the step's srun. False if that cannot be rehearsed here. */
bool running_step_take(struct arena *arena, const struct install *install, struct script *script,
		       const struct recipe *recipe, long gpus_per_node, struct outcome *outcome);

/* The same, as the answer of core/job/rehearsal_protocol.h. */
const char *running_step_rehearse(struct arena *arena, const struct install *install,
				  struct script *script, const struct recipe *recipe,
				  long gpus_per_node);

#endif
