/* The flag rules, applied to each start of Megatron-LM that a command line shows. */
#ifndef SMOE_COMMAND_RULES_H
#define SMOE_COMMAND_RULES_H

#include "core/command/command.h"

/* Where a command runs. */
struct command_setting {
	const struct plan *plan;	/* the job's or the step's */
	const struct env *env;		/* the plan's variables; NULL if none will be set */
	const char *const *environment; /* the user's; may be NULL */
	bool alone;			/* the plan was read from this very command */
};

/* Expands $SMOE_MEGATRON_ARGS and $SMOE_MODEL_ARGS. Adds nothing under a rule already found. */
void command_judge_flags(const struct invocation *invocation, const struct command_setting *setting,
			 struct findings *findings);

/*
 * Refuses a start that would save a model trained on real data with forced routing. That is for a
 * new job: one that was admitted must not be stopped at its step. `alone` is as above.
 */
void command_judge_routing(const struct invocation *invocation, const struct plan *plan, bool alone,
			   struct findings *findings);

/* Appends the words with those two variables expanded. False if they name neither. */
bool command_expand_plan(struct arena *arena, const struct words *words, const struct plan *plan,
			 struct words *expanded);

/* Whether it starts Megatron-LM with the plan's flags, which command_judge_flags() then judges. */
bool command_holds_plan(const struct invocation *invocation);

/* Whether its first start is all there, with nothing left for a variable or a script to add. */
bool command_is_whole(struct arena *arena, const struct invocation *invocation);

/* How much of a trainer's command these words are. */
enum extent command_extent(struct arena *arena, enum entry_script entry, const struct words *words);

/* The plan that its first start gives, on the job's GPUs. False unless that shows all its flags. */
bool command_whole_plan(struct arena *arena, const struct invocation *invocation,
			const struct plan *job, struct plan *plan);

/* The same for any of its starts, if no variable, file or checkpoint may have a say in the plan. */
bool command_known_plan(struct arena *arena, const struct invocation *invocation, size_t index,
			const struct plan *job, struct plan *plan);

/* Whether a variable is of a family that the rules know. */
bool command_rules_read(const char *variable);

/* The plan's variables, and the user's others beneath them. */
struct env command_setting_env(struct arena *arena, const struct command_setting *setting);

#endif
