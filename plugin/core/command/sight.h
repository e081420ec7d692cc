/*
 * What a command will run, as far as can be seen without running it: through `bash -c` strings,
 * shell scripts and the variables that are known. That is enough to choose a step's variables, but
 * quoting is lost on the way, so nothing is refused for what only this shows.
 */
#ifndef SMOE_SIGHT_H
#define SMOE_SIGHT_H

#include "core/command/claims.h"
#include "core/command/command.h"

struct sight {
	struct shell_commands commands; /* the simple commands, expanded */
	struct invocation invocation;	/* what they show */
	struct claims claims;
	struct words harmful; /* the tuned variables that would break one of them */
	bool plain_ranks;     /* each process is one rank of a trainer: no launcher forks more */
	bool binds_itself;    /* as numactl does */
	bool needs_smoe;      /* it reads the SMOE_ variables */
	bool has_shell;
	bool unseen;   /* it may run a script that was not read */
	bool doubtful; /* it may start its trainer with other flags than these */
};

/* This opens the user's scripts, so it must run as the user. `argv` may be empty. */
struct sight sight_of(struct arena *arena, const struct words *argv,
		      const char *const *environment);

/* The same for the text of a job script. */
struct sight sight_of_script(struct arena *arena, const char *text, const struct words *arguments,
			     const char *const *environment);

/* Takes the trainers that a rehearsal of the same command started, in place of what was read. */
void sight_learn(struct arena *arena, struct sight *sight, const struct shell_commands *started);

/* Whether a rehearsal could show more. */
bool sight_is_partial(const struct sight *sight);

#endif
