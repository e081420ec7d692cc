/* Reading shell text without running or expanding any of it. */
#ifndef SMOE_SHELL_H
#define SMOE_SHELL_H

#include "core/base/words.h"

struct shell_commands {
	struct words *items;
	size_t count;
};

/*
 * Appends the simple commands of a script, as words with their quotes removed. Comments are
 * dropped. An expansion stays in its word as written, $ or backquote included.
 */
void shell_split(struct arena *arena, const char *script, struct shell_commands *commands);

void shell_add(struct arena *arena, struct shell_commands *commands, struct words command);

#endif
