/* What the processes in the sandbox take, all together. */
#ifndef SMOE_REHEARSE_USAGE_H
#define SMOE_REHEARSE_USAGE_H

#include <stdbool.h>

struct usage {
	long processes;
	long resident_bytes;
	long written_bytes; /* of files in memory */
	bool busy;	    /* some process is not asleep */
};

/* Leaves out the supervisor itself. */
struct usage usage_measure(void);

#endif
