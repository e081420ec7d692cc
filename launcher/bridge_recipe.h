/* The recipe of Megatron-Bridge's own that smoe's overrides are meant to go on top of. */
#ifndef SMOE_BRIDGE_RECIPE_H
#define SMOE_BRIDGE_RECIPE_H

#include "core/recipe/catalog.h"

/* All NULL if none is known. */
struct bridge_recipe {
	const char *function; /* what Bridge's --recipe takes */
	const char *source;   /* REPOSITORY@COMMIT:FILE#FUNCTION */
	const char *lender;   /* the sibling that cites it, where the recipe itself cites none */
};

/* The one that the recipe cites, or else that of its nearest sibling on the same GPU. */
struct bridge_recipe bridge_recipe_for(struct arena *arena, const struct catalog *catalog,
				       const struct recipe *recipe);

#endif
