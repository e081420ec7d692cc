#include "core/job/amend.h"

#include "core/rules/env_rules.h"
#include "core/job/flag_conflicts.h"

static void rederive_newly_fatal(struct arena *arena, struct recipe *recipe,
				 const struct words *fatal_before)
{
	struct words fatal = env_fatal_stored(arena, recipe);

	for (size_t i = 0; i < fatal.count; i++) {
		const struct variable *stored = variables_find(&recipe->env, fatal.items[i]);

		if (stored && !words_contain(fatal_before, stored->name)) {
			variables_put(arena, &recipe->rederived, *stored);
			variables_remove(&recipe->env, fatal.items[i]);
		}
	}
}

bool amend_settings(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		    const struct words *pairs, struct error *error)
{
	if (!pairs->count)
		return true;
	/* Start again from what the files store, so that grouping the overrides changes nothing. */
	for (size_t i = 0; i < recipe->rederived.count; i++)
		variables_put(arena, &recipe->env, recipe->rederived.items[i]);
	struct words fatal_before = env_fatal_stored(arena, recipe);
	for (size_t i = 0; i < recipe->rederived.count; i++)
		words_remove(&fatal_before, recipe->rederived.items[i].name);
	recipe->rederived = (struct variables){ 0 };

	if (!overrides_assign(arena, catalog, recipe, pairs, error))
		return false;
	/* A recipe read from Megatron's flags keeps its variables, since its runner sets them. */
	if (!recipe->from_flags)
		rederive_newly_fatal(arena, recipe, &fatal_before);
	return true;
}

bool amend_recipe(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
		  const struct words *pairs, struct error *error)
{
	bool extends_another = recipe->origin != ORIGIN_BUILTIN && recipe->files.count > 1;

	if (!amend_settings(arena, catalog, recipe, pairs, error))
		return false;
	if (pairs->count || extends_another)
		flag_conflicts_resolve(arena, recipe);
	return true;
}

bool amend_recipe_texts(struct arena *arena, const struct catalog *catalog, struct recipe *recipe,
			const struct words *texts, struct error *error)
{
	struct words pairs = { 0 };

	for (size_t i = 0; i < texts->count; i++)
		if (!overrides_split(arena, texts->items[i], &pairs, error))
			return false;
	return amend_recipe(arena, catalog, recipe, &pairs, error);
}

bool amend_skips(struct arena *arena, struct recipe *recipe, const char *list, struct error *error)
{
	struct words names = words_split(arena, text_lower(arena, list), ", ");

	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (!rule_find(name)) {
			struct words known = rule_names(arena);
			const char *hint = words_suggest(arena, &known, name);

			if (!*hint)
				hint = "; a finding ends with its rule in [...]";
			return error_set(error, "no rule is named '%s'%s",
					 text_excerpt(arena, name), hint);
		}
		if (!words_contain(&recipe->skips, name))
			words_add(arena, &recipe->skips, name);
	}
	return true;
}
