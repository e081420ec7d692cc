/* Sees to it that only the shell and the text tools run. */
#ifndef SMOE_REHEARSE_PROGRAMS_H
#define SMOE_REHEARSE_PROGRAMS_H

#include "core/base/words.h"

struct programs {
	struct words directories; /* where the tools are: the system's, then the user's PATH */
	bool marked;		  /* this is TAKE_MARKED */
};

/*
 * Before `path` is executed: unless it is a tool or a shell's script, puts the stand-in in its
 * place. Returns 0, or the error number with which the call must fail.
 */
int programs_prepare(struct arena *arena, const struct programs *programs, const char *path,
		     bool in_container);

#endif
