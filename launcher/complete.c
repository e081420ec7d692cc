#include "launcher/complete.h"

#include <stdio.h>
#include <string.h>

#include "launcher/job.h"

struct completion {
	struct arena *arena;
	struct cli cli;
	struct words line; /* whole words; the last is being typed */
	const char *stem;  /* the end of that word, which the candidates continue */
	struct words candidates;
};

/* bash makes a word of each =. */
static struct words rejoin(struct arena *arena, char **typed)
{
	struct words line = { 0 };

	for (size_t i = 0; typed[i]; i++) {
		bool after_equals =
			i && text_equal(typed[i - 1], "=") && *typed[i] && *typed[i] != '-';

		if (line.count && (after_equals || text_equal(typed[i], "=")))
			line.items[line.count - 1] =
				text_format(arena, "%s%s", line.items[line.count - 1], typed[i]);
		else
			words_add(arena, &line, typed[i]);
	}
	return line;
}

static void offer_list(struct completion *completion, const char *const *list)
{
	completion->candidates = words_from(completion->arena, list);
}

/* NULL if the site file is broken. */
static const struct site *site_of(struct completion *completion)
{
	struct error error;

	return job_site(&completion->cli, &error);
}

static void offer_names(struct completion *completion, enum catalog_kind kind)
{
	struct catalog catalog = job_catalog(&completion->cli, site_of(completion));

	completion->candidates = catalog_names(completion->arena, &catalog, kind);
}

static void offer_values(struct completion *completion, enum key_id id)
{
	if (id == KEY_MODEL)
		offer_names(completion, CATALOG_MODELS);
	if (id == KEY_COUNT)
		return;
	if (keys[id].type == TYPE_SWITCH)
		offer_list(completion, (const char *[]){ "yes", "no", NULL });
	for (const char *const *word = keys[id].words; word && *word; word++)
		words_add(completion->arena, &completion->candidates, *word);
}

static void offer_pair(struct completion *completion)
{
	struct arena *arena = completion->arena;
	const char *equals = strchr(completion->stem, '=');

	if (equals) {
		offer_values(completion,
			     key_find(arena_strndup(arena, completion->stem,
						    (size_t)(equals - completion->stem))));
		completion->stem = equals + 1;
		return;
	}
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		words_add(arena, &completion->candidates, text_format(arena, "%s=", keys[id].name));
	words_add(arena, &completion->candidates, "env.");
}

static void offer_partitions(struct completion *completion)
{
	const struct site *site = site_of(completion);

	for (size_t i = 0; site && i < site->partition_count; i++)
		if (!text_equal(site->partitions[i].name, "default"))
			words_add(completion->arena, &completion->candidates,
				  site->partitions[i].name);
}

static void offer_argument(struct completion *completion, const char *option)
{
	const char *comma = strrchr(completion->stem, ',');

	if (comma)
		completion->stem = comma + 1;
	if (text_equal(option, "set"))
		offer_pair(completion);
	else if (text_equal(option, "skip"))
		completion->candidates = rule_names(completion->arena);
	else if (text_equal(option, "gpu") || text_equal(option, "model"))
		offer_values(completion, key_find(option));
	else if (text_equal(option, "for") || text_equal(option, "args"))
		offer_list(completion, (const char *[]){ "megatron", "bridge", NULL });
	else if (text_equal(option, "bind") || text_equal(option, "mode"))
		offer_list(completion, (const char *[]){ "cores", "numa", "none", NULL });
	else if (text_equal(option, "partition"))
		offer_partitions(completion);
}

/* The option that `word` names, if it takes a value. */
static const struct cli_option *find_option(const struct cli_option *options, const char *word)
{
	for (; options->name; options++) {
		const char *rest = text_after(word, "--");

		if (rest)
			rest = text_after(rest, options->name);
		bool by_name = rest && (!*rest || *rest == '=');
		bool by_letter =
			word[0] == '-' && word[1] && word[1] == options->letter && !word[2];

		if (options->argument && (by_letter || by_name))
			return options;
	}
	return NULL;
}

static void offer_for_command(struct completion *completion, const struct command *command)
{
	const struct cli_option *options = cli_options(completion->arena, command);
	const struct cli_option *pending = NULL;
	const struct words *line = &completion->line;
	bool has_operand = false;

	for (size_t i = 1; i + 1 < line->count; i++) {
		const char *word = line->items[i];

		if (text_equal(word, "--"))
			return;
		has_operand |= !pending && word[0] != '-';
		if (pending || strchr(word, '='))
			pending = NULL;
		else
			pending = find_option(options, word);
	}
	if (!pending && strchr(completion->stem, '=') &&
	    (pending = find_option(options, completion->stem)))
		completion->stem = strchr(completion->stem, '=') + 1;
	if (pending)
		offer_argument(completion, pending->name);
	else if (completion->stem[0] == '-')
		for (; options->name; options++)
			words_add(completion->arena, &completion->candidates,
				  text_format(completion->arena, "--%s", options->name));
	else if (!has_operand && strstr(command->usage, "RECIPE"))
		offer_names(completion, CATALOG_RECIPES);
}

void complete_print(struct arena *arena, const struct command *const *commands, size_t count,
		    char **typed)
{
	struct completion completion = {
		.arena = arena,
		.cli = { .arena = arena, .install = install_locate(arena, INSTALL_LAUNCHER) },
		.line = rejoin(arena, typed),
	};
	const struct words *line = &completion.line;

	if (!line->count)
		return;
	completion.stem = line->items[line->count - 1];
	for (size_t i = 0; i < count; i++) {
		if (line->count == 1 || (line->count == 2 && text_equal(line->items[0], "help")))
			words_add(arena, &completion.candidates, commands[i]->name);
		else if (text_equal(line->items[0], commands[i]->name))
			offer_for_command(&completion, commands[i]);
	}
	if (line->count == 1 && completion.stem[0] == '-')
		offer_list(&completion, (const char *[]){ "--help", "--version", NULL });

	/* bash splits words at =, and replaces only the last piece, which may be empty. */
	while (typed[1])
		typed++;
	const char *piece = text_equal(*typed, "=") ? "" : *typed;
	for (size_t i = 0; i < completion.candidates.count; i++) {
		const char *rest = text_after(completion.candidates.items[i], completion.stem);

		/* A file may have any name, and what is printed here lands on the command line. */
		if (rest && (!*rest || text_equal(text_shell_word(arena, rest), rest)))
			printf("%s%s\n", piece, rest);
	}
}
