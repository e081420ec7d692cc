#include "launcher/audit/recipes.h"

#include <string.h>

#include "core/base/text.h"
#include "core/recipe/overrides.h"
#include "core/recipe/recipe_file.h"

/* As job_submit/admin_comment.c writes them. */
#define MARK "smoe:"
#define CUT_SHORT "..."

/* What a comment or a command line says. */
struct claim {
	const char *name;	   /* NULL for no recipe */
	enum recipe_origin origin; /* ORIGIN_COUNT if it does not say */
	bool is_inherited;
	struct words overrides;
	struct words skips;
	bool more_overrides; /* the list was cut short */
	bool more_skips;
};

/* A site's script may put a user's text into the comment, but smoe's word comes after that. */
static const char *last_word(const char *comment)
{
	const char *last = NULL;

	for (const char *at = comment; at && (at = strstr(at, MARK)); at++)
		if (at == comment || at[-1] == ' ')
			last = at + strlen(MARK);
	return last;
}

bool past_recipe_is_recorded(const char *admin_comment)
{
	return last_word(admin_comment) != NULL;
}

static const char *decoded(struct arena *arena, const char *text)
{
	const char *plain = text_decode(arena, text);

	return text_or_else(plain, text);
}

/* True if the list was cut short, in which case its last item is only a part and is left out. */
static bool read_list(struct arena *arena, const char *list, struct words *items)
{
	bool is_cut = text_ends_with(list, CUT_SHORT);

	*items = words_split(arena, list, ",");
	items->count -= is_cut;
	for (size_t i = 0; i < items->count; i++)
		items->items[i] = decoded(arena, items->items[i]);
	return is_cut;
}

static struct claim claim_in_comment(struct arena *arena, const char *word)
{
	struct words fields =
		words_split(arena, arena_strndup(arena, word, strcspn(word, " \n")), ";");
	struct claim claim = { .origin = ORIGIN_COUNT };

	for (size_t i = 0; i < fields.count; i++) {
		const char *field = fields.items[i];
		const char *value = strchr(field, '=');

		if (!value++)
			continue;
		if (text_after(field, "recipe="))
			claim.name = decoded(arena, value);
		else if (text_after(field, "origin="))
			claim.origin = text_index(origin_names, ORIGIN_COUNT, value);
		else if (text_after(field, "set="))
			claim.more_overrides = read_list(arena, value, &claim.overrides);
		else if (text_after(field, "skip="))
			claim.more_skips = read_list(arena, value, &claim.skips);
	}
	return claim;
}

/* The value of word number `at` if it is that option, written with = or a space; else NULL. */
static const char *option_value(const struct words *words, size_t at, const char *option)
{
	const char *rest = text_after(words->items[at], option);

	if (rest && !*rest && at + 1 < words->count)
		return words->items[at + 1];
	if (!rest)
		return NULL;
	return text_after(rest, "=");
}

/*
 * Slurm joins the arguments with spaces and no quotes, so nothing shows where --wrap's text ends.
 */
static struct claim claim_in_line(struct arena *arena, const char *line)
{
	struct words words = words_split(arena, line, " \n");
	struct claim claim = { .origin = ORIGIN_COUNT };
	struct error unreadable;

	for (size_t i = 0; i < words.count && !option_value(&words, i, "--wrap"); i++) {
		const char *recipe = option_value(&words, i, "--moe-recipe");
		const char *set = option_value(&words, i, "--moe-set");
		const char *skip = option_value(&words, i, "--moe-skip");

		if (recipe)
			claim.name = recipe;
		else if (set)
			overrides_split(arena, set, &claim.overrides, &unreadable);
		else if (skip)
			words_add_all(arena, &claim.skips,
				      words_split(arena, text_lower(arena, skip), ","));
		else if (text_equal(words.items[i], "--moe-deterministic"))
			words_add(arena, &claim.overrides, "deterministic=yes");
	}
	if (text_equal(claim.name, "none"))
		claim.name = NULL;
	claim.is_inherited = text_equal(claim.name, "inherit");
	if (claim.name && (catalog_is_path(claim.name) || text_equal(claim.name, "script")))
		claim.origin = ORIGIN_USER;
	return claim;
}

