#include "core/recipe/recipe.h"

#include "core/base/text.h"

const char *const origin_names[ORIGIN_COUNT] = { "user", "site", "builtin" };

struct recipe *recipe_copy(struct arena *arena, const struct recipe *recipe)
{
	struct recipe *copy = arena_alloc(arena, 1, sizeof(*copy));

	*copy = *recipe;
	copy->env = variables_copy(arena, &recipe->env);
	copy->set_env = variables_copy(arena, &recipe->set_env);
	copy->rederived = variables_copy(arena, &recipe->rederived);
	copy->overrides = words_copy(arena, &recipe->overrides);
	copy->skips = words_copy(arena, &recipe->skips);
	copy->left_alone = words_copy(arena, &recipe->left_alone);
	copy->files = words_copy(arena, &recipe->files);
	return copy;
}

void recipe_put(struct arena *arena, struct recipe *recipe, enum key_id id, struct value value)
{
	bool given = value.state == VALUE_GIVEN;

	recipe->values[id] = value;
	if (id == KEY_WHOLE_COMMAND && value.state != VALUE_UNSET)
		recipe->extent = value.number ? EXTENT_WHOLE : EXTENT_PART;
	if (id == KEY_LAYOUT)
		recipe->pp_layout = given ? pp_layout_parse(arena, value.text) : NULL;
	if (id == KEY_HYBRID_PATTERN)
		recipe->hybrid = given ? hybrid_parse(arena, value.text) : NULL;
	if (id == KEY_MOE_LAYER_FREQ) {
		struct error checked_by_value_parse;
		recipe->moe_layers =
			given ? moe_layers_parse(arena, value.text, &checked_by_value_parse) : NULL;
	}
}

bool recipe_assign(struct arena *arena, struct recipe *recipe, enum key_id id, const char *text,
		   const char *location, struct error *error)
{
	struct value value;

	if (!value_parse(arena, id, text, &value, error))
		return false;
	value.location = location;
	recipe_put(arena, recipe, id, value);
	return true;
}

bool recipe_key_is_unknown(const struct recipe *recipe, enum key_id id)
{
	if (recipe_unspecified(recipe, id))
		return true;
	return recipe->extent == EXTENT_OPEN &&
	       (id == KEY_ARGS || recipe->values[id].state == VALUE_UNSET);
}

bool recipe_off(const struct recipe *recipe, enum key_id id)
{
	return recipe->values[id].state == VALUE_NONE || recipe_is(recipe, id, "no");
}

const char *recipe_text(const struct recipe *recipe, enum key_id id)
{
	return recipe_has(recipe, id) ? recipe->values[id].text : NULL;
}

bool recipe_is(const struct recipe *recipe, enum key_id id, const char *text)
{
	return text_equal(recipe_text(recipe, id), text);
}

const char *recipe_recomputed(const struct recipe *recipe)
{
	const char *own = recipe_text(recipe, KEY_RECOMPUTE);

	if (text_equal(own, "selective"))
		return "core_attn";
	if (!own)
		return NULL;
	return text_after(own, "selective:");
}

const char *recipe_label(const struct recipe *recipe)
{
	return text_or_else(recipe->name, "custom");
}

static const char *missing_variable(const struct variables *from, const struct variables *in)
{
	for (size_t i = 0; i < from->count; i++) {
		const struct variable *twin = variables_find(in, from->items[i].name);

		if (!twin || !text_equal(twin->value, from->items[i].value))
			return from->items[i].name;
	}
	return NULL;
}

const char *recipe_difference(struct arena *arena, const struct recipe *a, const struct recipe *b)
{
	const struct variables *pairs[][2] = { { &a->env, &b->env },
					       { &b->env, &a->env },
					       { &a->set_env, &b->set_env },
					       { &b->set_env, &a->set_env } };

	if (recipe_is_scripts(a) != recipe_is_scripts(b))
		return "scope";
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (!text_equal(a->values[id].text, b->values[id].text))
			return keys[id].name;
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		const char *name = missing_variable(pairs[i][0], pairs[i][1]);
		if (name)
			return text_format(arena, "env.%s", name);
	}
	return NULL;
}

void recipe_put_number(struct arena *arena, struct recipe *recipe, enum key_id id, long number)
{
	struct error error;

	recipe_assign(arena, recipe, id, text_format(arena, "%ld", number), NULL, &error);
}

void recipe_leave_sizes_open(struct arena *arena, struct recipe *recipe)
{
	static const enum key_id sizes[] = { KEY_TP, KEY_PP, KEY_CP, KEY_EP, KEY_ETP };
	struct error error;

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (recipe->values[sizes[i]].state == VALUE_UNSET)
			recipe_assign(arena, recipe, sizes[i], "unspecified", NULL, &error);
}
