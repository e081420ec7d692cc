/* Ways out of a refusal. */
#ifndef SMOE_FIXES_H
#define SMOE_FIXES_H

#include "core/plan/verdict.h"

#define MOST_FIXES 3

/* A whole fix: the same job with this world size and one more override passes. */
struct fix {
	long gpus;	    /* 0 if the job has no size */
	struct size size;   /* what that comes to */
	struct words pairs; /* KEY=VALUE; may be empty */
};

struct fixes {
	struct fix items[MOST_FIXES];
	size_t count;
};

/*
 * Smallest change first, and none for a job that passes. No fix changes the model, and the global
 * batch changes only when nothing else will do. One that would draw a warning about memory or the
 * dispatcher is offered only for want of a better. The work is bounded, whatever the job's size.
 */
struct fixes fixes_find(struct arena *arena, const struct job *job, const struct verdict *verdict);

#endif
