/* --set and --moe-set: changes to a recipe, which it remembers. */
#ifndef SMOE_OVERRIDES_H
#define SMOE_OVERRIDES_H

#include "core/flags/flag_list.h"
#include "core/recipe/catalog.h"

/* Appends the KEY=VALUE pairs of one option's text. A comma starts a pair only before KEY=. */
bool overrides_split(struct arena *arena, const char *text, struct words *pairs,
		     struct error *error);

/*
 * Assigns the pairs in order, and judges nothing; job/amend.h has the whole step. Only `model`
 * needs the catalogue, which may otherwise be NULL. After an error the recipe is part changed.
 * `args=--num-layers 4 --lr 1` is remembered as the two pairs `layers=4` and `args=--lr 1`.
 */
bool overrides_assign(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		      const struct words *pairs, struct error *error);

/*
 * Adds a copy of the pair, in place of an earlier one for its key, except that flags add up. False
 * if it was there already.
 */
bool overrides_put(struct arena *arena, struct words *pairs, const char *pair);

/* Whether one of the recipe's overrides sets this key. */
bool overrides_include(const struct recipe *recipe, enum key_id id);

/* The flags that the overrides of `args` or `model_args` give or take out, in order. */
struct flag_list overrides_flags(struct arena *arena, const struct recipe *recipe, enum key_id id);

/* Whether the pair is model=PATH, and whether any of the recipe's overrides is. */
bool override_names_a_model_file(const char *pair);
bool overrides_name_a_model_file(const struct recipe *recipe);

#endif
