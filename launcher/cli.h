/* What every subcommand shares: its description, its parsed arguments, and how it fails. */
#ifndef SMOE_CLI_H
#define SMOE_CLI_H

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/words.h"

enum exit_code {
	EXIT_FINE = 0,
	EXIT_REFUSED = 1,
	EXIT_USAGE = 2,	   /* or unreadable input */
	EXIT_UNCHECKED = 3 /* nothing was refused, but a script's trainer was not reached */
};

struct cli_option {
	const char *name;
	char letter;	      /* 0 if there is no short form */
	const char *argument; /* its name in the help; NULL for a switch */
	const char *help;
};

/* The shared options that a command takes besides its own. */
enum option_group {
	OPTIONS_JSON = 1 << 0,
	OPTIONS_SITE = 1 << 1, /* --site */
	OPTIONS_JOB = 1 << 2   /* --set, --skip, the size and --partition */
};

struct cli;

struct command {
	const char *name;
	const char *summary;
	const char *usage;    /* what follows "smoe NAME" */
	const char *about;    /* one paragraph for --help */
	const char *examples; /* whole lines */
	unsigned groups;
	const struct cli_option *options; /* ends with a row without a name; may be NULL */
	size_t min_operands;
	size_t max_operands;
	bool takes_runs;  /* judges Bridge's recipes and saved configurations as Bridge would */
	bool takes_words; /* anything may follow -- */
	/* If set, reads the arguments in place of getopt, and may leave some in cli->foreign. */
	bool (*parse)(struct cli *cli, char **arguments, struct error *error);
	int (*run)(struct cli *cli);
};

/* An option that is meant for another program. */
struct cli_foreign {
	const char *name;   /* the long one, in full */
	const char *value;  /* NULL without one */
	struct words words; /* as it was typed */
};

struct cli_given {
	const char *name;
	const char *value; /* "" for a switch */
};

struct cli {
	struct arena *arena;
	const struct command *command;
	struct install install;
	struct cli_given *given;
	size_t given_count;
	struct cli_foreign *foreign;
	size_t foreign_count;
	struct words operands;
	struct words words; /* after -- */
};

/* Every option of a command, shared ones included, ending with a row without a name. */
const struct cli_option *cli_options(struct arena *arena, const struct command *command);

/* Parses the arguments after the command's name and runs it. Returns the exit code. */
int cli_run(struct arena *arena, const struct command *command, int argc, char **argv);

/* Records one of the command's own options. `value` is NULL for a switch. */
void cli_give(struct cli *cli, const char *name, const char *value);

/* The last value of an option, or NULL if it was not given. */
const char *cli_value(const struct cli *cli, const char *name);
struct words cli_values(const struct cli *cli, const char *name);

/* Leaves `number` alone if the option was not given. */
bool cli_number(const struct cli *cli, const char *name, long max, long *number,
		struct error *error);

/* Each prints one message on standard error and returns EXIT_USAGE. */
int cli_fail(const struct error *error);
int cli_unexpected(const struct cli *cli, size_t operand);
int cli_misuse(const struct cli *cli, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
