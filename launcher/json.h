/* The engine's values as JSON. Each function that returns an object passes on its ownership. */
#ifndef SMOE_JSON_H
#define SMOE_JSON_H

#include <json-c/json.h>

#include "core/plan/fixes.h"

/* null for NULL. Valid whatever bytes the text holds. */
json_object *json_text(const char *text);

/* null for 0, which the engine uses for unknown. */
json_object *json_known(long number);

json_object *json_words(const struct words *words);
json_object *json_value(const struct recipe *recipe, enum key_id id);
json_object *json_plan(const struct plan *plan);
json_object *json_findings(const struct findings *findings);
json_object *json_env(const struct env *env);

/* Takes ownership of `value`. */
void json_put(json_object *object, const char *key, json_object *value);

/* Prints to standard output, and frees. */
void json_print(json_object *root);

#endif
