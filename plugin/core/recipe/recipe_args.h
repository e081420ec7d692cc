/*
 * A recipe's flags that have no key: the values of `args` and `model_args`. They add up, and a
 * repeated flag replaces the earlier one.
 *
 * A few flags stand here although they have a key, because they say more than it does: see
 * key_detail_flags(). Such a flag replaces the one that the key alone would be written as.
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
	return keys[id].section == SECTION_MODEL ? KEY_MODEL_ARGS : KEY_ARGS;
}

/* The words of KEY_ARGS or KEY_MODEL_ARGS. None holds a space. */
struct words recipe_args(struct arena *arena, const struct recipe *recipe, enum key_id id);
struct flag_list recipe_flags(struct arena *arena, const struct recipe *recipe, enum key_id id);

/* Whether either holds the flag, and it is not left out. */
bool recipe_uses_flag(const struct recipe *recipe, enum flag_id flag);

/* The flag's first value, or else its default. The text is NULL and the number 0 without either. */
const char *recipe_flag_text(struct arena *arena, const struct recipe *recipe, enum flag_id flag);
bool recipe_flag_is(const struct recipe *recipe, enum flag_id flag, const char *text);
double recipe_flag_number(const struct recipe *recipe, enum flag_id flag);

/* Whether the flag is stored as a built-in recipe or model has it. Only those are ever left out. */
bool recipe_flag_is_builtin(const struct recipe *recipe, const char *spelling);

/* Both replace the words. */
void recipe_put_args(struct arena *arena, struct recipe *recipe, enum key_id id,
		     const struct words *words);
void recipe_put_flags(struct arena *arena, struct recipe *recipe, enum key_id id,
		      const struct flag_list *flags);

/*
 * Sets any key as a user does, in a file or an override: flags are folded (args_fold.h) and add up,
 * and another key's value replaces the flags that added detail to its last one. The error names
 * the cause, but not the key or the place.
 */
bool recipe_set(struct arena *arena, struct recipe *recipe, enum key_id id, const char *text,
		const char *location, struct error *error);

/* Two steps of that. The first comes before a key takes the value `text`. */
void recipe_drop_details(struct arena *arena, struct recipe *recipe, enum key_id id,
			 const char *text);
bool recipe_add_flags(struct arena *arena, struct recipe *recipe, enum key_id id,
		      const struct flag_list *flags, const char *location, struct error *error);

/* Folds the stored flags afresh. That changes nothing in a recipe that recipe_set() made. */
bool recipe_refold(struct arena *arena, struct recipe *recipe, struct error *error);

#endif