static const struct recipe *cached_recipe(struct recipe_cache *cache, const char *name)
{
	struct error gone;
	size_t count = cache->names.count;

	for (size_t i = 0; i < count; i++)
		if (text_equal(cache->names.items[i], name))
			return cache->recipes[i];
	words_add(cache->arena, &cache->names, arena_strdup(cache->arena, name));
	cache->recipes = arena_grow(cache->arena, cache->recipes, count, sizeof(struct recipe *));
	cache->recipes[count] =
		recipe_load(cache->arena, &cache->catalog, cache->names.items[count], &gone);
	return cache->recipes[count];
}

/* The value of `model` may be a user's path, which is not to be opened. */
static void override(struct arena *arena, struct recipe *recipe, const char *pair)
{
	struct error unreadable;

	if (key_find(text_before_equals(arena, pair)) == KEY_MODEL)
		words_add(arena, &recipe->overrides,
			  override_names_a_model_file(pair) ? pair : "model=");
	else if (!overrides_assign(arena, NULL, recipe, &(struct words){ &pair, 1 }, &unreadable))
		words_add(arena, &recipe->overrides, pair);
}

static void assume(struct arena *arena, struct recipe *recipe, bool worst)
{
	struct error never;

	if (worst) {
		recipe_assign(arena, recipe, KEY_DETERMINISTIC, "no", NULL, &never);
		recipe_assign(arena, recipe, KEY_ROUTING, "forced-balance", NULL, &never);
	} else {
		recipe_assign(arena, recipe, KEY_DETERMINISTIC, "yes", NULL, &never);
		recipe_assign(arena, recipe, KEY_ROUTING, "natural", NULL, &never);
	}
}

/* `base` is the recipe as it is today, or NULL. */
static const struct recipe *rebuild(struct arena *arena, const struct claim *claim,
				    const struct recipe *base, bool worst)
{
	const struct recipe unknown = { .origin = ORIGIN_SITE };
	struct recipe *recipe = recipe_copy(arena, base ? base : &unknown);

	recipe->name = claim->name;
	if (claim->is_inherited)
		recipe->name = NULL;
	if (claim->origin != ORIGIN_COUNT)
		recipe->origin = claim->origin;
	if (claim->is_inherited && worst)
		recipe->origin = ORIGIN_USER;
	if (!base || claim->more_overrides)
		assume(arena, recipe, worst);
	for (size_t i = 0; i < claim->overrides.count; i++)
		override(arena, recipe, claim->overrides.items[i]);
	recipe->skips = words_copy(arena, &claim->skips);
	if (worst && (claim->more_overrides || claim->is_inherited))
		words_add(arena, &recipe->overrides, CUT_SHORT);
	if (worst && (claim->more_skips || claim->is_inherited))
		words_add(arena, &recipe->skips, CUT_SHORT);
	return recipe;
}

struct past_recipe past_recipe_read(struct arena *arena, struct recipe_cache *cache,
				    const char *admin_comment, const char *submit_line)
{
	const char *word = last_word(admin_comment);
	struct claim claim;

	if (word)
		claim = claim_in_comment(arena, word);
	else
		claim = claim_in_line(arena, submit_line);
	struct past_recipe past = { .is_from_submit_line = !word && claim.name };
	const struct recipe *base = NULL;

	if (!claim.name)
		return past;
	if (claim.origin != ORIGIN_USER && !claim.is_inherited && !catalog_is_path(claim.name))
		base = cached_recipe(cache, claim.name);
	past.best = past.worst = rebuild(arena, &claim, base, false);
	if (!base || claim.more_overrides || claim.more_skips)
		past.worst = rebuild(arena, &claim, base, true);
	return past;
}
