/* New values for a configuration's flags and variables, written into its text. */
#ifndef SMOE_CHANGES_H
#define SMOE_CHANGES_H

#include "launcher/import/config.h"

struct change {
	const char *section; /* ENV_VARS, or a run's name */
	const char *name;
	const char *from;
	const char *to; /* NULL removes the entry */
};

struct changes {
	struct change *items;
	size_t count;
};

/* Adds nothing if the section has no such entry. */
void changes_add(struct arena *arena, struct changes *changes, const struct config *config,
		 const char *section, const char *name, const char *to);

/* Fails unless the result, read afresh, differs from the original by exactly these changes. */
bool changes_apply(struct arena *arena, const struct changes *changes,
		   const struct config *original, struct config *result, struct error *error);

/* "--flag 2 -> 1, --other removed". Printable. */
const char *changes_describe(struct arena *arena, const struct changes *changes);

#endif
