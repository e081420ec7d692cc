#include "core/job/siblings.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/recipe/recipe_file.h"

static bool uses_fp8(const struct recipe *recipe)
{
	return recipe_has(recipe, KEY_PRECISION) &&
	       strstr(recipe_text(recipe, KEY_PRECISION), "fp8");
}

static bool differ_in(const struct recipe *a, const struct recipe *b, enum key_id id)
{
	if (keys[id].type == TYPE_SWITCH)
		return recipe_on(a, id) != recipe_on(b, id);
	return !text_equal(recipe_text(a, id), recipe_text(b, id));
}

static double distance_between(const struct recipe *a, const struct recipe *b)
{
	/* Each outweighs all that follow it. What changes the training's results comes first. */
	const bool differences[] = {
		differ_in(a, b, KEY_PRECISION),	    uses_fp8(a) != uses_fp8(b),
		differ_in(a, b, KEY_DETERMINISTIC), differ_in(a, b, KEY_ROUTING),
		differ_in(a, b, KEY_FSDP),	    differ_in(a, b, KEY_GPUS),
	};
	double distance = 0;

	for (size_t i = 0; i < COUNT_OF(differences); i++)
		distance = 2 * distance + differences[i];
	double edits = (double)words_distance(recipe_label(a), recipe_label(b));
	return distance + edits / (edits + 1);
}

static int by_distance(const void *left, const void *right)
{
	const struct sibling *a = left;
	const struct sibling *b = right;

	if (a->distance < b->distance)
		return -1;
	if (a->distance > b->distance)
		return 1;
	return strcmp(a->recipe->name, b->recipe->name);
}

static bool is_for_model(const struct catalog *catalog, const char *name, const char *model)
{
	struct arena scratch = { 0 };
	struct error error;
	const struct recipe *recipe = recipe_load(&scratch, catalog, name, &error);
	bool same = recipe && recipe_is(recipe, KEY_MODEL, model);

	arena_release(&scratch);
	return same;
}

struct siblings siblings_find(struct arena *arena, const struct catalog *catalog,
			      const struct recipe *recipe)
{
	const char *model = recipe_text(recipe, KEY_MODEL);
	struct siblings siblings = { 0 };
	struct error error;

	if (!model)
		return siblings;
	struct words names = catalog_names(arena, catalog, CATALOG_RECIPES);
	for (size_t i = 0; i < names.count; i++) {
		if (!is_for_model(catalog, names.items[i], model))
			continue;
		const struct recipe *other = recipe_load(arena, catalog, names.items[i], &error);
		if (other)
			APPEND(arena, siblings.items, siblings.count,
			       (struct sibling){ other, distance_between(recipe, other) });
	}
	if (siblings.count)
		qsort(siblings.items, siblings.count, sizeof(*siblings.items), by_distance);
	return siblings;
}
