/* Work on files that may never answer, done in a child process that the caller need not outlive. */
#ifndef SMOE_FILES_BOUNDED_H
#define SMOE_FILES_BOUNDED_H

#include <stdio.h>

#include "core/base/arena.h"

/* What it writes and flushes is all that the caller sees of it. */
typedef void bounded_work(void *context, FILE *out);

/* Returns all that it has written when it ends, or when its time does. */
const char *bounded_run(struct arena *arena, long milliseconds, bounded_work *work, void *context);

#endif
