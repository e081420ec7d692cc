/* A recipe's keys as Megatron-LM's flags and Megatron-Bridge's overrides, in both directions. */
#ifndef SMOE_FLAGS_H
#define SMOE_FLAGS_H

#include "core/plan/plan.h"

/* How each precision is spelled; the last row has no name. */
struct precision {
	const char *name;
	const char *fp8_recipe; /* NULL unless FP8 */
	const char *fp8_format;
};

extern const struct precision precisions[];

/*
 * Megatron-LM's flags for everything but the model's shape. No word holds a space, a * or a
 * bracket, so a shell can expand them unquoted.
 */
struct words flags_write_megatron(struct arena *arena, const struct plan *plan);

/* The same as Megatron-Bridge's KEY=VALUE overrides. */
struct words flags_write_bridge(struct arena *arena, const struct plan *plan);

/* What a command line says. */
struct flags {
	struct recipe *recipe;		   /* the keys that it states with a literal value */
	const char *unreadable[KEY_COUNT]; /* the text, where it is not a value: "$TP" */
	const char *stated_by[KEY_COUNT];  /* the flag or override, as it is written */
	struct variables given;		   /* every --flag, last repeat winning; "" for a switch */
	bool megatron;			   /* a size is spelled as only Megatron-LM spells it */
	bool other;			   /* one is spelled as Bridge, NeMo or ms-swift do */
};

/* Never fails: words that it does not know are someone else's. */
struct flags flags_read(struct arena *arena, const struct words *words);

/* The value of a --flag, "" for a switch, or NULL if it is absent. */
const char *flags_given(const struct flags *flags, const char *flag);

/* Whether this is a flag without a value that changes what flags_read() makes of a command. */
bool flags_is_switch(const char *flag);

/*
 * States what Megatron-LM assumes for the flags that are absent, where a rule depends on it. What
 * it would take from a checkpoint instead becomes unspecified.
 */
void flags_assume_defaults(struct arena *arena, struct flags *flags);

/* For a model that is defined elsewhere: an absent flag then does not mean an absent feature. */
void flags_leave_model_open(struct arena *arena, struct flags *flags, const char *origin);

#endif
