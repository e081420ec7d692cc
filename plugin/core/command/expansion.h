/*
 * Expanding a shell's variables without running it. A variable is expanded only if every place in
 * the shell's text that could set it has been passed, and was certain to run. Anything else stays
 * as it is written.
 */
#ifndef SMOE_EXPANSION_H
#define SMOE_EXPANSION_H

#include "core/base/variables.h"

/* Start one with its arena and environment. */
struct expansion {
	struct arena *arena;
	const char *const *environment;
	struct variables assigned;
	struct words unsettled; /* a name for each place that may yet set it */
	struct words arguments; /* $1 and on */
	bool has_arguments;	/* they are known */
	bool blind;		/* something that was not read may have set any variable */
	size_t bytes;		/* spent */
};

/* Before the commands of a script or a -c string. */
void expansion_enter(struct expansion *expansion, const char *text);

/* After a NAME=VALUE that is certain to run, with its value expanded. */
void expansion_assign(struct expansion *expansion, const char *assignment);

struct words expansion_apply(struct expansion *expansion, const struct words *command);

#endif
