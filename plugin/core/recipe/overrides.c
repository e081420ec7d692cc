#include "core/recipe/overrides.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/recipe_file.h"
#include "core/rules/env_rules.h"
#include "core/rules/rule.h"

#define ORIGIN "--set"

static const char *variable_name(const char *key)
{
	return strncasecmp(key, "env.", 4) == 0 ? key + 4 : NULL;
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

/* In a variable's value "a=1,b=2" is plain text, unless b is a key or a slip away from one. */
static bool looks_like_key(const char *word)
{
	if (variable_name(word) || key_find(word) != KEY_COUNT)
		return true;
	for (enum key_id id = 0; strlen(word) > 2 && id < KEY_COUNT; id++)
		if (words_distance(word, keys[id].name) <= 1)
			return true;
	return false;
}

bool overrides_split(struct arena *arena, const char *text, struct words *pairs,
		     struct error *error)
{
	if (strlen(text) > LIMIT_FROZEN_BYTES)
		return error_set(error, "the overrides are over the limit of %d bytes",
				 LIMIT_FROZEN_BYTES);
	while (*text) {
		const char *key = leading_key(arena, text);
		const char *end = text;

		if (!key)
			return error_set(error, "'%s' is not KEY=VALUE, as in tp=2,ep=8",
					 text_excerpt(arena, text));
		const char *value = strchr(text, '=') + 1;
		for (end = strchrnul(value, ','); *end; end = strchrnul(end + 1, ',')) {
			const char *next = leading_key(arena, end + 1);
			if (next ? !variable_name(key) || looks_like_key(next)
				 : !end[1] && !variable_name(key))
				break;
		}
		words_add(arena, pairs,
			  text_format(arena, "%s=%.*s", key, (int)(end - value), value));
		text = *end ? end + 1 : end;
	}
	return true;
}

const char *override_key(struct arena *arena, const char *pair)
{
	return arena_strndup(arena, pair, strcspn(pair, "="));
}

static bool unknown_key(struct arena *arena, const char *key, struct error *error)
{
	struct words names = key_names(arena);
	const char *dot = strrchr(key, '.');
	const char *hint = words_suggest(arena, &names, dot ? dot + 1 : key);

	if (isupper((unsigned char)*key) && (!*hint || strchr(key, '_')))
		hint = text_format(arena,
				   "; for a variable write env.%s=", text_excerpt(arena, key));
	return error_set(error, "unknown key%s", *hint ? hint : "; smoe-recipe(5) lists the keys");
}

/* A few bytes can expand to a large layout, so expand_values() does that for the last one only. */
static bool assign_text(struct arena *arena, struct recipe *recipe, enum key_id id,
			const char *text, struct error *error)
{
	struct value value;

	if (!value_parse(arena, id, text, &value, error))
		return false;
	value.origin = ORIGIN;
	recipe->values[id] = value;
	return true;
}

static void expand_values(struct arena *arena, struct recipe *recipe)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (text_equal(recipe->values[id].origin, ORIGIN))
			recipe_put(arena, recipe, id, recipe->values[id]);
}

/* As in a file, keys of the model amend its shape whether they stand before or after its name. */
static bool replace_model(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
			  const char *name, struct error *error)
{
	bool amended[KEY_COUNT] = { [KEY_MODEL] = true };

	if (!recipe_use_model(arena, catalog, recipe, name, ORIGIN, error))
		return false;
	for (size_t i = recipe->overrides.count; i-- > 0;) {
		const char *pair = recipe->overrides.items[i];
		enum key_id id = key_find(override_key(arena, pair));

		if (id == KEY_COUNT || keys[id].section != SECTION_MODEL || amended[id])
			continue;
		amended[id] = true;
		if (!assign_text(arena, recipe, id, strchr(pair, '=') + 1, error))
			return false;
	}
	return true;
}

