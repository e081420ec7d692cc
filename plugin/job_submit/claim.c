#include "job_submit/claim.h"

#include "core/job/amend.h"
#include "job_submit/admin_comment.h"

/* Each `model` reads a file and replaces the whole shape, so only the last is worth applying. */
static struct words without_replaced_models(struct arena *arena, const struct words *pairs)
{
	struct words kept = { 0 };
	size_t last = 0;

	for (size_t i = 0; i < pairs->count; i++)
		if (key_find(text_before_equals(arena, pairs->items[i])) == KEY_MODEL)
			last = i;
	for (size_t i = 0; i < pairs->count; i++)
		if (i >= last || key_find(text_before_equals(arena, pairs->items[i])) != KEY_MODEL)
			words_add(arena, &kept, pairs->items[i]);
	return kept;
}

static bool starts_with(const struct words *whole, const struct words *start)
{
	for (size_t i = 0; i < start->count; i++)
		if (i == whole->count || !text_equal(whole->items[i], start->items[i]))
			return false;
	return true;
}

/* A user's model file is never opened here. It could say anything, so the claim's shape stands. */
static bool apply_overrides(struct arena *arena, const struct catalog *catalog,
			    struct recipe *recipe, const struct words *pairs,
			    const struct recipe *claim, struct error *error)
{
	struct words applied = words_copy(arena, pairs);
	size_t first = recipe->overrides.count;
	size_t file = 0;

	while (file < pairs->count && !override_names_a_model_file(pairs->items[file]))
		file++;
	if (file == pairs->count)
		return amend_settings(arena, catalog, recipe, pairs, error);
	applied.items[file] = "model=none";
	if (!amend_settings(arena, catalog, recipe, &applied, error))
		return false;
	if (first + file < recipe->overrides.count &&
	    text_equal(recipe->overrides.items[first + file], applied.items[file]))
		recipe->overrides.items[first + file] = pairs->items[file];
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].section == SECTION_MODEL)
			recipe_put(arena, recipe, id, claim->values[id]);
	return true;
}

/* Whether the claim is `base` with the overrides that it lists after those of `base`. */
static bool follows_from(struct arena *arena, const struct catalog *catalog,
			 const struct recipe *base, const struct recipe *claim, struct error *error)
{
	struct recipe *expected = recipe_copy(arena, base);

	if (!starts_with(&claim->overrides, &base->overrides))
		return error_set(error, "its overrides were rewritten");
	struct words added = words_after(claim->overrides, base->overrides.count);
	added = without_replaced_models(arena, &added);
	if (!apply_overrides(arena, catalog, expected, &added, claim, error))
		return false;
	const char *difference = recipe_difference(arena, expected, claim);
	if (difference)
		return error_set(error, "%s differs", difference);
	if (expected->origin != claim->origin)
		return error_set(error, "here that is a %s recipe", origin_names[expected->origin]);
	/* Policy goes by the listed overrides, so they must be spelled as the engine spells them.
	 */
	struct words spelled = words_copy(arena, &base->overrides);
	words_add_all(arena, &spelled, added);
	return starts_with(&expected->overrides, &spelled) ||
	       error_set(error, "its overrides were rewritten");
}

/* NULL unless the controller admitted the parent's plan as the recipe that the claim names. */
static const struct recipe *inherited_recipe(struct arena *arena, const struct job_desc *job,
					     const struct recipe *claim)
{
	struct parent_job parent = { 0 };

	if (job->find_parent)
		parent = job->find_parent(job->source);
	struct admin_comment comment = admin_comment_read(arena, parent.admin_comment);
	struct frozen frozen;
	struct error error;

	if (!parent.frozen_plan || comment.own_recipe ||
	    !frozen_read(arena, parent.frozen_plan, &frozen, &error) ||
	    !text_equal(frozen.digest, comment.digest) ||
	    !text_equal(frozen.recipe->name, claim->name))
		return NULL;
	return frozen.recipe;
}

bool claim_holds(struct arena *arena, struct site_cache *cache, const struct job_desc *job,
		 const struct recipe *claim, struct error *error)
{
	const struct recipe *current = site_cache_recipe(cache, claim->name, error);
	struct catalog catalog = site_cache_catalog(cache);
	struct error unsaid;

	if (current && follows_from(arena, &catalog, current, claim, error))
		return true;
	const struct recipe *inherited = inherited_recipe(arena, job, claim);
	return inherited && follows_from(arena, &catalog, inherited, claim, &unsaid);
}
