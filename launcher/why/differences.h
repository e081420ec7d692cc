/* What differs between some runs: in smoe's record, the trainer's settings and the variables. */
#ifndef SMOE_WHY_DIFFERENCES_H
#define SMOE_WHY_DIFFERENCES_H

#include "launcher/why/run_log.h"

struct difference {
	const char *kind; /* "job", "flag" or "variable" */
	const char *name;
	const char **values; /* one for each run; NULL where it has none, or does not say */
};

struct differences {
	struct difference *items;
	size_t count;
};

/* A log that does not list its settings or its variables differs in none of them. */
struct differences differences_find(struct arena *arena, struct run_log *const *logs, size_t count);

#endif
