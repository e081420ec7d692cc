/*
 * smoe 0.1.0 derived three variables from the model's name, which recipes now store. A plan that it
 * froze lacks them, and a node reads no recipe, so they are added when such a plan is read. A newer
 * plan that is meant to be without them says so in a field of its own.
 */
#ifndef SMOE_FROZEN_UPGRADE_H
#define SMOE_FROZEN_UPGRADE_H

#include "core/recipe/recipe.h"

/* Those that smoe 0.1.0 would have derived for the recipe, and that it does not store. */
struct variables frozen_upgrade_variables(struct arena *arena, const struct recipe *recipe);

#endif
