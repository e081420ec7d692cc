/*
 * A recipe's flags that have no key: the values of `args` and `model_args`.
 *
 * A few flags stand here although they have a key, because they say more than it does: see
 * flag_adds_to_key(). Such a flag replaces the one that the key alone would be written as. In a
 * recipe for a whole command, `--flag=` stands here too, and keeps smoe from writing that flag.
 */
#ifndef SMOE_RECIPE_ARGS_H
#define SMOE_RECIPE_ARGS_H

#include "core/flags/flag_list.h"
#include "core/recipe/recipe.h"

static inline bool key_holds_flags(enum key_id id)
{
	return id == KEY_ARGS || id == KEY_MODEL_ARGS;
}

/* Which of the two holds the flags that add detail to a key. */
static inline enum key_id args_key_beside(enum key_id id)
{
	if (keys[id].section == SECTION_MODEL)
		return KEY_MODEL_ARGS;
	return KEY_ARGS;
}

/* Get a copy of the flags of KEY_ARGS or KEY_MODEL_ARGS, and store a changed copy. */
struct flag_list recipe_flags(struct arena *arena, const struct recipe *recipe, enum key_id id);
void recipe_put_flags(struct arena *arena, struct recipe *recipe, enum key_id id,
		      const struct flag_list *flags);

/* The same flags as words. */
struct words recipe_args(struct arena *arena, const struct recipe *recipe, enum key_id id);

/* The flag in either list, whether or not it is used; NULL if it is in neither. */
const struct argument *recipe_stored_flag(const struct recipe *recipe, enum flag_id flag);

/* Whether the trainer gets that flag. */
bool recipe_uses_flag(const struct recipe *recipe, enum flag_id flag);

/* The flag's first value, or else its default. The text is NULL and the number 0 without either. */
const char *recipe_flag_text(const struct recipe *recipe, enum flag_id flag);
bool recipe_flag_is(const struct recipe *recipe, enum flag_id flag, const char *text);
double recipe_flag_number(const struct recipe *recipe, enum flag_id flag);

/* Whether the flag is stored as a built-in recipe or model has it. Only those are ever left out. */
bool recipe_flag_is_builtin(const struct recipe *recipe, enum flag_id flag);

#endif
