#include "launcher/speed/nearest.h"

#include <limits.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "core/recipe/recipe_args.h"
#include "core/recipe/recipe_file.h"

static bool has_shape(const struct plan *plan, const struct recipe *model)
{
	static const enum key_id shape[] = { KEY_HIDDEN, KEY_HEADS, KEY_EXPERTS, KEY_TOPK };
	long width = first_of(plan_number(plan, KEY_MOE_FFN), plan_number(plan, KEY_FFN));

	for (size_t i = 0; i < COUNT_OF(shape); i++)
		if (plan_number(plan, shape[i]) != recipe_number(model, shape[i]))
			return false;
	return width == recipe_number(model, KEY_MOE_FFN) &&
	       plan->layers == plan_resolve(model, NULL, 0, 0).layers;
}

/* NULL if it is none of the built-in ones. */
static const char *model_of(struct arena *arena, const struct catalog *builtin,
			    const struct plan *plan)
{
	struct words names = catalog_names(arena, builtin, CATALOG_MODELS);
	struct error error;

	if (plan_has(plan, KEY_MODEL) &&
	    words_contain(&names, recipe_text(plan->recipe, KEY_MODEL)))
		return recipe_text(plan->recipe, KEY_MODEL);
	for (size_t i = 0; plan->layers && i < names.count; i++) {
		struct recipe *named = recipe_copy(arena, plan->recipe);

		if (recipe_use_model(arena, builtin, named, names.items[i], NULL, &error) &&
		    has_shape(plan, named))
			return names.items[i];
	}
	return NULL;
}

static bool differs(const struct plan *plan, const struct recipe *recipe, enum key_id id)
{
	return !text_equal(recipe_text(plan->recipe, id), recipe_text(recipe, id));
}

static long distance_to(const struct plan *plan, const struct recipe *recipe)
{
	struct plan other = plan_resolve(recipe, NULL, recipe_number(recipe, KEY_GPUS), 0);
	/* Each outweighs all that follow it. */
	const bool differences[] = {
		differs(plan, recipe, KEY_PRECISION),
		!text_equal(plan->recipe->name, recipe->name),
		plan_on(plan, KEY_DETERMINISTIC) != plan_on(&other, KEY_DETERMINISTIC),
		plan_on(plan, KEY_FSDP) != plan_on(&other, KEY_FSDP),
		plan->gpus != other.gpus,
		plan->pp != other.pp,
		plan->ep != other.ep,
		plan->tp != other.tp,
		plan->vpp != other.vpp,
		differs(plan, recipe, KEY_DISPATCHER),
		differs(plan, recipe, KEY_CUDA_GRAPH),
	};
	long distance = 0;

	for (size_t i = 0; i < COUNT_OF(differences); i++)
		distance = 2 * distance + differences[i];
	/* Among equals, the one with the fewest flags that the job lacks. */
	distance *= FLAG_COUNT;
	for (enum flag_id id = 0; id < FLAG_COUNT; id++)
		if (recipe_uses_flag(recipe, id) && !recipe_uses_flag(plan->recipe, id))
			distance++;
	return distance;
}

static bool suits(const struct gpu *gpu, const struct recipe *recipe)
{
	return !gpu || recipe_is(recipe, KEY_GPU, gpu->name) ||
	       gpu_stands_in(gpu, recipe_text(recipe, KEY_GPU));
}

const struct recipe *nearest_recipe(struct arena *arena, const struct catalog *catalog,
				    const struct plan *plan)
{
	const struct catalog builtin = { .data_dir = catalog->data_dir };
	const char *model = model_of(arena, &builtin, plan);
	const struct recipe *nearest = NULL;
	long least = LONG_MAX;
	struct error error;

	if (!model)
		return NULL;
	struct words names = catalog_names(arena, &builtin, CATALOG_RECIPES);

	/* Each built-in recipe's name starts with its model's, so only those need be read. */
	for (size_t i = 0; i < names.count; i++) {
		if (!text_after(names.items[i], model))
			continue;
		const struct recipe *recipe = recipe_load(arena, &builtin, names.items[i], &error);

		if (!recipe || !recipe_is(recipe, KEY_MODEL, model) || !suits(plan->gpu, recipe))
			continue;
		long distance = distance_to(plan, recipe);

		if (distance < least) {
			nearest = recipe;
			least = distance;
		}
	}
	return nearest;
}
