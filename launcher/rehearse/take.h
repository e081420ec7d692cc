/* One run of a script in the sandbox, and what it showed. */
#ifndef SMOE_REHEARSE_TAKE_H
#define SMOE_REHEARSE_TAKE_H

#include "core/base/install.h"
#include "launcher/rehearse/job_variables.h"
#include "launcher/rehearse/sandbox.h"

#define CUT_SHORT "the rehearsal was cut short"
#define BY_STAND_INS "what the script starts depends on another program's answer"

/* One start of a trainer, or of anything under torchrun. */
struct start {
	struct words words;
	struct variables variables; /* on the step's first task, with those of protocol.h */
	struct variables last;	    /* on its last task; none if that is the first */
	const char *doubt;	    /* why the job may start something else; NULL if it cannot */
};

enum ending {
	ENDING_EXITED,
	ENDING_STUCK, /* it waits for something outside */
	ENDING_CUT    /* at a limit */
};

struct outcome {
	enum ending ending;
	long status;
	const char *limit;
	const char *output; /* its end */
	struct start *starts;
	size_t start_count;
	bool guessed;
	bool has_steps;
	long step_status;	  /* of the last step that failed */
	bool container_fails;	  /* a step failed in a container, whose files are not here */
	struct words ran;	  /* the hashes of the unknown programs */
	struct script *submitted; /* the first job that it submits; may be NULL */
};

/* What all the takes of one script share. */
struct take_setup {
	struct arena *arena;
	const struct install *install;
	const struct script *script;
	struct allocation allocation;
	struct budget *budget;
	size_t failing_start; /* counting from 1; 0 if every trainer succeeds */
};

/* `spared` is for TAKE_FAILING, and may be NULL. Fails if there is no sandbox. */
bool take_run(const struct take_setup *setup, enum take take, const struct words *spared,
	      struct outcome *outcome, struct error *error);

/* Keeps the first reason. `reason` may be NULL. */
void doubt_add(const char **doubt, const char *reason);

#endif
