#include "launcher/json.h"

#include <stdio.h>

#include "core/recipe/recipe_args.h"
#include "core/recipe/redact.h"

json_object *json_text(const char *text)
{
	struct arena scratch = { 0 };

	if (!text)
		return NULL;
	json_object *string = json_object_new_string(text_valid_utf8(&scratch, text));

	arena_release(&scratch);
	return string;
}

json_object *json_known(long number)
{
	if (!number)
		return NULL;
	return json_object_new_int64(number);
}

json_object *json_add(json_object *object, const struct json_member *members)
{
	for (; members->key; members++)
		json_object_object_add(object, members->key, members->value);
	return object;
}

json_object *json_figure(double figure)
{
	if (figure > 0)
		return json_object_new_double(figure);
	return NULL;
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
	if (!key_holds_flags(id) || !recipe_has(recipe, id))
		return json_text(value->text);
	struct arena scratch = { 0 };
	json_object *flags = json_text(redact_args(&scratch, value->text));
	arena_release(&scratch);
	return flags;
}

json_object *json_plan(const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	long stages = plan->pp * plan->vpp;
	bool vpp_unknown = recipe_unspecified(recipe, KEY_VPP) && plan->vpp == 1;
	struct plan known = plan_without_guesses(*plan);
	json_object *object = JSON_OBJECT({ "recipe", json_text(recipe->name) });

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (recipe->values[id].state != VALUE_UNSET)
			JSON_ADD(object, { keys[id].name, json_value(recipe, id) });
	if (recipe->pp_layout)
		stages = recipe->pp_layout->stages;
	json_object *vpp = vpp_unknown ? json_value(recipe, KEY_VPP) : json_known(plan->vpp);
	const char *gpu = plan->gpu ? plan->gpu->name : NULL;

	/* The plan's values replace the recipe's under the same keys. */
	return JSON_ADD(object, { "gpus", json_known(plan->gpus) },
			{ "gpus_per_node", json_known(plan->gpus_per_node) },
			{ "nodes", json_known(plan->nodes) },
			{ "segment", json_known(plan->segment) },
			{ "layers", json_known(plan->layers) },
			{ "tp", json_known(plan_known_size(plan, KEY_TP)) },
			{ "pp", json_known(plan_known_size(plan, KEY_PP)) }, { "vpp", vpp },
			{ "cp", json_known(plan_known_size(plan, KEY_CP)) },
			{ "ep", json_known(plan_known_size(plan, KEY_EP)) },
			{ "etp", json_known(plan_known_size(plan, KEY_ETP)) },
			{ "dp", json_known(known.dp) }, { "edp", json_known(known.edp) },
			{ "microbatches", json_known(known.microbatches) },
			{ "stages", json_known(stages) }, { "gpu", json_text(gpu) },
			{ "sp", json_object_new_boolean(plan->sp) },
			{ "mtp_layers", json_object_new_int64(plan->mtp_layers) });
}

json_object *json_findings(const struct findings *findings)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		json_object_array_add(
			list,
			JSON_OBJECT(
				{ "rule", json_text(finding->rule) },
				{ "severity", json_text(severity_names[finding->severity]) },
				{ "message", json_text(finding_text(findings->arena, finding)) },
				{ "file", json_text(finding->place.file) },
				{ "line", json_known(finding->place.line) }));
	}
	return list;
}

json_object *json_fixes(struct arena *arena, const struct fixes *fixes)
{
	json_object *list = json_object_new_array();

	for (size_t i = 0; i < fixes->count; i++)
		json_object_array_add(
			list,
			JSON_OBJECT({ "gpus", json_known(fixes->items[i].gpus) },
				    { "set",
				      json_text(words_join(arena, &fixes->items[i].pairs, ",")) },
				    { "bridge", json_words(&fixes->items[i].words) }));
	return list;
}

json_object *json_env(const struct env *env, bool redacted)
{
	json_object *object = json_object_new_object();

	for (size_t i = 0; i < env->count; i++) {
		const char *name = env->items[i].name;
		const char *value = env->items[i].value;

		if (!value)
			continue;
		if (redacted)
			value = env_shown_value(&env->items[i]);
		JSON_ADD(object, { name, json_text(value) });
	}
	return object;
}

void json_print(json_object *root)
{
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY |
							  JSON_C_TO_STRING_SPACED |
							  JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}
