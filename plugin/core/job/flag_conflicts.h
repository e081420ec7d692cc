/*
 * A built-in recipe's flags suit its own keys. Where a user's keys would make one of them fail, as
 * precision=bf16 does --fp8-param-gather, the recipe does without that flag.
 */
#ifndef SMOE_FLAG_CONFLICTS_H
#define SMOE_FLAG_CONFLICTS_H

#include "core/recipe/recipe.h"

/* Sets recipe->left_out afresh. A clash with one of the user's own flags is left to the verdict. */
void flag_conflicts_resolve(struct arena *arena, struct recipe *recipe);

#endif
