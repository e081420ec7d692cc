/* Finding recipes and model shapes by name. */
#ifndef SMOE_CATALOG_H
#define SMOE_CATALOG_H

#include "core/recipe/recipe.h"

struct catalog {
	struct words site_dirs;	   /* searched first; their shapes are in DIR/models */
	const char *data_dir;	   /* holds the built-in recipes/ and models/ */
	const struct trust *trust; /* if set, every file read must be safe from other users */
};

enum catalog_kind {
	CATALOG_RECIPES,
	CATALOG_MODELS
};

/* Whether a reference is a path: it has a slash, or ends in .yaml or .yml. */
bool catalog_is_path(const char *reference);

/*
 * The file for `name` in the first directory from *place on that has one, or NULL. Leaves *place
 * at that directory; the built-in one is number site_dirs.count. Never leaves the directories,
 * whatever the name holds.
 */
const char *catalog_find(struct arena *arena, const struct catalog *catalog, enum catalog_kind kind,
			 const char *name, size_t *place);

/* Sorted, each once. */
struct words catalog_names(struct arena *arena, const struct catalog *catalog,
			   enum catalog_kind kind);

/* Always false: says that there is no such name, and suggests the nearest. */
bool catalog_unknown(struct arena *arena, const struct catalog *catalog, enum catalog_kind kind,
		     const char *name, struct error *error);

/* A file's name without its directory and ending. */
const char *catalog_stem(struct arena *arena, const char *path);

#endif
