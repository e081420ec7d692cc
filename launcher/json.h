/* The engine's values as JSON. Each function that returns an object passes on its ownership. */
#ifndef SMOE_JSON_H
#define SMOE_JSON_H

#include <json-c/json.h>

#include "core/job/fixes.h"

/* null for NULL. Valid whatever bytes the text holds. */
json_object *json_text(const char *text);

/* null for 0, which the engine uses for unknown. */
json_object *json_known(long number);

/* null unless it is above 0. */
json_object *json_figure(double figure);

json_object *json_words(const struct words *words);
json_object *json_value(const struct recipe *recipe, enum key_id id);
json_object *json_plan(const struct plan *plan);
json_object *json_findings(const struct findings *findings);
json_object *json_fixes(struct arena *arena, const struct fixes *fixes);
json_object *json_env(const struct env *env, bool redacted);

struct json_member {
	const char *key;
	json_object *value;
};

/* Both take members as { "key", value }, own the values from then on, and return the object. */
#define JSON_OBJECT(...) JSON_ADD(json_object_new_object(), __VA_ARGS__)
#define JSON_ADD(object, ...) json_add(object, (const struct json_member[]){ __VA_ARGS__, { 0 } })
json_object *json_add(json_object *object, const struct json_member *members);

/* Prints to standard output, and frees. */
void json_print(json_object *root);

#endif
