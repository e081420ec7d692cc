/*
 * Completes a trainer's command with what its words only point to, in files and in variables.
 * Every invocation that the `smoe` command judges comes through here. What cannot be found or read
 * is left out, so this never fails.
 */
#ifndef SMOE_RESOLVE_H
#define SMOE_RESOLVE_H

#include "core/command/command.h"

/* Where a command runs. */
struct surroundings {
	const char *directory;		/* NULL if it is not known */
	const char *const *environment; /* beneath the command's own assignments */

	/* Only the sandbox has a script's mounts and links, so a rehearsal looks for the file
	 * there. */
	bool is_rehearsed;
	const char *model_path; /* what it found; may be NULL */
	const char *model_doubt;
};

/* This process's own. */
struct surroundings surroundings_here(void);

void resolve_invocation(struct arena *arena, const struct surroundings *around,
			struct invocation *invocation);

#endif
