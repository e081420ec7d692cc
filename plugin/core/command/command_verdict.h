/* Checks each trainer of a command line against the rules and against its job's plan. */
#ifndef SMOE_COMMAND_VERDICT_H
#define SMOE_COMMAND_VERDICT_H

#include "core/command/command.h"
#include "core/rules/judge.h"

struct command_verdict {
	struct findings findings; /* errors and warnings */
	bool departs;		  /* a size differs from the plan's */
	bool holds_plan;	  /* the recipe's flags were judged among a command's */
	bool is_whole;		  /* a Megatron-LM command has all its flags in sight */
	bool has_peak;		  /* of the first such command */
	struct peak peak;
};

/* The findings are made like `like`. The command `judged`, which may be NULL, is passed over. */
struct command_verdict command_judge(const struct invocation *invocation,
				     const struct run_context *context, unsigned phases,
				     const struct trainer_command *judged,
				     const struct findings *like);

/* Which of its recipe's checks apply to a command inside a job. */
struct hold {
	enum certainty layout;	      /* how surely it trains with the recipe's layout */
	bool variables;		      /* it certainly needs the recipe's variables */
	bool is_new;		      /* the recipe has not been checked at submit */
	const struct plan *tuned_for; /* whose variables it gets, if not the context's plan */
};

/*
 * Checks a step's command, or one that a rehearsal saw, under a named recipe. Returns whether one
 * of its sizes differs from the plan's.
 */
bool command_judge_in_job(const struct invocation *invocation, const struct run_context *context,
			  const struct hold *hold, struct findings *findings);

#endif
