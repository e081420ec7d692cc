/* The tuned environment: derived from the plan, then overlaid by recipe, site and user. */
#ifndef SMOE_ENV_H
#define SMOE_ENV_H

#include "core/env/derive.h"
#include "core/site/site.h"

/* Weakest first. */
enum env_source {
	FROM_DERIVED,
	FROM_RECIPE,
	FROM_SITE,
	FROM_USER,
	FROM_OVERRIDE,
	FROM_LOCKED,
	ENV_SOURCE_COUNT
};

extern const char *const env_source_names[ENV_SOURCE_COUNT];

struct env_variable {
	const char *name;
	const char *value; /* NULL: the task must not have it */
	enum env_source source;
	const char *tuned;     /* what the recipe alone gives; may be NULL */
	const char *displaced; /* a value that the user's replaced, or the user's that a lock did */
	const char *whose;     /* for a message, in place of its source's name; may be NULL */
};

/* Sorted by name. Holds none of the user's variables that the recipe has nothing to do with. */
struct env {
	struct env_variable *items;
	size_t count;
};

/* `site` and the user's `environment` may be NULL. What smoe set there earlier does not count as
 * the user's. */
struct env env_resolve(struct arena *arena, const struct plan *plan, const struct site *site,
		       const struct partition *partition, const char *const *environment);

const struct env_variable *env_find(const struct env *env, const char *name);
const char *env_value(const struct env *env, const char *name);

/* Its value for `smoe show` and `smoe check`: redacted, unless the recipe's file has it. */
const char *env_shown_value(const struct env_variable *variable);

#endif
