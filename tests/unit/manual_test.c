/* The manual's lists against the tables in the code. A failure shows the line to write. */
#include "core/base/limits.h"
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

	assert_non_null(end);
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

	for (size_t i = 0; i < names.count; i++)
		assert_says(text, text_format(arena, "\n| %s | %s | ", names.items[i],
					      severity_names[rule_find(names.items[i])->severity]));
	assert_int_equal(table_rows(text), names.count);
}

TEST(lists_every_key_with_its_values_and_help_and_no_other)
{
	const char *manual = between(page("recipes.md"), "\n## Keys", "\n### Layout");
	const char *man = between(page("man/smoe-recipe.5.scd"), "\n# KEYS", "\n# SEE ALSO");

	for (const struct key *key = keys; key < keys + KEY_COUNT; key++) {
		assert_says(manual, text_format(arena, "\n| %s | %s | %s |\n", key->name,
						values_of(key), key->help));
		assert_says(man, text_format(arena, "\n*%s*: %s\n\t%s\n", key->name, values_of(key),
					     key->help));
	}
	assert_int_equal(table_rows(manual), KEY_COUNT);
	assert_int_equal(occurrences(man, "\n\t"), KEY_COUNT);
}

TEST(lists_every_derived_variable)
{
	const char *table = between(page("recipes.md"), "| Derived value |", "\n## ");
	const char *const sets[] = {
		"gpu=gb200,model=nemotron3-nano,dispatcher=hybridep,precision=nvfp4,deterministic="
		"yes",
		"gpu=b300,dispatcher=ncclep,nccl_ub=yes,offload=fused_group_mlp,ep_overlap=yes",
	};

	for (size_t i = 0; i < COUNT_OF(sets); i++) {
		struct plan plan = plan_resolve(recipe_with(NULL, sets[i]), NULL, 0, 0);
		struct variables derived = env_derive(arena, &plan);

		for (size_t j = 0; j < derived.count; j++)
			assert_says(table, derived.items[j].name);
	}
}

TEST(states_each_gpus_memory)
{
	const char *text = between(page("recipes.md"), "rounded up", ". ");
	struct words words = words_split(arena, text, " \n");

	words_remove(&words, "GiB");
	for (const char *const *name = keys[KEY_GPU].words; *name; name++)
		assert_says(words_join(arena, &words, " "),
			    text_format(arena, " %ld for %s", gpu_find(*name)->memory_gib, *name));
}

TEST(states_the_limits)
{
	static const long in_page_order[] = {
		LIMIT_FILE_BYTES,      LIMIT_YAML_DEPTH,    LIMIT_YAML_NODES,
		LIMIT_YAML_BYTES,      LIMIT_YAML_KEYS,	    LIMIT_YAML_ANCHORS,
		LIMIT_YAML_DIRECTIVES, LIMIT_EXTENDS_DEPTH, LIMIT_RECIPE_FILES,
		LIMIT_VALUE_BYTES,     LIMIT_VARIABLES,	    LIMIT_OVERRIDES,
		LIMIT_LAYOUT_SYMBOLS,  LIMIT_LAYERS,	    LIMIT_SIZE,
		LIMIT_TOKENS,	       LIMIT_GPUS,	    LIMIT_GPUS_PER_NODE,
		LIMIT_HOSTS,	       LIMIT_PARTITIONS,    LIMIT_FROZEN_BYTES,
	};
	struct words rows = words_split(arena, strstr(page("recipes.md"), "| At most |"), "\n");

	assert_int_equal(rows.count - 2, COUNT_OF(in_page_order));
	for (size_t i = 0; i < COUNT_OF(in_page_order); i++)
		assert_says(rows.items[i + 2], text_format(arena, "| %ld |", in_page_order[i]));
}

TEST_MAIN(CASE(lists_every_rule_at_its_level_and_no_other),
	  CASE(lists_every_key_with_its_values_and_help_and_no_other),
	  CASE(lists_every_derived_variable), CASE(states_each_gpus_memory),
	  CASE(states_the_limits))
