/* The variables in which a shell's commands have a say. */
#ifndef SMOE_CLAIMS_H
#define SMOE_CLAIMS_H

#include "core/base/words.h"

struct claims {
	struct words defaulted; /* given a value only where they have none, as by X=${X:-1} */
	struct words unset;
	struct words all; /* any that is set, unset, or read with a fallback of the script's own */

	/* These are only read, and are not in `all`. */
	struct words masters; /* the master's address or port, with a fallback of its own */
	struct words asked;   /* its place, with a fallback that holds only on one node */
};

/* `command` is one simple command, with nothing expanded. */
void claims_add(struct arena *arena, struct claims *claims, const struct words *command);

#endif
