/*
 * Telling smoe's own values from the user's. Whenever smoe changes an environment it also sets
 * SMOE_LEDGER there. For each variable that holds a hash of smoe's value, and the user's value that
 * this replaced. A variable that no longer matches its hash has been set by the user since.
 */
#ifndef SMOE_SAVED_ENV_H
#define SMOE_SAVED_ENV_H

#include "core/base/variables.h"

#define SAVED_ENV_VARIABLE "SMOE_LEDGER"

struct saved_env {
	const char *const *environment;
	struct variables ours; /* still as smoe left them, each with the user's value or NULL */
	struct words unset;    /* smoe set them, and the user has unset them since */
};

/* `environment` may be NULL, and must outlive the result. Damaged entries are passed over. */
struct saved_env saved_env_read(struct arena *arena, const char *const *environment);

/* What the user has for `name`, or NULL. */
const char *saved_env_user_value(const struct saved_env *saved, const char *name);

/*
 * The changes that take back all that smoe set earlier, set `wanted` instead, and write a new
 * SMOE_LEDGER. A NULL value means unset. With nothing wanted, they restore the user's environment.
 */
struct variables saved_env_changes(struct arena *arena, const struct saved_env *saved,
				   const struct variables *wanted);

#endif
