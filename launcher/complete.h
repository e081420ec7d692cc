/* Answers the shell's completion from the same tables that parse the command line. */
#ifndef SMOE_COMPLETE_H
#define SMOE_COMPLETE_H

#include "launcher/cli.h"

#define COMPLETE_WORD "__complete"

/*
 * `typed` holds the words after "smoe" up to the cursor, as bash splits them, and ends with NULL.
 * Prints what could replace the last, one on each line; nothing where a file name belongs.
 */
void complete_print(struct arena *arena, const struct command *const *commands, size_t count,
		    char **typed);

#endif
