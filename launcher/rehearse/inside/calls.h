/*
 * The system calls that the supervisor sees before the kernel carries them out (seccomp's user
 * notification). It gets the tree of files ready, and then lets each call go on unchanged.
 */
#ifndef SMOE_REHEARSE_CALLS_H
#define SMOE_REHEARSE_CALLS_H

#include "launcher/rehearse/inside/programs.h"

/* For this process and all that it starts; sockets are refused too. Returns the listener, or -1. */
int calls_intercept(struct arena *arena);

/* Has the kernel answer each call on the CPU that made it, if it can. */
void calls_hurry(int listener);

/* Answers one waiting call. */
void calls_answer(int listener, const struct programs *programs);

#endif
