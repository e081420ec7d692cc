/* A list of words, cut into flags and their values as Megatron-LM's parser cuts it. */
#ifndef SMOE_ARGUMENTS_H
#define SMOE_ARGUMENTS_H

#include "core/base/words.h"
#include "core/flags/flag.h"

/* One flag with its values, or one word that no flag takes. */
struct argument {
	const char *spelling; /* as written, without any =VALUE; NULL for such a word */
	enum flag_id id;      /* FLAG_COUNT unless some release has the flag */
	bool negated;
	bool attached;	     /* its one value was written after = */
	struct words values; /* an unknown flag takes all that follow it */
	size_t place;	     /* of its first word, from 0 */
};

struct arguments {
	struct argument *items;
	size_t count;
	unsigned *last; /* for each flag: 1 + the index of its last repeat, or 0 */
};

/* Whether a shell has yet to expand the word. */
bool word_is_unexpanded(const char *word);

/* Never fails: what is wrong with the words is for the rules to say. */
struct arguments arguments_parse(struct arena *arena, const struct words *words, unsigned release);

/* The last repeat of a flag, which is the one that counts; NULL if it is absent or negated. */
const struct argument *arguments_get(const struct arguments *arguments, enum flag_id id);

/* The same for the first of those flags that is given. */
const struct argument *arguments_get_any(const struct arguments *arguments, const enum flag_id *ids,
					 size_t count);

/* The same for the flags that name data to train on. */
const struct argument *arguments_training_data(const struct arguments *arguments);

/* A flag's first value, "" for a switch, or NULL likewise. */
const char *arguments_value(const struct arguments *arguments, enum flag_id id);

/* Appends an argument's words, as it was written. */
void argument_write(struct arena *arena, const struct argument *argument, struct words *words);

#endif
