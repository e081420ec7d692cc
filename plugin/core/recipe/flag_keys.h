/* Which of Megatron-LM's flags stand for a recipe key, and what they say about it. */
#ifndef SMOE_FLAG_KEYS_H
#define SMOE_FLAG_KEYS_H

#include "core/flags/flag_list.h"
#include "core/recipe/recipe.h"

/* The key that a flag states, alone or with others; KEY_COUNT if there is none. */
enum key_id flag_key(enum flag_id flag);

/* The same question for one key, which is quicker to answer. */
bool key_has_flag(enum key_id id, enum flag_id flag);

/* Whether the recipe stores a flag that takes the place of the key's own, as --quick-geglu does. */
bool key_has_variant(const struct recipe *recipe, enum key_id id);

/* Whether a key's value depends on several flags at once, as `precision` does. */
bool key_is_compound(enum key_id id);

/* The switch without which Megatron-LM ignores the key's flag; FLAG_COUNT if there is none. */
enum flag_id key_gate(enum key_id id);

/* What some arguments say about one key. */
struct statement {
	const char *text; /* not yet checked by value_parse(); NULL if they say nothing */
	const char *flag; /* the one to point a user to */
};

/* Takes no notice of the key's gate. */
struct statement key_read(struct arena *arena, const struct arguments *arguments, enum key_id id);

/* Whether that text lacks a part that another flag must give, as full recomputation its method. */
bool key_is_half_said(enum key_id id, const char *text);

/*
 * value_parse() for what flags say. It fails on a value that Megatron-LM would not take as that
 * one, such as SELECTIVE. The error names the cause, and the statement then the flag.
 */
bool key_parse_flags(struct arena *arena, const struct arguments *arguments, enum key_id id,
		     struct statement *statement, struct value *value, struct error *error);

/* The flags that a key's value stands for, in the newest release's spelling. `text` may be NULL. */
struct flag_list key_spell(struct arena *arena, enum key_id id, const char *text);

/*
 * Whether one of the `given` flags of a key must be stored beside it, since the key's value `text`
 * would not be written as that flag. With `verbatim`, another name for the key's flag counts too.
 */
bool flag_adds_to_key(struct arena *arena, const struct flag_list *given,
		      const struct argument *argument, const char *text, bool verbatim);

#endif
