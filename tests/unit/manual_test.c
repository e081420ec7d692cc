/*
 * The manual's lists against the tables in the code. A failure shows the line that a page lacks:
 * `make manual` writes those of keys, variables and GPUs, and the others are written by hand.
 */
#include "core/base/limits.h"
#include "core/env/derive.h"
#include "tests/unit/support.h"

/* Without the backquotes and backslashes of its markup. */
static const char *page(const char *name)
{
	struct error error;
	const char *text = file_read(arena, source_path(text_format(arena, "docs/%s", name)), NULL,
				     NULL, &error);

	assert_non_null(text);
	struct words pieces = words_split(arena, text, "`\\");
	return words_join(arena, &pieces, "");
}

static void assert_says(const char *text, const char *line)
{
	if (!strstr(text, line))
		fail_msg("the page lacks: %s", line);
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (text = strstr(text, part); text; text = strstr(text + 1, part))
		count++;
	return count;
}

static const char *between(const char *text, const char *first, const char *next)
{
	const char *start = strstr(text, first);
	const char *end = start ? strstr(start, next) : NULL;

	if (!end)
		fail_msg("the page lacks: %s", start ? next : first);
	return arena_strndup(arena, start, (size_t)(end - start));
}

/* The rows of its tables, without their heads. */
static size_t table_rows(const char *text)
{
	return occurrences(text, "\n| ") - occurrences(text, "\n|---");
}

static const char *values_of(const struct key *key)
{
	static const char *const types[] = { [TYPE_NUMBER] = "number",
					     [TYPE_SWITCH] = "switch",
					     [TYPE_LIST] = "list",
					     [TYPE_TEXT] = "text" };
	struct words values = { 0 };

	if (types[key->type])
		words_add(arena, &values, types[key->type]);
	for (const char *const *word = key->words; word && *word; word++)
		words_add(arena, &values, *word);
	return words_alternatives(arena, &values);
}

TEST(lists_every_rule_at_its_level_and_no_other)
{
	const char *text = page("rules.md");
	struct words names = rule_names(arena);

	for (const struct rule *row = rules + RULE_FIRST_FLAG_ROW; row < rules + RULE_COUNT; row++)
		if (rule_find(row->name) == row)
			words_remove(&names, row->name);
	for (size_t i = 0; i < names.count; i++)
		assert_says(text, text_format(arena, "\n| %s | %s | ", names.items[i],
					      severity_names[rule_find(names.items[i])->severity]));
	assert_int_equal(table_rows(text), names.count);
}

TEST(lists_every_row_of_the_flag_rules)
{
	const char *text = strstr(page("flag-rules.md"), "\n## The rules");

	assert_non_null(text);
	for (const struct rule *row = rules + RULE_FIRST_FLAG_ROW; row < rules + RULE_COUNT; row++)
		assert_says(text, text_format(arena, "\n| %s | ", row->name));
	assert_int_equal(table_rows(text), RULE_COUNT - RULE_FIRST_FLAG_ROW);
}

TEST(lists_every_key_with_its_values_and_help_and_no_other)
{
	const char *manual = between(page("recipes.md"), "\n## Keys", "\n### Layout");
	const char *man = between(page("man/smoe-recipe.5.scd"), "\n# KEYS", "\n# SEE ALSO");
	struct words unwrapped = words_split(arena, man, " \t\n");
	const char *man_words = words_join(arena, &unwrapped, " ");

	for (const struct key *key = keys; key < keys + KEY_COUNT; key++) {
		assert_says(manual, text_format(arena, "\n| %s | %s | %s |\n", key->name,
						values_of(key), key->help));
		assert_says(man_words, text_format(arena, " *%s*: %s %s ", key->name,
						   values_of(key), key->help));
	}
	assert_int_equal(table_rows(manual), KEY_COUNT);
	assert_int_equal(occurrences(man, "\n*"), KEY_COUNT);
}

TEST(lists_every_derived_variable_and_explains_those_that_are_computed)
{
	const char *text = page("recipes.md");
	const char *table = between(text, "| Derived value |", "\n<!--");
	size_t count = 0;

	for (const struct derived *row = derived_variables; row->name; row++, count++) {
		assert_says(table, text_format(arena, "\n| %s | %s", row->name,
					       row->value ? row->value : "a number"));
		if (!row->value)
			assert_says(text, text_format(arena, "\n- %s is", row->name));
	}
	assert_int_equal(occurrences(table, "\n| "), count);
}

TEST(states_each_gpus_memory_and_variables)
{
	const char *table = between(page("recipes.md"), "\n## GPUs", "\n## The");

	for (const char *const *name = keys[KEY_GPU].words; *name; name++) {
		const struct gpu *gpu = gpu_find(*name);
		const char *row = between(table, text_format(arena, "\n| %s | ", *name), "|\n");

		assert_says(row, text_format(arena, "| %ld GiB |", gpu->memory_gib));
		for (size_t i = 0; i < COUNT_OF(gpu->variables) && gpu->variables[i].name; i++)
			assert_says(row, gpu->variables[i].name);
	}
}

TEST(states_the_limits)
{
	static const long in_page_order[] = {
		LIMIT_FILE_BYTES,
		LIMIT_YAML_DEPTH,
		LIMIT_YAML_NODES,
		LIMIT_YAML_BYTES,
		LIMIT_YAML_KEYS,
		LIMIT_YAML_ANCHORS,
		LIMIT_YAML_DIRECTIVES,
		LIMIT_EXTENDS_DEPTH,
		LIMIT_RECIPE_FILES,
		LIMIT_VALUE_BYTES,
		LIMIT_VARIABLES,
		LIMIT_OVERRIDES,
		LIMIT_FLAGS,
		LIMIT_FLAG_OVERRIDES,
		LIMIT_LAYOUT_SYMBOLS,
		LIMIT_LAYERS,
		LIMIT_SIZE,
		LIMIT_TOKENS,
		LIMIT_GPUS,
		LIMIT_GPUS_PER_NODE,
		LIMIT_HOSTS,
		LIMIT_PARTITIONS,
		LIMIT_FROZEN_BYTES,
	};
	struct words rows = words_split(arena, strstr(page("recipes.md"), "| At most |"), "\n");

	assert_int_equal(rows.count - 2, COUNT_OF(in_page_order));
	for (size_t i = 0; i < COUNT_OF(in_page_order); i++)
		assert_says(rows.items[i + 2], text_format(arena, "| %ld |", in_page_order[i]));
}

TEST_MAIN(CASE(lists_every_rule_at_its_level_and_no_other), CASE(lists_every_row_of_the_flag_rules),
	  CASE(lists_every_key_with_its_values_and_help_and_no_other),
	  CASE(lists_every_derived_variable_and_explains_those_that_are_computed),
	  CASE(states_each_gpus_memory_and_variables), CASE(states_the_limits))
