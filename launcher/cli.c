#include "launcher/cli.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"

#define FIRST_LONG_CODE 256
#define SCREEN_WIDTH 80

static const struct {
	enum option_group group;
	struct cli_option option;
} shared[] = {
	{ OPTIONS_JOB,
	  { "set", 0, "KEY=VALUE,...", "override recipe keys or env.NAME; repeatable" } },
	{ OPTIONS_JOB, { "skip", 0, "RULE,...", "turn these errors into warnings" } },
	{ OPTIONS_JOB, { "gpus", 0, "N", "ranks in the layout, instead of the recipe's" } },
	{ OPTIONS_JOB, { "nodes", 'N', "N", "nodes to allocate, spares included" } },
	{ OPTIONS_JOB, { "gpus-per-node", 0, "N", "GPUs used on each node" } },
	{ OPTIONS_JOB, { "partition", 'p', "P", "the partition, for the site's settings" } },
	{ OPTIONS_JOB | OPTIONS_SITE, { "site", 0, "FILE", "use this site file" } },
	{ OPTIONS_JSON, { "json", 0, NULL, "print JSON" } },
};

static const struct cli_option help_option = { "help", 'h', NULL, "show this help" };

const struct cli_option *cli_options(struct arena *arena, const struct command *command)
{
	size_t own = 0;

	while (command->options && command->options[own].name)
		own++;
	struct cli_option *options =
		arena_alloc(arena, own + COUNT_OF(shared) + 2, sizeof(*options));
	struct cli_option *next = options;
	for (size_t i = 0; i < own; i++)
		*next++ = command->options[i];
	for (size_t i = 0; i < COUNT_OF(shared); i++)
		if (command->groups & shared[i].group)
			*next++ = shared[i].option;
	*next = help_option;
	return options;
}

/* Fills lines up to the screen's width. The cursor is at `indent`, where later lines start too. */
static void print_filled(struct arena *arena, const char *text, int indent)
{
	struct words words = words_split(arena, text, " \n");
	int column = indent;

	for (size_t i = 0; i < words.count; i++) {
		if (i && column + 1 + (int)strlen(words.items[i]) > SCREEN_WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		else if (i)
			column += printf(" ");
		column += printf("%s", words.items[i]);
	}
	putchar('\n');
}

static void print_help(struct arena *arena, const struct command *command)
{
	printf("usage: smoe %s %s\n\n", command->name, command->usage);
	print_filled(arena, command->about, 0);
	puts("\nOptions:");
	for (const struct cli_option *option = cli_options(arena, command); option->name;
	     option++) {
		const char *letter = "";

		if (option->letter)
			letter = text_format(arena, "-%c,", option->letter);
		const char *spelling = text_format(arena, "%-3s --%s %s", letter, option->name,
						   text_or_else(option->argument, ""));
		print_filled(arena, option->help, printf("  %-28s ", spelling));
	}
	printf("\nExamples:\n%s", command->examples);
}

static int unknown_option(const struct cli *cli, const struct cli_option *options, const char *word)
{
	const char *name = text_before_equals(cli->arena, word);
	struct words names = { 0 };

	for (; options->name; options++)
		words_add(cli->arena, &names, text_format(cli->arena, "--%s", options->name));
	if (words_contain(&names, name))
		return cli_misuse(cli, "%s takes no value", name);
	return cli_misuse(cli, "unknown option '%s'%s", text_excerpt(cli->arena, name),
			  words_suggest(cli->arena, &names, name));
}

void cli_give(struct cli *cli, const char *name, const char *value)
{
	APPEND(cli->arena, cli->given, cli->given_count,
	       (struct cli_given){ name, text_or_else(value, "") });
}

static int parse(struct cli *cli, int argc, char **argv)
{
	const struct cli_option *options = cli_options(cli->arena, cli->command);
	struct text letters = { .arena = cli->arena };
	size_t count = 0;

	while (options[count].name)
		count++;
	struct option *table = arena_alloc(cli->arena, count + 1, sizeof(*table));
	/* The "-" has getopt return operands in order, so any words left over came after a --. */
	text_add(&letters, "-:");
	for (size_t i = 0; i < count; i++) {
		int code = options[i].letter ? options[i].letter : FIRST_LONG_CODE + (int)i;

		table[i] =
			(struct option){ options[i].name, options[i].argument != NULL, NULL, code };
		if (!options[i].letter)
			continue;
		text_add(&letters, "%c", options[i].letter);
		if (options[i].argument)
			text_add(&letters, ":");
	}
	for (int at = optind, code = 0;
	     (code = getopt_long(argc, argv, letters.data, table, NULL)) != -1; at = optind) {
		if (code == '?')
			return unknown_option(cli, options, argv[at]);
		if (code == ':')
			return cli_misuse(cli, "%s needs a value", argv[at]);
		if (code == 1)
			words_add(cli->arena, &cli->operands, optarg);
		for (size_t i = 0; i < count; i++)
			if (table[i].val == code)
				cli_give(cli, options[i].name, optarg);
	}
	struct words *rest = &cli->operands;

	if (cli->command->takes_words)
		rest = &cli->words;
	while (optind < argc)
		words_add(cli->arena, rest, argv[optind++]);
	return EXIT_FINE;
}

int cli_run(struct arena *arena, const struct command *command, int argc, char **argv)
{
	struct cli cli = { .arena = arena,
			   .command = command,
			   .install = install_locate(arena, INSTALL_LAUNCHER) };
	struct error error;

	if (command->parse && !command->parse(&cli, argv + 1, &error))
		return cli_misuse(&cli, "%s", error.message);
	if (!command->parse && parse(&cli, argc, argv) != EXIT_FINE)
		return EXIT_USAGE;
	if (cli_value(&cli, "help")) {
		print_help(arena, command);
		return EXIT_FINE;
	}
	if (cli.operands.count < command->min_operands)
		return cli_misuse(&cli, "an argument is missing");
	if (cli.operands.count > command->max_operands)
		return cli_unexpected(&cli, command->max_operands);
	return command->run(&cli);
}

struct words cli_values(const struct cli *cli, const char *name)
{
	struct words values = { 0 };

	for (size_t i = 0; i < cli->given_count; i++)
		if (text_equal(cli->given[i].name, name))
			words_add(cli->arena, &values, cli->given[i].value);
	return values;
}

const char *cli_value(const struct cli *cli, const char *name)
{
	struct words values = cli_values(cli, name);

	if (!values.count)
		return NULL;
	return values.items[values.count - 1];
}

bool cli_number(const struct cli *cli, const char *name, long max, long *number,
		struct error *error)
{
	const char *text = cli_value(cli, name);

	return !text || number_parse(text, 1, max, number, error) ||
	       error_set(error, "--%s: %s", name, error->message);
}

int cli_fail(const struct error *error)
{
	fprintf(stderr, "smoe: %s\n", error->message);
	return EXIT_USAGE;
}

int cli_misuse(const struct cli *cli, const char *format, ...)
{
	struct text text = { .arena = cli->arena };

	TEXT_ADD_ARGUMENTS(&text, format);
	fprintf(stderr, "smoe: %s\nusage: smoe %s %s (see --help)\n",
		text_printable(cli->arena, text_string(&text)), cli->command->name,
		cli->command->usage);
	return EXIT_USAGE;
}

int cli_unexpected(const struct cli *cli, size_t operand)
{
	return cli_misuse(cli, "unexpected argument '%s'",
			  text_excerpt(cli->arena, cli->operands.items[operand]));
}
