/* What the tests of whole command lines share: the table in tests/fixtures/commands. */
#ifndef SMOE_TEST_COMMAND_SUPPORT_H
#define SMOE_TEST_COMMAND_SUPPORT_H

#include "tests/unit/support.h"

struct command_table {
	struct sheet bases;
	struct sheet cases;
};

struct command_case {
	const char *id;
	const char *set;       /* its GPU, its size and its release, as overrides */
	const char *variables; /* with spaces between them */
	const char *line;
	bool starts; /* under Megatron-LM */
};

struct command_table command_table_read(void);

/* Unless `stated`, its release is none. */
struct command_case command_case_at(const struct command_table *table, size_t row, bool stated);

/* NAME=VALUE with spaces between them, as an environment. */
const char *const *environment_from(const char *variables);

/* Applies overrides, and fails the test on an error. */
void override(struct recipe *recipe, const char *set);

/* The job of `smoe check --set SET -- LINE`. */
struct job job_of_command(const char *set, const char *variables, const char *line);

#endif
