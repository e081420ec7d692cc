/* Starting the supervisor under bubblewrap. */
#ifndef SMOE_REHEARSE_SANDBOX_H
#define SMOE_REHEARSE_SANDBOX_H

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/record.h"

/* The limit that cuts a take which meets a file system that was mounted after it began. */
#define NEW_MOUNTS "mounts"

/* What the takes of one script may spend together. All zeros is a fresh and silent one. */
struct budget {
	const char *progress; /* a line for stderr after a second, without its newline; then NULL */
	long began;	      /* by process_milliseconds() */
	long cpu_milliseconds; /* spent so far */
};

/*
 * Gives it `orders`, and reads its records: see protocol.h. Once the budget is spent, they end with
 * "cut". Fails if there is no sandbox.
 */
bool sandbox_run(struct arena *arena, const struct install *install, const char *orders,
		 struct budget *budget, struct records *records, struct error *error);

#endif
