/* Ways out of a refusal. */
#ifndef SMOE_FIXES_H
#define SMOE_FIXES_H

#include "core/job/verdict.h"

#define MAX_FIXES 3
#define MAX_CURES 5 /* for a job that is short of memory */

/* A whole fix: the same job with this world size and one more override passes. */
struct fix {
	long gpus;	    /* 0 if the job has no size */
	struct size size;   /* what that comes to */
	struct words pairs; /* KEY=VALUE; may be empty */
	struct words words; /* those keys as overrides, for a run of Megatron-Bridge's */
};

struct fixes {
	struct fix items[MAX_CURES];
	size_t count;
};

/*
 * None for a job that passes. The nearest good value of a faulty override comes first, and then the
 * smallest changes. No fix changes the model, and a global batch that is not at fault changes only
 * when nothing else will do. So do TP and PP in a job that resumes. One that would draw a warning
 * about memory or the dispatcher is offered only for want of a better. The work is bounded,
 * whatever the job's size. A job that is refused only for its peak gets memory_cures_find().
 */
struct fixes fixes_find(struct arena *arena, const struct job *job, struct verdict *verdict);

#endif
