/* Starting the supervisor under bubblewrap. */
#ifndef SMOE_REHEARSE_SANDBOX_H
#define SMOE_REHEARSE_SANDBOX_H

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/record.h"

/* What the takes of one script may spend together. All zeros is a fresh one. */
struct budget {
	long deadline; /* by process_milliseconds() */
};

/*
 * Gives it `orders`, and reads its records: see protocol.h. Once the budget is spent, they end with
 * "cut". Fails if there is no sandbox.
 */
bool sandbox_run(struct arena *arena, const struct install *install, const char *orders,
		 struct budget *budget, struct records *records, struct error *error);

#endif
