/*
 * Megatron-Bridge's configuration as a flat map, such as model.num_layers to 61. A value is written
 * as an override would give it, without quotes: null, true, 4096 or [attn,moe]. Its location is
 * the word that the user set it with, or NULL.
 *
 * A recipe has a thousand fields, so the list is kept sorted. Change it only through this header.
 */
#ifndef SMOE_FIELDS_H
#define SMOE_FIELDS_H

#include "core/base/variables.h"

/* NULL if there is no such field. */
const struct variable *fields_find(const struct variables *fields, const char *key);
const char *fields_get(const struct variables *fields, const char *key);

bool fields_is(const struct variables *fields, const char *key, const char *value);

/* Whether the field is there, and is neither null, false nor empty. */
bool fields_on(const struct variables *fields, const char *key);

/* `fallback` unless it is a positive number. */
long fields_number(const struct variables *fields, const char *key, long fallback);

/* The items of a list, or the one value; none for null. */
struct words fields_items(struct arena *arena, const struct variables *fields, const char *key);

/* Those whose keys start so, in the same storage. */
struct variables fields_below(const struct variables *fields, const char *prefix);

void fields_put(struct arena *arena, struct variables *fields, struct variable field);
/* The same without a location. */
void fields_set(struct arena *arena, struct variables *fields, const char *key, const char *value);

/* Removes the field, or the whole section of that name. */
void fields_remove(struct arena *arena, struct variables *fields, const char *key);

#endif
