#include "tests/unit/support.h"

#include <stdlib.h>

#include "core/recipe/recipe_file.h"
#include "core/job/amend.h"

static struct arena test_arena;
struct arena *const arena = &test_arena;

int release_arena(void **state)
{
	(void)state;
	arena_release(arena);
	return 0;
}

void skip_if_emulated(void)
{
	if (getenv("SMOE_EMULATED"))
		skip();
}

const char *source_path(const char *path)
{
	return text_format(arena, "%s/%s", SOURCE_DIR, path);
}

struct catalog shipped_catalog(void)
{
	return (struct catalog){ .data_dir = source_path("etc") };
}

struct recipe *recipe_with(const char *name, const char *set)
{
	struct catalog catalog = shipped_catalog();
	struct error error;
	struct recipe *recipe = name ? recipe_load(arena, &catalog, name, &error)
				     : arena_alloc(arena, 1, sizeof(*recipe));

	if (!recipe ||
	    !amend_recipe_texts(arena, &catalog, recipe, &(struct words){ &set, 1 }, &error))
		fail_msg("%s", error.message);
	return recipe;
}

const struct site *site_from(const char *yaml)
{
	struct site *site = arena_alloc(arena, 1, sizeof(*site));
	struct error error;
	const struct node *root =
		document_parse(arena, "site.yaml", yaml, strlen(yaml), DUPLICATES_REFUSED, &error);

	if (!root || !site_from_document(arena, root, site, &error))
		fail_msg("%s", error.message);
	return site;
}

struct job job_of(const struct recipe *recipe, long gpus)
{
	return (struct job){ .recipe = recipe, .request = { .world = gpus } };
}

struct verdict verdict_of(const struct job *job)
{
	struct verdict verdict;

	verdict_reach(arena, job, &verdict);
	return verdict;
}

const struct finding *findings_get(const struct findings *findings, const char *rule)
{
	if (!rule_find(rule))
		fail_msg("no rule is named %s", rule);
	for (size_t i = 0; i < findings->count; i++)
		if (text_equal(findings->items[i].rule, rule))
			return &findings->items[i];
	return NULL;
}

const char *rules_found(const struct findings *findings, enum severity severity)
{
	struct words names = { 0 };

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == severity)
			words_add(arena, &names, findings->items[i].rule);
	return words_join(arena, &names, ",");
}

struct sheet sheet_read(const char *path)
{
	struct error error;
	const char *text = file_read(arena, path, NULL, NULL, &error);

	if (!text)
		fail_msg("%s", error.message);
	struct words lines = words_split(arena, text, "\n");
	struct sheet sheet = { .header = words_split(arena, lines.items[0], "\t"),
			       .rows = arena_alloc(arena, lines.count, sizeof(struct words)),
			       .count = lines.count - 1 };
	for (size_t row = 0; row < sheet.count; row++) {
		sheet.rows[row] = words_split(arena, lines.items[row + 1], "\t");
		assert_int_equal(sheet.rows[row].count, sheet.header.count);
	}
	return sheet;
}

const char *sheet_cell(const struct sheet *sheet, size_t row, const char *column)
{
	for (size_t i = 0; i < sheet->header.count; i++)
		if (text_equal(sheet->header.items[i], column))
			return sheet->rows[row].items[i];
	fail_msg("no column %s", column);
	return "";
}

struct recipe *sheet_recipe(const struct sheet *sheet, size_t row, const char *first,
			    const char *last)
{
	struct recipe *recipe = recipe_with(NULL, "");
	struct error error;
	size_t column = 0;

	while (!text_equal(sheet->header.items[column], first))
		column++;
	do {
		enum key_id id = key_find(sheet->header.items[column]);
		const char *cell = sheet->rows[row].items[column];

		assert_int_not_equal(id, KEY_COUNT);
		if (!text_equal(cell, "-") && !recipe_assign(arena, recipe, id, cell, NULL, &error))
			fail_msg("line %zu: %s: %s", row + 2, keys[id].name, error.message);
	} while (!text_equal(sheet->header.items[column++], last));
	return recipe;
}

size_t random_below(uint64_t *seed, size_t bound)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(*seed >> 33) % bound;
}
