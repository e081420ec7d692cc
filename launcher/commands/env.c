/* smoe env: prints the variables that a job's tasks would get. */
#include <unistd.h>

#include "core/env/leave.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"

static void print_exports(struct arena *arena, const struct env *env)
{
	for (size_t i = 0; i < env->count; i++) {
		const struct env_variable *variable = &env->items[i];

		if (!variable->value) {
			printf("unset %s\n", variable->name);
			continue;
		}
		/* A shell needs the exact bytes, and a terminal must not get them. */
		const char *word = text_shell_word(arena, variable->value);
		if (isatty(STDOUT_FILENO))
			word = text_printable(arena, word);
		printf("export %s=%s\n", variable->name, word);
	}
}

static int run(struct cli *cli)
{
	struct error error;
	struct verdict verdict;
	struct job job;

	if (!job_load(cli, &job, &error))
		return cli_fail(&error);
	if (!report_gate(cli->arena, &job, &verdict))
		return EXIT_REFUSED;
	verdict.env = env_to_set(cli->arena, &verdict.plan, &verdict.env, job.environment);
	if (cli_value(cli, "json"))
		json_print(json_env(&verdict.env, false));
	else
		print_exports(cli->arena, &verdict.env);
	return EXIT_FINE;
}

const struct command env_command = {
	.name = "env",
	.summary = "print the variables that every rank gets",
	.usage = "[RECIPE] [OPTIONS]",
	.about = "Prints the tuned environment as shell exports, with the site's values and your "
		 "own\n"
		 "taken into account. Warnings go to standard error.\n" JOB_WITHOUT_RECIPE,
	.examples = "  smoe env nemotron3-ultra-256 --set ep=32\n"
		    "  eval \"$(smoe env dsv3-gb200-256)\"\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.max_operands = 1,
	.run = run,
};
