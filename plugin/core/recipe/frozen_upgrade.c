#include "core/recipe/frozen_upgrade.h"

struct variables frozen_upgrade_variables(struct arena *arena, const struct recipe *recipe)
{
	bool dsv3 = recipe_is(recipe, KEY_MODEL, "dsv3");
	bool mxfp8_on_nvl72 =
		recipe_is(recipe, KEY_PRECISION, "mxfp8") &&
		(recipe_is(recipe, KEY_GPU, "gb200") || recipe_is(recipe, KEY_GPU, "gb300"));
	struct variables missing = { 0 };

	if (recipe_is(recipe, KEY_MODEL, "nemotron3-nano") ||
	    (mxfp8_on_nvl72 && (dsv3 || recipe_is(recipe, KEY_MODEL, "kimi-k2")))) {
		variables_set(arena, &missing, "NVTE_NORM_FWD_USE_CUDNN", "1");
		variables_set(arena, &missing, "NVTE_NORM_BWD_USE_CUDNN", "1");
	}
	if (dsv3 && recipe_is(recipe, KEY_ROUTING, "forced-balance"))
		variables_set(arena, &missing, "NVTE_ALLOW_NONDETERMINISTIC_ALGO", "0");
	for (size_t i = 0; i < recipe->env.count; i++)
		variables_remove(&missing, recipe->env.items[i].name);
	return missing;
}
