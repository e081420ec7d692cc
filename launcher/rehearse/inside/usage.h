/* What the processes in the sandbox take, all together. */
#ifndef SMOE_REHEARSE_USAGE_H
#define SMOE_REHEARSE_USAGE_H

#include <stdbool.h>

struct usage {
	long processes;
	long resident_bytes;   /* without the files that they map, which they share */
	long written_bytes;    /* of files in memory */
	long cpu_milliseconds; /* with that of the processes that have ended */
	long activity;	       /* changes whenever a process runs, however briefly */
	bool busy;	       /* some process is not asleep */
};

/* Leaves out the supervisor itself. */
struct usage usage_measure(void);

/* Whether no process ran from one measurement to the other. One alone can miss a wake-up. */
bool usage_is_at_rest(const struct usage *earlier, const struct usage *later);

#endif
