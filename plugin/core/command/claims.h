/* The variables that a shell's commands set, unset or give a fallback. */
#ifndef SMOE_CLAIMS_H
#define SMOE_CLAIMS_H

#include "core/base/words.h"

struct claims {
	struct words defaulted; /* given a value only where they have none, as by X=${X:-1} */
	struct words unset;
	struct words all; /* any that is set, unset, or read with a fallback of the script's own */

	/* These are only read, and are not in `all`. */
	struct words masters; /* the master's address or port, with a fallback of its own */
	struct words asked;   /* a rank or the master, with a fallback for one node only */
};

/* `command` is one simple command, with nothing expanded. */
void claims_add(struct arena *arena, struct claims *claims, const struct words *command);

#endif
