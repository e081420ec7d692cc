#include "launcher/bridge_recipe.h"

#include <string.h>

#include "core/base/text.h"
#include "core/job/siblings.h"

#define FUNCTION_MARK ".py#"

static struct bridge_recipe cited_by(const struct recipe *recipe)
{
	struct bridge_recipe cited = { 0 };

	for (size_t i = 0; i < recipe->sources.count; i++) {
		const char *source = recipe->sources.items[i];
		const char *mark = strstr(source, FUNCTION_MARK);

		if (!mark || !strstr(source, "Megatron-Bridge@"))
			continue;
		if (cited.function) {
			cited.own = mark + strlen(FUNCTION_MARK);
			break;
		}
		cited.function = mark + strlen(FUNCTION_MARK);
		cited.source = source;
	}
	return cited;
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
		lent.own = NULL;
		if (lent.function && recipe_is(recipe, KEY_GPU, recipe_text(sibling, KEY_GPU)))
			return lent;
	}
	return own;
}

const char *bridge_recipe_option(struct arena *arena, const struct bridge_recipe *bridge)
{
	if (!bridge->function)
		return NULL;
	return text_format(arena, "--recipe %s", text_printable(arena, bridge->function));
}

const char *bridge_recipe_remark(struct arena *arena, const struct bridge_recipe *bridge)
{
	if (bridge->lender)
		return text_format(arena, "(the nearest, which %s follows)", bridge->lender);
	if (bridge->own)
		return text_format(arena, "(in place of its own, %s)",
				   text_printable(arena, bridge->own));
	return NULL;
}
