/* --set, --moe-set and --skip: changes to a recipe, which it remembers. */
#ifndef SMOE_OVERRIDES_H
#define SMOE_OVERRIDES_H

#include "core/recipe/catalog.h"

/* Appends the KEY=VALUE pairs of one option's text. A comma starts a pair only before KEY=. */
bool overrides_split(struct arena *arena, const char *text, struct words *pairs,
		     struct error *error);

/*
 * Applies pairs in order. A stored variable that they make fatal moves to recipe->yielded. The
 * catalogue is read only for `model`. After an error the recipe is part changed.
 */
bool overrides_apply(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		     const struct words *pairs, struct error *error);

/* Both steps, for each of several options' texts. */
bool overrides_apply_texts(struct arena *arena, const struct catalog *catalog,
			   struct recipe *recipe, const struct words *texts, struct error *error);

/* What stands before the = of a pair. */
const char *override_key(struct arena *arena, const char *pair);

/* Adds comma-separated rule names to recipe->skips. */
bool overrides_skip(struct arena *arena, struct recipe *recipe, const char *rules,
		    struct error *error);

#endif
