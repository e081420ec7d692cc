/*
 * Setting a key as a user does, in a file or an override. Flags add up, and one that has a key
 * becomes a value of that key, so that the rules and the policy see it. Errors name the cause, but
 * not the key or the place.
 */
#ifndef SMOE_RECIPE_SET_H
#define SMOE_RECIPE_SET_H

#include "core/recipe/recipe_args.h"

bool recipe_set(struct arena *arena, struct recipe *recipe, enum key_id id, const char *text,
		const char *location, struct error *error);

/* The steps of recipe_set(), for overrides, which record each step. */

/* What some flags come to. To apply it, set the keys and then add the flags. */
struct flag_changes {
	const char *values[KEY_COUNT]; /* as value_parse() spells them; NULL for no change */
	struct flag_list model_args;
	struct flag_list args;
};

/* `list` is the key that the text was given for. */
bool recipe_weigh_flags(struct arena *arena, const struct recipe *recipe, enum key_id list,
			const char *text, struct flag_changes *changes, struct error *error);

/* Before a key takes the value `text`: removes the flags that added detail to its last one. */
void recipe_drop_details(struct arena *arena, struct recipe *recipe, enum key_id id,
			 const char *text);

bool recipe_add_flags(struct arena *arena, struct recipe *recipe, enum key_id list,
		      const struct flag_list *flags, const char *location, struct error *error);

#endif
