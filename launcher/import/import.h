/* A recipe from a trainer's flags, with a cause and a place for each value that it cannot take. */
#ifndef SMOE_IMPORT_H
#define SMOE_IMPORT_H

#include "core/trainer/flags.h"

struct imported {
	struct flags flags;
	const char *problems[KEY_COUNT]; /* why a key that matters has no value */
};

/* `places` is the YAML map that the words were made from, or NULL for a command line. */
struct imported import_flags(struct arena *arena, const struct words *words,
			     const struct node *places);

/* Says how much of its command the recipe holds, where the words alone do not show that. */
void import_settle_extent(struct arena *arena, struct recipe *recipe, enum extent extent);

/* The first key with a problem that no override has settled since, or KEY_COUNT. */
enum key_id import_unsettled(const struct imported *imported);

/* The file's stem, or its directory's name if many files have its name, as those in `usual` do. */
const char *import_name(struct arena *arena, const char *path, const char *usual);

#endif
