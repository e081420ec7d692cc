/*
 * What may differ between a trainer's command as smoe saw it and as the job will run it. Each
 * reason completes "not certain, since ...", and names the variable, the file or the line that
 * causes it. A zeroed struct doubts nothing.
 */
#ifndef SMOE_DOUBTS_H
#define SMOE_DOUBTS_H

#include "core/base/variables.h"

struct doubts {
	const char *whole; /* the job may start another command in its place */
	/* By flag, or by KEY of KEY=VALUE, as written: the job may add, change or drop it. */
	struct variables flags;
	const char *more_flags;	    /* the job may add any flag that the command lacks */
	struct variables variables; /* by name: the job may give it another value, or none */
	const char *environment;    /* the same for every variable that the trainer reads itself */
};

#endif
