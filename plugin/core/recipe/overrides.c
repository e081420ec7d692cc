#include "core/recipe/overrides.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/args_text.h"
#include "core/recipe/recipe_file.h"
#include "core/recipe/recipe_set.h"

#define LOCATION "--set"

static const char *variable_name(const char *key)
{
	if (strncasecmp(key, "env.", 4) != 0)
		return NULL;
	return key + 4;
}

/* The word before the = if `text` starts like a pair, else NULL. */
static const char *leading_key(struct arena *arena, const char *text)
{
	const char *start = text + strspn(text, " ");
	const char *end = start;

	while (isalnum((unsigned char)*end) || (*end && strchr("_.-", *end)))
		end++;
	if (end == start || end[strspn(end, " ")] != '=')
		return NULL;
	return arena_strndup(arena, start, (size_t)(end - start));
}

/* In a variable or a flag, "a=1,b=2" is plain text, unless b is a key or a typo of one. */
static bool looks_like_key(const char *word)
{
	if (variable_name(word) || key_find(word) != KEY_COUNT)
		return true;
	for (enum key_id id = 0; strlen(word) > 2 && id < KEY_COUNT; id++)
		if (words_distance(word, keys[id].name) <= 1)
			return true;
	return false;
}

/* Whether a comma, which `rest` follows, ends the value of `key` or is a part of it. */
static bool comma_ends_value(struct arena *arena, const char *key, const char *rest)
{
	const char *next = leading_key(arena, rest);

	if (!next)
		return !*rest && !variable_name(key);
	bool verbatim = variable_name(key) || key_holds_flags(key_find(key));
	return !verbatim || looks_like_key(next);
}

bool overrides_split(struct arena *arena, const char *text, struct words *pairs,
		     struct error *error)
{
	if (strlen(text) > LIMIT_FROZEN_BYTES)
		return error_set(error, "the overrides are over the limit of %d bytes",
				 LIMIT_FROZEN_BYTES);
	while (*text) {
		const char *key = leading_key(arena, text);

		if (!key)
			return error_set(error, "'%s' is not KEY=VALUE, as in tp=2,ep=8",
					 text_excerpt(arena, arena_strndup(arena, text,
									   strcspn(text, ",=: "))));
		const char *value = strchr(text, '=') + 1;
		const char *end = strchrnul(value, ',');
		while (*end && !comma_ends_value(arena, key, end + 1))
			end = strchrnul(end + 1, ',');
		words_add(arena, pairs,
			  text_format(arena, "%s=%.*s", key, (int)(end - value), value));
		text = *end ? end + 1 : end;
	}
	return true;
}

/* The value in a recorded pair, if it is one for this key; else NULL. */
static const char *value_for(const char *pair, enum key_id id)
{
	const char *rest = text_after(pair, keys[id].name);

	if (!rest)
		return NULL;
	return text_after(rest, "=");
}

bool overrides_include(const struct recipe *recipe, enum key_id id)
{
	for (size_t i = 0; i < recipe->overrides.count; i++)
		if (value_for(recipe->overrides.items[i], id))
			return true;
	return false;
}

struct flag_list overrides_flags(struct arena *arena, const struct recipe *recipe, enum key_id id)
{
	struct flag_list all = { 0 };

	for (size_t i = 0; i < recipe->overrides.count; i++) {
		const char *text = value_for(recipe->overrides.items[i], id);
		struct flag_list flags;
		struct error error;

		if (text && args_text_parse(arena, text, &flags, &error))
			flag_list_add_all(arena, &all, &flags);
	}
	return all;
}

bool override_names_a_model_file(const char *pair)
{
	return value_for(pair, KEY_MODEL) && catalog_is_path(value_for(pair, KEY_MODEL));
}

bool overrides_name_a_model_file(const struct recipe *recipe)
{
	for (size_t i = 0; i < recipe->overrides.count; i++)
		if (override_names_a_model_file(recipe->overrides.items[i]))
			return true;
	return false;
}

static void unknown_key(struct arena *arena, const char *key, struct error *error)
{
	struct words names = key_names(arena);
	const char *dot = strrchr(key, '.');
	const char *hint = words_suggest(arena, &names, dot ? dot + 1 : key);

	if (isupper((unsigned char)*key) && (!*hint || strchr(key, '_')))
		hint = text_format(arena,
				   "; for a variable write env.%s=", text_excerpt(arena, key));
	if (!*hint)
		hint = "; smoe-recipe(5) lists the keys";
	error_format(error, "unknown key%s", hint);
}

/* A few bytes can expand to a large layout, so expand_values() does that for the last one only. */
static bool assign_text(struct arena *arena, struct recipe *recipe, enum key_id id,
			const char *text, struct error *error)
{
	struct value value;

	if (!value_parse(arena, id, text, &value, error))
		return false;
	value.location = LOCATION;
	recipe_drop_details(arena, recipe, id, value.text);
	recipe->values[id] = value;
	return true;
}

static void expand_values(struct arena *arena, struct recipe *recipe)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (text_equal(recipe->values[id].location, LOCATION))
			recipe_put(arena, recipe, id, recipe->values[id]);
}

static bool is_replaced_later(const struct recipe *recipe, size_t index, enum key_id id)
{
	for (size_t i = index + 1; !key_holds_flags(id) && i < recipe->overrides.count; i++)
		if (value_for(recipe->overrides.items[i], id))
			return true;
	return false;
}

