#include "launcher/bridge/options.h"

#include <string.h>

#include "core/rules/operand.h"
#include "core/trainer/flags.h"

struct reader {
	struct bridge_config *config;
	const char *runner;
	enum parser_kind kind;
	struct words rest;
	struct bridge_options options;
};

/* argparse takes a negative number, or a word with a space, for a value. */
static bool is_option(const char *word)
{
	double number = 0;

	return word[0] == '-' && word[1] && !word_is_number(word, KIND_REAL, &number) &&
	       word[strcspn(word, " =")] != ' ';
}

static const char *next_value(struct reader *reader)
{
	if (!reader->rest.count || is_option(reader->rest.items[0]))
		return NULL;
	const char *value = reader->rest.items[0];

	reader->rest = words_after(reader->rest, 1);
	return value;
}

/* The row's field for the option: its full name and its kind. NULL if there is none. */
static const struct variable *find_option(const struct reader *reader, const char *spelling)
{
	const struct variables *row = &reader->options.row;
	const struct variable *option = fields_find(row, spelling);
	struct variables longer = fields_below(row, spelling);

	if (!option && reader->kind == PARSER_ABBREVIATING && longer.count == 1)
		option = longer.items;
	if (option && *option->value == '-')
		return fields_find(row, option->value);
	return option;
}

static void refuse_option(struct reader *reader, const char *spelling)
{
	static const char *const before_0_6[] = { "--hf_path", "--peft_scheme", "--packed_sequence",
						  NULL };
	struct bridge_config *config = reader->config;
	struct arena *arena = config->arena;
	struct variables row = fields_below(&reader->options.row, "-");
	struct words names = { 0 };

	if (reader->kind == PARSER_OWN)
		return;
	/* A short option may have its value joined to it. */
	if (reader->kind == PARSER_ABBREVIATING && spelling[1] != '-') {
		config->is_lost = true;
		return;
	}
	for (size_t i = 0; i < row.count; i++)
		words_add(arena, &names, row.items[i].name);
	config->is_misspelt = true;
	if (is_one_of(spelling, before_0_6) && !config->is_release_stated)
		config_object(
			config, RULE_BRIDGE_RECIPE_UNKNOWN, NULL,
			"%s has had no %s since Megatron-Bridge 0.6, and smoe does not know the "
			"recipes of older releases",
			reader->runner, spelling);
	else
		config_object(config, RULE_BRIDGE_OPTION_UNKNOWN, spelling, "%s has no option %s%s",
			      reader->runner, text_excerpt(arena, spelling),
			      words_suggest(arena, &names, spelling));
	config->is_lost = true;
}

/* NULL if the parser refuses the value. */
static const char *checked_value(struct arena *arena, const char *kind, const char *value)
{
	struct words choices = words_split(arena, kind, "[,]");
	double number = 0;

	if (word_is_unexpanded(value))
		return value;
	if (text_equal(kind, "boolean")) {
		if (comma_list_has("true,1,t,yes,y", text_lower(arena, value)))
			return "true";
		if (comma_list_has("false,0,f,no,n", text_lower(arena, value)))
			return "false";
		return NULL;
	}
	if ((*kind == '[' && !words_contain(&choices, value)) ||
	    (text_equal(kind, "integer") && !word_is_number(value, KIND_INTEGER, &number)) ||
	    (text_equal(kind, "real") && !word_is_number(value, KIND_REAL, &number)))
		return NULL;
	return value;
}

static void read_option(struct reader *reader, const char *word)
{
	struct bridge_config *config = reader->config;
	struct arena *arena = config->arena;
	char *joined = arena_strdup(arena, word);
	const char *spelling = strsep(&joined, "=");
	const struct variable *option = find_option(reader, spelling);
	const char *value = joined;

	if (!option) {
		refuse_option(reader, spelling);
		next_value(reader);
		return;
	}
	const char *kind = option->value;

	if (text_equal(kind, "switch"))
		value = "true";
	else if (!value)
		value = next_value(reader);
	while (text_equal(kind, "list") && !joined && next_value(reader))
		continue;
	if (!value && (text_equal(kind, "optional") || text_equal(kind, "list")))
		return;
	if (value)
		value = checked_value(arena, kind, value);
	if (value) {
		variables_put(arena, &reader->options.given,
			      (struct variable){ option->name, value, spelling });
		return;
	}
	config->is_lost = true;
	config_object(config, RULE_BRIDGE_SYNTAX, spelling, "%s of %s needs a value: %s", spelling,
		      reader->runner, kind);
}

static void read_word(struct reader *reader, const char *word)
{
	struct bridge_config *config = reader->config;
	const char *name = text_before_equals(config->arena, word);

	if (word_is_unexpanded(name))
		config->is_lost = true;
	else if (is_option(word))
		read_option(reader, word);
	else if (strchr(word, '=') || *word == '~')
		words_add(config->arena, &reader->options.overrides, word);
	else if (reader->kind != PARSER_OWN)
		config_object(
			config, RULE_BRIDGE_SYNTAX, NULL,
			"word %zu from the end is neither an option of %s nor KEY=VALUE; put = "
			"between a key and its value, with no spaces",
			reader->rest.count + 1, reader->runner);
}

struct bridge_options options_read(struct bridge_config *config, const char *runner,
				   enum parser_kind kind, const struct words *arguments)
{
	struct reader reader = { config, runner, kind, .rest = *arguments };

	if (!bridge_table_row(config->arena, config->table, runner, &reader.options.row)) {
		config->is_lost = true;
		config_object(config, RULE_BRIDGE_RECIPE_UNKNOWN, NULL,
			      "smoe cannot check a recipe of Megatron-Bridge without %s; install "
			      "it again",
			      config->table->path);
	}
	while (reader.rest.count && !config->is_lost) {
		const char *word = reader.rest.items[0];

		reader.rest = words_after(reader.rest, 1);
		read_word(&reader, word);
	}
	config->is_lost |= option_value(&reader.options, "--help") != NULL;
	return reader.options;
}
