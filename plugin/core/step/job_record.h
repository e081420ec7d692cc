/* The lines that open a job's standard error, and say what makes the run repeatable. */
#ifndef SMOE_JOB_RECORD_H
#define SMOE_JOB_RECORD_H

#include "core/env/env.h"
#include "core/recipe/frozen.h"
#include "core/step/racks.h"

/* `racks` may be NULL. */
struct words job_record(struct arena *arena, const struct frozen *frozen, const struct plan *plan,
			const struct env *env, const struct racks *racks);

#endif