/* As in a file, keys of the model amend its shape whether they stand before or after its name. */
static bool replace_model(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
			  const char *name, struct error *error)
{
	if (!recipe_use_model(arena, catalog, recipe, name, LOCATION, error))
		return false;
	for (size_t i = 0; i < recipe->overrides.count; i++) {
		const char *pair = recipe->overrides.items[i];
		enum key_id id = key_find(text_before_equals(arena, pair));

		if (id == KEY_COUNT || id == KEY_MODEL || keys[id].section != SECTION_MODEL ||
		    is_replaced_later(recipe, i, id))
			continue;
		const char *text = strchr(pair, '=') + 1;
		bool ok = false;
		if (id == KEY_MODEL_ARGS)
			ok = recipe_set(arena, recipe, id, text, LOCATION, error);
		else
			ok = assign_text(arena, recipe, id, text, error);
		if (!ok)
			return false;
	}
	return true;
}

/* Policy and the frozen plan go by these pairs, so each has one spelling. */
static bool record(struct arena *arena, struct recipe *recipe, const char *key, const char *value,
		   struct error *error)
{
	words_add(arena, &recipe->overrides, text_format(arena, "%s=%s", key, value));
	return recipe->overrides.count <= LIMIT_OVERRIDES ||
	       error_set(error, "over the limit of %d overrides", LIMIT_OVERRIDES);
}

/* Whether the overrides gave the key this value, and have added no flag beside it since. */
static bool was_just_set(const struct recipe *recipe, enum key_id id, const char *text)
{
	for (size_t i = recipe->overrides.count; i-- > 0;) {
		const char *pair = recipe->overrides.items[i];

		if (value_for(pair, id) || value_for(pair, args_key_beside(id)))
			return text_equal(value_for(pair, id), text);
	}
	return false;
}

static bool add_and_record(struct arena *arena, struct recipe *recipe, enum key_id list,
			   const struct flag_list *flags, struct error *error)
{
	struct words words = flag_list_words(arena, flags);
	size_t earlier = 0;

	if (!words.count)
		return true;
	for (size_t i = 0; i < recipe->overrides.count; i++)
		earlier += value_for(recipe->overrides.items[i], KEY_ARGS) ||
			   value_for(recipe->overrides.items[i], KEY_MODEL_ARGS);
	if (earlier >= LIMIT_FLAG_OVERRIDES)
		return error_set(error,
				 "over the limit of %d overrides of flags; join them into one",
				 LIMIT_FLAG_OVERRIDES);
	return recipe_add_flags(arena, recipe, list, flags, LOCATION, error) &&
	       record(arena, recipe, keys[list].name, args_text_write(arena, &words), error);
}

/*
 * A flag that has a key is recorded as an override of that key. Applying the recorded pairs, as
 * the controller does, records the same pairs again.
 */
static bool apply_flags(struct arena *arena, struct recipe *recipe, enum key_id list,
			const char *text, struct error *error)
{
	struct flag_changes changes;

	if (!recipe_weigh_flags(arena, recipe, list, text, &changes, error))
		return false;
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		const char *value = changes.values[id];

		if (!value)
			continue;
		if (!assign_text(arena, recipe, id, value, error))
			return false;
		if (!was_just_set(recipe, id, value) &&
		    !record(arena, recipe, keys[id].name, value, error))
			return false;
	}
	return add_and_record(arena, recipe, KEY_MODEL_ARGS, &changes.model_args, error) &&
	       add_and_record(arena, recipe, KEY_ARGS, &changes.args, error);
}

static bool apply_pair(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		       const char *key, const char *text, struct error *error)
{
	const char *name = variable_name(key);
	enum key_id id = key_find(key);
	struct value value;

	if (name) {
		struct variable variable = { name, *text ? text : NULL, LOCATION };
		return variables_accept(arena, &recipe->set_env, variable, error) &&
		       record(arena, recipe, text_format(arena, "env.%s", name), text, error);
	}
	if (id == KEY_COUNT) {
		unknown_key(arena, key, error);
		return false;
	}
	if (key_holds_flags(id) && value_parse(arena, id, text, &value, error) &&
	    value.state == VALUE_GIVEN)
		return apply_flags(arena, recipe, id, value.text, error);
	bool ok = false;
	if (id == KEY_MODEL)
		ok = replace_model(arena, catalog, recipe, text, error);
	else
		ok = assign_text(arena, recipe, id, text, error);
	return ok && record(arena, recipe, keys[id].name, recipe->values[id].text, error);
}

static bool apply_and_record(struct arena *arena, const struct catalog *catalog,
			     struct recipe *recipe, const char *typed, struct error *error)
{
	const char *key = text_before_equals(arena, typed);
	const char *value = typed + strlen(key);

	return apply_pair(arena, catalog, recipe, key, value + (*value == '='), error) ||
	       error_set(error, "%s: %s", text_excerpt(arena, key), error->message);
}

bool overrides_assign(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		      const struct words *pairs, struct error *error)
{
	bool ok = recipe->overrides.count + pairs->count <= LIMIT_OVERRIDES ||
		  error_set(error, "over the limit of %d overrides", LIMIT_OVERRIDES);

	for (size_t i = 0; ok && i < pairs->count; i++)
		ok = apply_and_record(arena, catalog, recipe, pairs->items[i], error);
	expand_values(arena, recipe);
	return ok;
}

bool overrides_put(struct arena *arena, struct words *pairs, const char *pair)
{
	bool adds_up = value_for(pair, KEY_ARGS) || value_for(pair, KEY_MODEL_ARGS);
	size_t compared = strcspn(pair, adds_up ? "" : "=") + 1;
	size_t at = 0;

	while (at < pairs->count && strncmp(pairs->items[at], pair, compared) != 0)
		at++;
	if (at == pairs->count)
		words_add(arena, pairs, NULL);
	bool changed = !text_equal(pairs->items[at], pair);
	pairs->items[at] = arena_strdup(arena, pair);
	return changed;
}
