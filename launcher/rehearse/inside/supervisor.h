/*
 * The sandbox's first process. It starts the script, answers its system calls, holds it to the
 * limits and reports what happened. When it exits, the kernel ends every other process there.
 */
#ifndef SMOE_REHEARSE_SUPERVISOR_H
#define SMOE_REHEARSE_SUPERVISOR_H

#include "core/base/arena.h"

/* Reads its orders on standard input and answers on standard output: see protocol.h. */
int supervise(struct arena *arena);

#endif
