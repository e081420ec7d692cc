/* Reading recipes and model shapes from YAML. */
#ifndef SMOE_RECIPE_FILE_H
#define SMOE_RECIPE_FILE_H

#include "core/recipe/catalog.h"

/* By name or path. Errors name the file, the line and the key. */
struct recipe *recipe_load(struct arena *arena, const struct catalog *catalog,
			   const char *reference, struct error *error);

/* The same for a user's file that is already parsed. */
struct recipe *recipe_from_document(struct arena *arena, const struct catalog *catalog,
				    const struct node *root, struct error *error);

/* Replaces the whole model section with the named shape, or with nothing for `none`. */
bool recipe_use_model(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		      const char *name, const char *location, struct error *error);

#endif
