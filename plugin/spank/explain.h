/*
 * What smoe read, decided and bound, and why, at Slurm's debug level: `srun -vv` and `sbatch -vv`
 * show it, and so does slurmd's log under SlurmdDebug=debug.
 */
#ifndef SMOE_EXPLAIN_H
#define SMOE_EXPLAIN_H

#include "core/base/text.h"
#include "task/setup.h"

/* One line, made printable. */
void explain(const char *format, ...) PRINTF_LIKE(1, 2);

void explain_recipe(struct arena *arena, const struct recipe *recipe);

/* `subject` is "the job", "the step" or "task 3". Names each variable's source, and no value. */
void explain_plan(struct arena *arena, const char *subject, const struct plan *plan,
		  const struct env *env);

void explain_step(struct arena *arena, const struct step *step, const struct step_verdict *verdict);

void explain_task(struct arena *arena, const struct task_context *context,
		  const struct task_setup *setup);

#endif
