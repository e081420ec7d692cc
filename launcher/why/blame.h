/* Which rank, node and GPU a failure belongs to. A wrong rank is worse than none. */
#ifndef SMOE_WHY_BLAME_H
#define SMOE_WHY_BLAME_H

#include "launcher/why/run_log.h"

struct blame {
	long rank;	    /* UNKNOWN unless it is one alone */
	const char *reason; /* how it was found, if not by its own line; may be NULL */
	long ranks;	    /* that failed alike; 0 if unknown */
	const char *node;   /* NULL unless it is one alone */
	long gpu;
};

#define NO_BLAME ((struct blame){ .rank = UNKNOWN, .gpu = UNKNOWN })

/* Those that failed as the clue says. */
struct blame blame_by_clue(const struct run_log *log, const struct clue *clue);

/* The one rank that the others wait for, or have lost. */
struct blame blame_the_absent(const struct run_log *log);

/* The one rank that exited with an error and showed no other sign. */
struct blame blame_by_exit(const struct run_log *log);

/* One rank, with its node and GPU. */
struct blame blame_rank(const struct run_log *log, long rank, const char *reason);

#endif
