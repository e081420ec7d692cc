#include "core/env/env.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/env/allocator.h"
#include "core/env/ledger.h"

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
	env->items = arena_grow(overlay->arena, env->items, env->count, sizeof(*env->items));
	env->items[env->count] = (struct env_variable){ .name = name };
	return &env->items[env->count++];
}

static void lay(struct overlay *overlay, const char *name, const char *value,
		enum env_source source)
{
	bool newer = text_equal(name, ALLOCATOR_NEWER);
	struct env_variable *slot = slot_for(overlay, newer ? ALLOCATOR : name);
	const char *below = slot->value;
	bool conflicts = below && !text_equal(below, value);

	overlay->newer_name_used |= newer;
	if (value && text_equal(slot->name, ALLOCATOR)) {
		conflicts = allocator_conflicts(overlay->arena, below, value);
		value = allocator_merge(overlay->arena, below, value);
	}
	if (source == FROM_USER && text_equal(below, value))
		return;
	bool users_below = slot->source == FROM_USER || slot->source == FROM_OVERRIDE;
	if (conflicts && (source == FROM_USER || (source == FROM_LOCKED && users_below)))
		slot->displaced =
			slot->displaced && source == slot->source ? slot->displaced : below;
	else if (source != slot->source)
		slot->displaced = NULL;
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
	static const char *const judged[] = { CONNECTIONS, GRAPH_REGISTER, HYBRIDEP_RANKS };
	struct ledger ledger = ledger_read(overlay->arena, environment);
	struct words names = { 0 };

	for (size_t i = 0; i < overlay->env.count; i++)
		words_add(overlay->arena, &names, overlay->env.items[i].name);
	for (size_t i = 0; i < COUNT_OF(judged); i++)
		words_add(overlay->arena, &names, judged[i]);
	for (size_t layer = 0; layer < count; layer++)
		for (size_t i = 0; i < stronger[layer]->count; i++)
			words_add(overlay->arena, &names, stronger[layer]->items[i].name);
	/* PyTorch prefers the older name, so that one goes on last. */
	words_remove(&names, ALLOCATOR);
	words_add(overlay->arena, &names, ALLOCATOR_NEWER);
	words_sort_unique(&names);
	words_add(overlay->arena, &names, ALLOCATOR);
	for (size_t i = 0; i < names.count; i++) {
		const char *value = ledger_user_value(&ledger, names.items[i]);
		if (value)
			lay(overlay, names.items[i], value, FROM_USER);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct env_variable *)a)->name,
		      ((const struct env_variable *)b)->name);
}

struct env env_resolve(struct arena *arena, const struct plan *plan, const struct site *site,
		       const struct partition *partition, const char *const *environment)
{
	const struct variables *const above_user[] = { &plan->recipe->set_env, &site->locked_env,
						       &partition->locked_env };
	struct variables derived = env_derive(arena, plan);
	struct overlay overlay = { .arena = arena };

	lay_all(&overlay, &derived, FROM_DERIVED);
	lay_all(&overlay, &plan->recipe->env, FROM_RECIPE);
	lay_all(&overlay, &site->env, FROM_SITE);
	lay_all(&overlay, &partition->env, FROM_SITE);
	lay_user(&overlay, above_user, COUNT_OF(above_user), environment);
	for (size_t i = 0; i < COUNT_OF(above_user); i++)
		lay_all(&overlay, above_user[i], i == 0 ? FROM_OVERRIDE : FROM_LOCKED);

	/* Releases of PyTorch differ in which name they read, so both get the same options. */
	if (overlay.newer_name_used) {
		struct env_variable older = *slot_for(&overlay, ALLOCATOR);
		*slot_for(&overlay, ALLOCATOR_NEWER) =
			(struct env_variable){ ALLOCATOR_NEWER, older.value, older.source, NULL,
					       NULL };
	}
	if (overlay.env.count)
		qsort(overlay.env.items, overlay.env.count, sizeof(*overlay.env.items),
		      compare_names);
	return overlay.env;
}
