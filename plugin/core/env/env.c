#include "core/env/env.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/env/alloc_conf.h"
#include "core/env/saved_env.h"
#include "core/recipe/overrides.h"
#include "core/recipe/recipe_args.h"
#include "core/recipe/redact.h"

const char *const env_source_names[ENV_SOURCE_COUNT] = {
	"derived",
	"from the recipe",
	"from the site",
	"from your environment",
	"from your override",
	"locked by the site",
};

struct overlay {
	struct arena *arena;
	struct env env;
	bool newer_name_used;
};

const struct env_variable *env_find(const struct env *env, const char *name)
{
	for (size_t i = 0; i < env->count; i++)
		if (strcmp(env->items[i].name, name) == 0)
			return &env->items[i];
	return NULL;
}

const char *env_value(const struct env *env, const char *name)
{
	const struct env_variable *variable = env_find(env, name);

	return variable ? variable->value : NULL;
}

static struct env_variable *slot_for(struct overlay *overlay, const char *name)
{
	struct env *env = &overlay->env;
	const struct env_variable *found = env_find(env, name);

	if (found)
		return &env->items[found - env->items];
	APPEND(overlay->arena, env->items, env->count, (struct env_variable){ .name = name });
	return &env->items[env->count - 1];
}

static void lay(struct overlay *overlay, const char *name, const char *value,
		enum env_source source)
{
	bool newer = text_equal(name, ALLOC_CONF_NEWER);
	struct env_variable *slot = slot_for(overlay, newer ? ALLOC_CONF : name);
	const char *below = slot->value;
	bool conflicts = below && !text_equal(below, value);

	overlay->newer_name_used |= newer;
	if (value && text_equal(slot->name, ALLOC_CONF)) {
		conflicts = alloc_conf_conflicts(overlay->arena, below, value);
		value = alloc_conf_merge(overlay->arena, below, value);
	}
	if (source == FROM_USER && text_equal(below, value))
		return;
	bool users_below = slot->source == FROM_USER || slot->source == FROM_OVERRIDE;
	bool displaces =
		conflicts && (source == FROM_USER || (source == FROM_LOCKED && users_below));
	if (source != slot->source)
		slot->displaced = NULL;
	if (displaces && !slot->displaced)
		slot->displaced = below;
	slot->value = value;
	slot->source = source;
	if (source <= FROM_RECIPE)
		slot->tuned = value;
}

static void lay_all(struct overlay *overlay, const struct variables *layer, enum env_source source)
{
	for (size_t i = 0; i < layer->count; i++)
		lay(overlay, layer->items[i].name, layer->items[i].value, source);
}

/* Takes the user's value for each name that someone else sets, or that a rule reads. */
static void lay_user(struct overlay *overlay, const struct variables *const *stronger, size_t count,
		     const char *const *environment)
{
	static const char *const judged[] = { CONNECTIONS, GRAPH_REGISTER, HYBRIDEP_RANKS,
					      PULL_PUSH };
	struct saved_env saved = saved_env_read(overlay->arena, environment);
	struct words names = { 0 };

	for (size_t i = 0; i < overlay->env.count; i++)
		words_add(overlay->arena, &names, overlay->env.items[i].name);
	for (size_t i = 0; i < COUNT_OF(judged); i++)
		words_add(overlay->arena, &names, judged[i]);
	for (size_t layer = 0; layer < count; layer++)
		for (size_t i = 0; i < stronger[layer]->count; i++)
			words_add(overlay->arena, &names, stronger[layer]->items[i].name);
	/* PyTorch prefers the older name, so that one goes on last. */
	words_remove(&names, ALLOC_CONF);
	words_add(overlay->arena, &names, ALLOC_CONF_NEWER);
	words_sort_unique(&names);
	words_add(overlay->arena, &names, ALLOC_CONF);
	for (size_t i = 0; i < names.count; i++) {
		const char *value = saved_env_user_value(&saved, names.items[i]);
		if (value)
			lay(overlay, names.items[i], value, FROM_USER);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct env_variable *)a)->name,
		      ((const struct env_variable *)b)->name);
}

/*
 * Lays down the derived and stored variables of a named recipe, without those that would break its
 * flags. The variables stored in a user's own recipe are always kept.
 */
static void lay_tuning(struct overlay *overlay, const struct plan *plan)
{
	const struct recipe *recipe = plan->recipe;
	struct words args = recipe_args(overlay->arena, recipe, KEY_ARGS);
	struct words harmful = env_harmful_to(overlay->arena, &args);
	struct variables derived = env_derive(overlay->arena, plan);
	struct variables stored = variables_copy(overlay->arena, &recipe->env);

	for (size_t i = 0; i < harmful.count; i++) {
		variables_remove(&derived, harmful.items[i]);
		/* What was published with the recipe's own flags works with them. */
		if (recipe->origin == ORIGIN_BUILTIN && overrides_include(recipe, KEY_ARGS))
			variables_remove(&stored, harmful.items[i]);
	}
	lay_all(overlay, &derived, FROM_DERIVED);
	lay_all(overlay, &stored, FROM_RECIPE);
}

struct env env_resolve(struct arena *arena, const struct plan *plan, const struct site *site,
		       const struct partition *partition, const char *const *environment)
{
	struct variables locked = site_locked_env(arena, site, partition);
	const struct variables *const above_user[] = { &plan->recipe->set_env, &locked };
	struct overlay overlay = { .arena = arena };

	if (recipe_is_scripts(plan->recipe))
		lay_all(&overlay, &plan->recipe->env, FROM_DERIVED);
	else if (plan->recipe->front_ends)
		lay_all(&overlay, &plan->recipe->env, FROM_RECIPE);
	else
		lay_tuning(&overlay, plan);
	if (site && plan->recipe->scope != SCOPE_SCRIPT)
		lay_all(&overlay, &site->env, FROM_SITE);
	if (plan->recipe->scope != SCOPE_SCRIPT)
		lay_all(&overlay, &partition->env, FROM_SITE);
	lay_user(&overlay, above_user, COUNT_OF(above_user), environment);
	lay_all(&overlay, &plan->recipe->set_env, FROM_OVERRIDE);
	if (site)
		lay_all(&overlay, &site->locked_env, FROM_LOCKED);
	lay_all(&overlay, &partition->locked_env, FROM_LOCKED);

	/* Releases of PyTorch differ in which name they read, so both get the same options. */
	if (overlay.newer_name_used) {
		struct env_variable older = *slot_for(&overlay, ALLOC_CONF);
		*slot_for(&overlay, ALLOC_CONF_NEWER) =
			(struct env_variable){ ALLOC_CONF_NEWER, older.value,
					       .source = older.source };
	}
	if (overlay.env.count)
		qsort(overlay.env.items, overlay.env.count, sizeof(*overlay.env.items),
		      compare_names);
	return overlay.env;
}

const char *env_shown_value(const struct env_variable *variable)
{
	if (variable->source > FROM_RECIPE)
		return redact_variable(variable->name, variable->value);
	return variable->value;
}
