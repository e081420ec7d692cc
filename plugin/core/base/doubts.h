/*
 * What may differ between a trainer's command as smoe saw it and as the job will run it. Each
 * reason completes "not certain, since ...", and names the variable, the file or the line that
 * causes it. A zeroed struct doubts nothing.
 */
#ifndef SMOE_DOUBTS_H
#define SMOE_DOUBTS_H

#include "core/base/variables.h"

struct doubts {
	const char *whole;	    /* the job may start another command in its place */
	struct variables flags;	    /* by each flag or KEY of KEY=VALUE, as it is written: the job may
				       give it another value, or leave it out */
	const char *more_flags;	    /* the job may add flags that the command lacks */
	struct variables variables; /* by name: the job may give it another value, or none */
	const char *environment;    /* the same for every variable that the trainer reads itself */
};

#endif
