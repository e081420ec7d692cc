/* Other recipes for the same model. Finding them reads the whole catalogue. */
#ifndef SMOE_SIBLINGS_H
#define SMOE_SIBLINGS_H

#include "core/recipe/catalog.h"

struct sibling {
	const struct recipe *recipe;
	double distance;
};

struct siblings {
	struct sibling *items;
	size_t count;
};

/*
 * The catalogue's recipes for this recipe's model, its namesake included, most alike first. Those
 * that cannot be read are left out.
 */
struct siblings siblings_find(struct arena *arena, const struct catalog *catalog,
			      const struct recipe *recipe);

#endif
