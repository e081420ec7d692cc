/* The rules about a trainer's whole list of arguments: flag_rules.def, and its parser's own. */
#ifndef SMOE_FLAG_RULES_H
#define SMOE_FLAG_RULES_H

#include "core/env/env.h"
#include "core/rules/rule.h"

/* What takes the arguments, which decides what can be said of a flag that is not among them. */
enum entry_script {
	ENTRY_STOCK,  /* one of Megatron-LM's own scripts */
	ENTRY_UNSAID, /* bare flags */
	ENTRY_OWN,    /* the user's script, which may add flags and defaults */
	ENTRY_LATER   /* a plan's flags, to which a job script will add data and a schedule */
};

struct trainer_start {
	enum entry_script entry;
	struct words words;	 /* the arguments, without the script */
	size_t first_own;	 /* of the words, the first that the user would count */
	bool open;		 /* an unexpanded variable may hold more */
	const struct plan *plan; /* the sizes that the words give, the GPU and the release */
	const struct env *env;	 /* NULL if the variables are unknown */
	bool env_is_final;	 /* nothing will set a variable that it lacks */
	/* Flags that smoe wrote for the newest release, so that older ones need not be named. */
	struct words planned;
};

/* Whether the arguments state nearly all that Megatron-LM cannot start without. */
bool flag_rules_is_whole(struct arena *arena, const struct words *words);

/*
 * Each finding's `flags` are the given ones without which it would not arise. Nothing is added
 * under the name of a rule that `findings` already has.
 */
void flag_rules_judge(const struct trainer_start *start, struct findings *findings);

/* The same for the flags that smoe writes for a plan, the model's included. `env` may be NULL. */
void flag_rules_judge_plan(const struct plan *plan, const struct env *env,
			   struct findings *findings);

#endif
