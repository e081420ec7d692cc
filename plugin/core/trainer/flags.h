/* A recipe's keys as Megatron-LM's flags and Megatron-Bridge's overrides, in both directions. */
#ifndef SMOE_FLAGS_H
#define SMOE_FLAGS_H

#include "core/flags/arguments.h"
#include "core/plan/plan.h"

/*
 * Megatron-LM's flags for everything but the model, as the plan's release spells them: those of the
 * keys and then `args`, with no flag twice. A shell can expand the words unquoted.
 */
struct words flags_write_megatron(struct arena *arena, const struct plan *plan);

/* Likewise for the model's architecture: its keys and then `model_args`. */
struct words flags_write_model(struct arena *arena, const struct plan *plan);

/* The same as Megatron-Bridge's KEY=VALUE overrides. */
struct words flags_write_bridge(struct arena *arena, const struct plan *plan);

/* Appends what the trainer cannot start without, of the flags that stand next to `key`. */
void flags_add_companions(struct arena *arena, unsigned features, enum key_id key, bool bridge,
			  struct words *words);

/* The program that takes the arguments. Each has defaults and a spelling of its own. */
enum front_end {
	FRONT_END_MEGATRON,
	FRONT_END_MODELZOO, /* a file of Megatron-MoE-ModelZoo, whose runner calls Megatron-LM */
	FRONT_END_BRIDGE,
	FRONT_END_NEMO,
	FRONT_END_SWIFT
};

/* Whether Megatron-LM's own parser and argument check see the command. */
static inline bool front_end_is_megatron(enum front_end front_end)
{
	return front_end == FRONT_END_MEGATRON || front_end == FRONT_END_MODELZOO;
}

/* What a command line says. */
struct flags {
	enum front_end front_end;
	/*
	 * The trainer's own words, without its launcher's. For another front end than Megatron-LM,
	 * the settings that Megatron-LM has a flag for, in that spelling.
	 */
	struct words words;
	struct arguments arguments; /* those words, as the newest release parses them */

	struct recipe *recipe;		   /* the keys that it states with a literal value */
	const char *unreadable[KEY_COUNT]; /* the text, where it is not a value: "$TP" */
	const char *stated_by[KEY_COUNT];  /* the flag or override, as it is written */
	struct variables given;		   /* every --flag, last repeat winning; "" for a switch */
	bool megatron;			   /* a size is spelled as only Megatron-LM spells it */
	bool other;			   /* one is spelled as Bridge, NeMo or ms-swift do */
};

/* Takes a whole command or bare flags, and never fails. It leaves the recipe's `args` unset. */
struct flags flags_read(struct arena *arena, const struct words *words);

/* The value of a --flag, even a launcher's, with - for _; "" for a switch, or NULL if it is absent.
 */
const char *flags_given(const struct flags *flags, const char *flag);

/*
 * States what the front end assumes for the flags that are absent, where a rule depends on it. What
 * it would take from a checkpoint or from a recipe of its own instead becomes unspecified.
 */
void flags_assume_defaults(struct arena *arena, struct flags *flags);

#endif
