/* One run of a script in the sandbox, and what it showed. */
#ifndef SMOE_REHEARSE_TAKE_H
#define SMOE_REHEARSE_TAKE_H

#include "core/base/doubts.h"
#include "core/base/finding.h"
#include "core/base/install.h"
#include "launcher/files/file_context.h"
#include "launcher/rehearse/job_variables.h"
#include "launcher/rehearse/sandbox.h"

#define CUT_SHORT "the rehearsal was cut short"

/* A place where the script went by something that the job may find otherwise. */
struct guess {
	const char *reason;
	const char *path;   /* of the file that it is about, or NULL */
	bool marks;	    /* in TAKE_TRACING, it gave a variable its mark */
	struct words flags; /* which such a variable may gain */
};

/* One start of a trainer, or of anything under torchrun. */
struct start {
	struct words words;
	struct words seen_words;    /* as its own take had them, with nothing made unknown */
	struct variables variables; /* on the step's first task, with those of protocol.h */
	struct variables last;	    /* on its last task; none if that is the first */
	struct doubts doubts;
	struct prior_work prior;
	const struct ties *ties; /* once it has been judged; may be NULL */

	/* Any guess puts the whole start in doubt, until certainty_narrow() has traced them all. */
	const struct guess *guesses; /* those made before it, in order */
	size_t guess_count;
	bool is_untraceable; /* it has a doubt that no take can narrow */
};

enum ending {
	ENDING_EXITED,
	ENDING_STUCK, /* it waits for something outside */
	ENDING_CUT    /* at a limit */
};

/* What stop.h finds. `how` is NULL if it has found nothing, and `command` if that may be secret. */
struct stop {
	const char *how; /* as in the record `stop` */
	struct place place;
	const char *command; /* as the script spells it */
	const char *source;  /* the text that has that command, */
	const char *near;    /* and its part just up to there */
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
	long step_status;	/* of the last step that failed */
	bool container_fails;	/* a step failed in a container, whose files are not here */
	struct words ran;	/* the hashes of the unknown programs */
	struct words trail_end; /* the fields of the record `stop` */
	struct stop stop;
	struct script *submitted; /* the first job that it submits; may be NULL */
};

/* What all the takes of one script share. */
struct take_setup {
	struct arena *arena;
	const struct install *install;
	const struct script *script;
	struct allocation allocation;
	struct budget *budget;
	bool leaves_trail;
	size_t failing_start; /* counting from 1; 0 if every trainer succeeds */
};

/* `spared` is for TAKE_FAILING, and may be NULL. Fails if there is no sandbox. */
bool take_run(const struct take_setup *setup, enum take take, const struct words *spared,
	      struct outcome *outcome, struct error *error);

/* Keeps the first reason. `reason` may be NULL. */
void doubt_add(const char **doubt, const char *reason);

/* The same for one flag or variable. */
void doubt_add_named(struct arena *arena, struct variables *doubts, const char *name,
		     const char *reason);

/* Puts the whole start in doubt for good. `reason` may be NULL. */
void start_doubt_whole(struct start *start, const char *reason);

/* Whether it is wholly in doubt, and certainty_narrow() may change that. */
bool start_is_traceable(const struct start *start);

/* One reason why any of its values may differ in the job; NULL if all are certain. */
const char *start_any_doubt(const struct start *start);

/* The reason for a difference between takes that has no known cause. It names the start's line. */
const char *start_by_stand_ins(struct arena *arena, const struct start *start);

#endif
