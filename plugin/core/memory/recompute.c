#include "core/memory/recompute.h"

#include "core/base/text.h"
#include "core/recipe/recipe_args.h"

#define WHOLE_LAYERS "full:uniform:1"

static void add_module(struct arena *arena, struct words *modules, const char *name, bool wanted)
{
	if (wanted && !words_contain(modules, name))
		words_add(arena, modules, name);
}

/* Megatron recomputes neither norms nor activation functions under delayed scaling. */
static void add_cheap_modules(struct arena *arena, const struct plan *plan, struct words *modules)
{
	bool allowed = !plan_is(plan, KEY_PRECISION, "fp8ds");
	bool grouped = recipe_uses_flag(plan->recipe, FLAG_moe_grouped_gemm);

	add_module(arena, modules, "layernorm", allowed);
	add_module(arena, modules, "mla_up_proj", plan_uses_mla(plan));
	add_module(arena, modules, "moe_act",
		   allowed && grouped && plan_has(plan, KEY_EXPERTS) &&
			   !words_contain(modules, "moe"));
}

const char *recompute_raised(struct arena *arena, const struct plan *plan,
			     enum recompute_level level)
{
	const char *own = recipe_text(plan->recipe, KEY_RECOMPUTE);

	if (level == RECOMPUTE_ALL && text_equal(own, WHOLE_LAYERS))
		return NULL;
	if (level == RECOMPUTE_ALL)
		return WHOLE_LAYERS;
	if (level == RECOMPUTE_NOTHING || (own && text_after(own, "full")))
		return NULL;
	struct words modules = words_split(arena, recipe_recomputed(plan->recipe), ",");
	size_t before = modules.count;

	if (level == RECOMPUTE_MLPS) {
		add_module(arena, &modules, "mlp", plan_has_dense_mlp(plan));
		add_module(arena, &modules, "moe", plan_has(plan, KEY_EXPERTS));
		if (modules.count == before)
			return NULL;
	}
	add_cheap_modules(arena, plan, &modules);
	if (modules.count <= before)
		return NULL;
	return text_format(arena, "selective:%s", words_join(arena, &modules, ","));
}
