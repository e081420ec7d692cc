/* The recipe of Megatron-Bridge's own that smoe's overrides are meant to go on top of. */
#ifndef SMOE_BRIDGE_RECIPE_H
#define SMOE_BRIDGE_RECIPE_H

#include "core/recipe/catalog.h"

/* All NULL if none is known. */
struct bridge_recipe {
	const char *function; /* what Bridge's --recipe takes */
	const char *source;   /* REPOSITORY@COMMIT:FILE#FUNCTION */
	const char *own;      /* the one that the recipe is from, if --recipe cannot reach that */
	const char *lender;   /* the sibling that cites it, where the recipe itself cites none */
};

/*
 * The first function that the recipe's sources cite, with a second as its own. A recipe that cites
 * none gets that of its nearest sibling on the same GPU.
 */
struct bridge_recipe bridge_recipe_for(struct arena *arena, const struct catalog *catalog,
				       const struct recipe *recipe);

/* "--recipe NAME", and how that function relates to the recipe. NULL if none is known. */
const char *bridge_recipe_option(struct arena *arena, const struct bridge_recipe *bridge);
const char *bridge_recipe_remark(struct arena *arena, const struct bridge_recipe *bridge);

#endif
