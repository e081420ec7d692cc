/* The variables in which a shell's commands have a say. */
#ifndef SMOE_CLAIMS_H
#define SMOE_CLAIMS_H

#include "core/base/words.h"

struct claims {
	struct words defaulted; /* given a value only where they have none, as by X=${X:-1} */
	struct words unset;
	struct words all; /* those, and any other that is set, or read with a fallback */
};

/* `command` is one simple command, with nothing expanded. */
void claims_add(struct arena *arena, struct claims *claims, const struct words *command);

#endif
