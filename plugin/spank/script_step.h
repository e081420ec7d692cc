/* What srun does only under --moe-recipe=script, where the job was given no size for its steps. */
#ifndef SMOE_SCRIPT_STEP_H
#define SMOE_SCRIPT_STEP_H

#include "core/step/step.h"
#include "spank/plugin.h"

/* Before the step exists: asks for a task on each GPU, if its trainer needs that. */
void script_step_fill_tasks(struct plugin *plugin, const struct frozen *frozen,
			    const struct site *site);

/* One line on what a trainer's tasks get. */
void script_step_report(struct arena *arena, const struct step *step,
			const struct step_verdict *verdict);

#endif