/* Returns the pair in its one spelling, which policy and the frozen plan go by. */
static const char *apply_pair(struct arena *arena, const struct catalog *catalog,
			      struct recipe *recipe, const char *key, const char *value,
			      struct error *error)
{
	const char *name = variable_name(key);
	enum key_id id = key_find(key);

	if (name) {
		struct variable variable = { name, *value ? value : NULL, ORIGIN };
		return variables_accept(arena, &recipe->set_env, variable, error)
			       ? text_format(arena, "env.%s=%s", name, value)
			       : NULL;
	}
	bool ok = id == KEY_COUNT   ? unknown_key(arena, key, error)
		  : id == KEY_MODEL ? replace_model(arena, catalog, recipe, value, error)
				    : assign_text(arena, recipe, id, value, error);
	return ok ? text_format(arena, "%s=%s", keys[id].name, recipe->values[id].text) : NULL;
}

static bool apply_and_record(struct arena *arena, const struct catalog *catalog,
			     struct recipe *recipe, const char *typed, struct error *error)
{
	const char *key = override_key(arena, typed);
	const char *value = typed + strlen(key);
	const char *pair = apply_pair(arena, catalog, recipe, key, value + (*value == '='), error);

	if (!pair)
		return error_set(error, "%s: %s", text_excerpt(arena, key), error->message);
	words_add(arena, &recipe->overrides, pair);
	return true;
}

static void yield_newly_fatal(struct arena *arena, struct recipe *recipe,
			      const struct words *fatal_before)
{
	struct words fatal = env_fatal_stored(arena, recipe);

	for (size_t i = 0; i < fatal.count; i++) {
		const struct variable *stored = variables_find(&recipe->env, fatal.items[i]);

		if (stored && !words_contain(fatal_before, stored->name)) {
			variables_put(arena, &recipe->yielded, *stored);
			variables_remove(&recipe->env, fatal.items[i]);
		}
	}
}

bool overrides_apply(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		     const struct words *pairs, struct error *error)
{
	if (!pairs->count)
		return true;
	if (recipe->overrides.count + pairs->count > LIMIT_OVERRIDES)
		return error_set(error, "over the limit of %d overrides", LIMIT_OVERRIDES);
	/* Start again from what the files store, so that grouping the overrides changes nothing. */
	for (size_t i = 0; i < recipe->yielded.count; i++)
		variables_put(arena, &recipe->env, recipe->yielded.items[i]);
	struct words fatal_before = env_fatal_stored(arena, recipe);
	for (size_t i = 0; i < recipe->yielded.count; i++)
		words_remove(&fatal_before, recipe->yielded.items[i].name);
	recipe->yielded = (struct variables){ 0 };

	bool ok = true;
	for (size_t i = 0; ok && i < pairs->count; i++)
		ok = apply_and_record(arena, catalog, recipe, pairs->items[i], error);
	expand_values(arena, recipe);
	/* A configuration's variables are what its own runner will set, whatever we could derive.
	 */
	if (ok && !recipe->from_flags)
		yield_newly_fatal(arena, recipe, &fatal_before);
	return ok;
}

bool overrides_apply_texts(struct arena *arena, const struct catalog *catalog,
			   struct recipe *recipe, const struct words *texts, struct error *error)
{
	struct words pairs = { 0 };

	for (size_t i = 0; i < texts->count; i++)
		if (!overrides_split(arena, texts->items[i], &pairs, error))
			return false;
	return overrides_apply(arena, catalog, recipe, &pairs, error);
}

bool overrides_skip(struct arena *arena, struct recipe *recipe, const char *rules,
		    struct error *error)
{
	struct words names = words_split(arena, text_lower(arena, rules), ", ");

	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (!rule_find(name)) {
			struct words known = rule_names(arena);
			const char *hint = words_suggest(arena, &known, name);
			return error_set(error, "no rule is named '%s'%s",
					 text_excerpt(arena, name),
					 *hint ? hint : "; a finding ends with its rule in [...]");
		}
		if (!words_contain(&recipe->skips, name))
			words_add(arena, &recipe->skips, name);
	}
	return true;
}
