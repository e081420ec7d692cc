/* Running another program and waiting for it. */
#ifndef SMOE_PROCESS_H
#define SMOE_PROCESS_H

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/words.h"

/* As a shell has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

enum stream {
	STREAM_SHARED, /* with the caller */
	STREAM_CAPTURED,
	STREAM_DISCARDED
};

struct process {
	struct words argv; /* a first word without a slash is looked for on the caller's PATH */
	const char *const *environment;
	const char *input; /* NULL for none */
	enum stream output;
	enum stream errors;
	int timeout_seconds; /* 0 for none; counts only while a captured stream is open */
};

/*
 * Returns the exit status, or 128 plus the signal. Returns -1 if the program cannot be started, or
 * was killed for running out of time. `captured` may be NULL.
 */
int process_run(struct arena *arena, const struct process *process, const char **captured,
		struct error *error);

/* The same, from what waitpid() gives. */
int process_exit_status(int status);

/* Adds all that a pipe gives to `text`. False if the time, unless that is 0, runs out first. */
bool process_read_to_end(int channel, long milliseconds, struct text *text);

/* On a clock that only goes forward. */
long process_milliseconds(void);

#endif
