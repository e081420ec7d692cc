#include "launcher/bridge_recipe.h"

#include <string.h>

#include "core/base/text.h"
#include "core/job/siblings.h"

#define FUNCTION_MARK ".py#"

static struct bridge_recipe cited_by(const struct recipe *recipe)
{
	for (size_t i = 0; i < recipe->sources.count; i++) {
		const char *source = recipe->sources.items[i];
		const char *mark = strstr(source, FUNCTION_MARK);

		if (mark && strstr(source, "Megatron-Bridge@"))
			return (struct bridge_recipe){ mark + strlen(FUNCTION_MARK), source, NULL };
	}
	return (struct bridge_recipe){ 0 };
}

struct bridge_recipe bridge_recipe_for(struct arena *arena, const struct catalog *catalog,
				       const struct recipe *recipe)
{
	struct bridge_recipe own = cited_by(recipe);

	if (own.function)
		return own;
	struct siblings siblings = siblings_find(arena, catalog, recipe);
	for (size_t i = 0; i < siblings.count; i++) {
		const struct recipe *sibling = siblings.items[i].recipe;
		struct bridge_recipe lent = cited_by(sibling);

		lent.lender = sibling->name;
		if (lent.function && recipe_is(recipe, KEY_GPU, recipe_text(sibling, KEY_GPU)))
			return lent;
	}
	return own;
}
