/*
 * Folding more flags into a recipe: those that have a key become values of that key, so that the
 * rules and the policy see them. A flag that says more than its key can, as --fp8-format e4m3 does
 * beside fp8cs, sets the key and is kept too.
 */
#ifndef SMOE_ARGS_FOLD_H
#define SMOE_ARGS_FOLD_H

#include "core/flags/flag_list.h"
#include "core/recipe/recipe.h"

/* To apply it, set the keys, and then add the flags. Folding those flags again changes nothing. */
struct folded {
	const char *values[KEY_COUNT]; /* as value_parse() spells them; NULL for no change */
	struct flag_list model_args;
	struct flag_list args;
};

/* `list` is the key that the flags were given for. The error names the flag, but not the place. */
bool args_fold(struct arena *arena, const struct recipe *recipe, enum key_id list,
	       const struct flag_list *flags, struct folded *folded, struct error *error);

#endif
