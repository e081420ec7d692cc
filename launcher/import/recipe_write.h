/* Writing YAML through libyaml's emitter: a whole recipe, or one value for a file with comments. */
#ifndef SMOE_RECIPE_WRITE_H
#define SMOE_RECIPE_WRITE_H

#include "core/recipe/recipe.h"

/*
 * What recipe_load() reads back: the description, keys, variables (overrides among them) and
 * notes. Everything is written out, so the result extends no other recipe.
 */
const char *recipe_write(struct arena *arena, const struct recipe *recipe);

/* `text` on one line, quoted where needed to stand as a key or a value anywhere in a file. */
const char *recipe_write_scalar(struct arena *arena, const char *text);

#endif
