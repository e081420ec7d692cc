/* Rebuilding a job's recipe from the little that Slurm keeps of it. */
#ifndef SMOE_AUDIT_RECIPES_H
#define SMOE_AUDIT_RECIPES_H

#include "core/recipe/catalog.h"

/* Start one as `struct recipe_cache cache = { .arena = arena, .catalog = catalog };`. */
struct recipe_cache {
	struct arena *arena;
	struct catalog catalog;
	struct words names;
	struct recipe **recipes; /* one for each name; NULL where it does not load */
};

/*
 * Some things cannot be known afterwards, such as the contents of a user's own file. `best` assumes
 * what is most likely to pass a policy, and `worst` what is least likely to. `best` has no name if
 * even that is unknown.
 */
struct past_recipe {
	const struct recipe *best; /* NULL for a job without a recipe */
	const struct recipe *worst;
	bool is_from_submit_line;
};

/* Whether the controller's check has written its entry into the AdminComment, which may be NULL. */
bool past_recipe_is_recorded(const char *admin_comment);

/* Either text may be NULL. It opens no file that a user named. */
struct past_recipe past_recipe_read(struct arena *arena, struct recipe_cache *cache,
				    const char *admin_comment, const char *submit_line);

#endif
