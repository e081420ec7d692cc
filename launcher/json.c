#include "launcher/json.h"

#include <stdio.h>

json_object *json_text(const char *text)
{
	struct arena scratch = { 0 };
	json_object *string = text ? json_object_new_string(text_valid_utf8(&scratch, text)) : NULL;

	arena_release(&scratch);
	return string;
}

json_object *json_known(long number)
{
	return number ? json_object_new_int64(number) : NULL;
}

void json_put(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
}

json_object *json_words(const struct words *words)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < words->count; i++)
		json_object_array_add(list, json_text(words->items[i]));
	return list;
}

json_object *json_value(const struct recipe *recipe, enum key_id id)
{
	const struct value *value = &recipe->values[id];

	if (keys[id].type == TYPE_SWITCH && (value->number || recipe_off(recipe, id)))
		return json_object_new_boolean(value->number != 0);
	if (keys[id].type == TYPE_NUMBER && (value->number || recipe_is(recipe, id, "0")))
		return json_object_new_int64(value->number);
	return json_text(value->text);
}

json_object *json_plan(const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	const struct {
		const char *name;
		long number;
	} derived[] = {
		{ "gpus", plan->gpus },
		{ "gpus_per_node", plan->gpus_per_node },
		{ "nodes", plan->nodes },
		{ "segment", plan->segment },
		{ "layers", plan->layers },
		{ "tp", plan->tp },
		{ "pp", plan->pp },
		{ "vpp", plan->vpp },
		{ "cp", plan->cp },
		{ "ep", plan->ep },
		{ "etp", plan->etp },
		{ "dp", plan->dp },
		{ "edp", plan->edp },
		{ "microbatches", plan->microbatches },
		{ "stages", recipe->layout ? recipe->layout->stages : plan->pp * plan->vpp },
	};
	json_object *object = json_object_new_object();

	json_put(object, "recipe", json_text(recipe->name));
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (recipe->values[id].state != VALUE_UNSET)
			json_put(object, keys[id].name, json_value(recipe, id));
	for (size_t i = 0; i < COUNT_OF(derived); i++)
		json_put(object, derived[i].name, json_known(derived[i].number));
	if (recipe->values[KEY_VPP].state == VALUE_UNSPECIFIED && plan->vpp == 1)
		json_put(object, "vpp", json_value(recipe, KEY_VPP));
	json_put(object, "gpu", json_text(plan->gpu ? plan->gpu->name : NULL));
	json_put(object, "sp", json_object_new_boolean(plan->sp));
	json_put(object, "mtp_layers", json_object_new_int64(plan->mtp_layers));
	return object;
}

json_object *json_findings(const struct findings *findings)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < findings->count; i++) {
		json_object *object = json_object_new_object();

		json_put(object, "rule", json_text(findings->items[i].rule));
		json_put(object, "severity",
			 json_text(severity_names[findings->items[i].severity]));
		json_put(object, "message", json_text(findings->items[i].message));
		json_object_array_add(list, object);
	}
	return list;
}

json_object *json_env(const struct env *env)
{
	json_object *object = json_object_new_object();

	for (size_t i = 0; i < env->count; i++)
		if (env->items[i].value)
			json_put(object, env->items[i].name, json_text(env->items[i].value));
	return object;
}

void json_print(json_object *root)
{
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY |
							  JSON_C_TO_STRING_SPACED |
							  JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}
