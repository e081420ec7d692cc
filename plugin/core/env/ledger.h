/*
 * Telling smoe's own values from the user's. Whenever smoe changes an environment it leaves a
 * ledger in it: for each variable, a hash of the value it set and the user's value that this
 * replaced. A variable that no longer matches its hash has been set by the user since.
 */
#ifndef SMOE_LEDGER_H
#define SMOE_LEDGER_H

#include "core/recipe/variables.h"

#define LEDGER_VARIABLE "SMOE_LEDGER"

struct ledger {
	const char *const *environment;
	struct variables ours; /* still as smoe left them, each with the user's value or NULL */
};

/* `environment` may be NULL, and must outlive the result. Damaged entries are passed over. */
struct ledger ledger_read(struct arena *arena, const char *const *environment);

/* What the user has for `name`, or NULL. */
const char *ledger_user_value(const struct ledger *ledger, const char *name);

/*
 * The changes that take back all that smoe set earlier, set `wanted` instead, and leave a new
 * ledger. A NULL value means unset. With nothing wanted, they restore the user's environment.
 */
struct variables ledger_changes(struct arena *arena, const struct ledger *ledger,
				const struct variables *wanted);

#endif
