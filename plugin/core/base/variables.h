/* Environment variables as recipes, overrides and site files state them. */
#ifndef SMOE_VARIABLES_H
#define SMOE_VARIABLES_H

#include "core/base/document.h"

struct variable {
	const char *name;
	const char *value;    /* NULL drops the variable */
	const char *location; /* may be NULL */
};

/* A zeroed list is empty. Names are unique; the strings are not copied. */
struct variables {
	struct variable *items;
	size_t count;
};

struct variable *variables_find(const struct variables *variables, const char *name);
/* NULL if there is no such variable, or it is dropped. */
const char *variables_value(const struct variables *variables, const char *name);
void variables_put(struct arena *arena, struct variables *variables, struct variable variable);
/* Both put a variable without a location. */
void variables_set(struct arena *arena, struct variables *variables, const char *name,
		   const char *value);
void variables_set_number(struct arena *arena, struct variables *variables, const char *name,
			  long number);

void variables_remove(struct variables *variables, const char *name);
struct variables variables_copy(struct arena *arena, const struct variables *variables);

bool variable_name_is_valid(const char *name);

/* Like variables_put(), for input: refuses a bad name, one that smoe or Slurm owns, or too much. */
bool variables_accept(struct arena *arena, struct variables *variables, struct variable variable,
		      struct error *error);

/* Reads an `env` map, whose names and values are verbatim, on top of `variables`. */
bool variables_read(struct arena *arena, const struct entry *entry, struct variables *variables,
		    struct error *error);

/* The value of `name` in a NULL-terminated array of NAME=VALUE, which may itself be NULL. */
const char *environ_get(const char *const *environment, const char *name);

#endif
