/* A recipe as the YAML that recipe_load() reads back. */
#ifndef SMOE_RECIPE_WRITE_H
#define SMOE_RECIPE_WRITE_H

#include "core/recipe/recipe.h"

/* Its description, keys, variables (overrides among them) and notes; nothing is left to extend. */
const char *recipe_write(struct arena *arena, const struct recipe *recipe);

#endif
