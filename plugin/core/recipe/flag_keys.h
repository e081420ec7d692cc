/* Which of Megatron-LM's flags stand for a recipe key, and what they say about it. */
#ifndef SMOE_FLAG_KEYS_H
#define SMOE_FLAG_KEYS_H

#include "core/flags/arguments.h"
#include "core/recipe/keys.h"

/* The key that a flag states, alone or with others; KEY_COUNT if there is none. */
enum key_id flag_key(enum flag_id flag);

/* The flags that may stand in `args` beside a key, because they say more than its value does. */
struct words key_detail_flags(struct arena *arena, enum key_id id);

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

/* The flags that a value of a compound key stands for, in the newest release's spelling. */
struct words key_spell(struct arena *arena, enum key_id id, const char *text);

#endif
