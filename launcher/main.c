/* The smoe command: finds the subcommand in commands.def, and runs it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "core/job/rehearsal_protocol.h"
#include "launcher/commands.h"
#include "launcher/complete.h"
#include "launcher/rehearse/serve.h"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "launcher/commands.def"
#undef COMMAND
};

static void print_overview(FILE *out)
{
	fputs("usage: smoe COMMAND [OPTIONS]\n\n"
	      "Checks, tunes and launches mixture-of-experts training jobs on Slurm.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExamples:\n"
	      "  smoe list --model dsv3 --gpu gb200\n"
	      "  smoe check nemotron3-ultra-256 --nodes 32\n"
	      "  smoe submit nemotron3-ultra-256 --args megatron -- python train.py\n\n"
	      "`smoe COMMAND --help` says more. Exit status: 0 fine, 1 refused, 2 bad usage or "
	      "input.\n",
	      out);
}

static int dispatch(struct arena *arena, int argc, char **argv)
{
	struct words names = { 0 };
	struct error error;

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (is_one_of(argv[1], (const char *[]){ "--version", "-V", "version", NULL })) {
		puts("smoe " PACKAGE_VERSION);
		return EXIT_FINE;
	}
	if (text_equal(argv[1], COMPLETE_WORD)) {
		complete_print(arena, commands, COUNT_OF(commands), argv + 2);
		return EXIT_FINE;
	}
	if (text_equal(argv[1], REHEARSE_WORD)) {
		rehearsal_serve(arena);
		return EXIT_FINE;
	}
	bool help = is_one_of(argv[1], (const char *[]){ "--help", "-h", "help", NULL });
	if (help && argc == 2) {
		print_overview(stdout);
		return EXIT_FINE;
	}
	const char *name = argv[1 + help];
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		char *asks_help[] = { argv[1 + help], arena_strdup(arena, "--help"), NULL };

		bool is_named = text_equal(commands[i]->name, name);

		if (is_named && help)
			return cli_run(arena, commands[i], 2, asks_help);
		if (is_named)
			return cli_run(arena, commands[i], argc - 1, argv + 1);
		words_add(arena, &names, commands[i]->name);
	}
	const char *hint = words_suggest(arena, &names, name);
	if (!*hint)
		hint = "; see smoe --help";
	error_format(&error, "'%s' is not a command%s", text_excerpt(arena, name), hint);
	return cli_fail(&error);
}

int main(int argc, char **argv)
{
	struct arena arena = { 0 };
	int code = dispatch(&arena, argc, argv);

	arena_release(&arena);
	/* A closed pipe, as under `| head`, is not an error, but a full disk is. */
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
		fprintf(stderr, "smoe: cannot write the output: %s\n", strerror(errno));
		return EXIT_USAGE;
	}
	return code;
}
