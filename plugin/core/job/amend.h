/*
 * Applying a user's overrides and skips to a recipe. If an override would make one of the recipe's
 * stored variables fail, that variable moves to recipe->rederived, and smoe derives it again.
 * A built-in flag that would fail is left out: see flag_conflicts.h.
 */
#ifndef SMOE_AMEND_H
#define SMOE_AMEND_H

#include "core/recipe/overrides.h"

/* The arguments are those of overrides_assign(). */
bool amend_recipe(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		  const struct words *pairs, struct error *error);

/* The same without the search for flags to leave out, which changes no key and no variable. */
bool amend_settings(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		    const struct words *pairs, struct error *error);

/* amend_recipe() for the texts of several options, each of which may hold several pairs. */
bool amend_recipe_texts(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
			const struct words *texts, struct error *error);

/* Adds comma-separated rule names to recipe->skips. */
bool amend_skips(struct arena *arena, struct recipe *recipe, const char *list, struct error *error);

#endif
