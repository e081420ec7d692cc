/* Which tuned variables smoe leaves alone, because the job or NCCL's own files set them. */
#ifndef SMOE_LEAVE_H
#define SMOE_LEAVE_H

#include "core/env/env.h"

/*
 * The part of `env` that a process is to be given. It lacks what the job has claimed (the recipe's
 * left_alone) and what NCCL's own files set on this machine. Under --moe-recipe=script it also
 * lacks what `environment` has already. Overrides and the site's locks always stay. This opens the
 * user's files, so it must run as the user.
 */
struct env env_to_set(struct arena *arena, const struct plan *plan, const struct env *env,
		      const char *const *environment);

/* What the trainer will have. A value that only its script knows is taken to be the tuned one. */
struct env env_in_effect(struct arena *arena, const struct plan *plan, const struct env *env,
			 const char *const *environment);

#endif
