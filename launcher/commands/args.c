#include <unistd.h>

#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/trainer.h"

/* A shell removes no quotes from what $(...) gives it, but needs them in what is pasted. */
static void print_line(struct arena *arena, struct words flags)
{
	bool pasted = isatty(STDOUT_FILENO);

	for (size_t i = 0; pasted && i < flags.count; i++)
		flags.items[i] = text_shell_word(arena, flags.items[i]);
	puts(words_join(arena, &flags, " "));
}

static int run(struct cli *cli)
{
	const char *name = cli_value(cli, "for");
	struct error error;
	struct verdict verdict;
	struct job job;

	if (!cli->operands.count && !cli_value(cli, "set"))
		return cli_misuse(cli, "name a recipe, or describe a layout with --set");
	const struct trainer *trainer = trainer_find(cli->arena, name ? name : "megatron", &error);
	if (!trainer)
		return cli_misuse(cli, "--for: %s", error.message);
	if (!job_load(cli, &job, &error))
		return cli_fail(&error);
	if (!report_gate(cli->arena, &job, &verdict))
		return EXIT_REFUSED;

	struct words flags = trainer->flags(cli->arena, &verdict.plan);
	if (cli_value(cli, "json")) {
		json_object *root = json_object_new_object();

		json_put(root, "for", json_text(trainer->name));
		json_put(root, "args", json_words(&flags));
		json_print(root);
	} else {
		print_line(cli->arena, flags);
	}
	return EXIT_FINE;
}

const struct command args_command = {
	.name = "args",
	.summary = "print the trainer's flags for a recipe",
	.usage = "[RECIPE] [--for megatron|bridge] [OPTIONS]",
	.about = "Prints the layout, batch and runtime keys as Megatron-LM flags or as\n"
		 "Megatron-Bridge overrides. The model's shape, the data and the optimizer are\n"
		 "yours to add. Use it as $(smoe args ...) without quotes; on a terminal the\n"
		 "words are quoted for pasting instead.\n",
	.examples = "  python pretrain_gpt.py $MODEL $(smoe args dsv3-gb200-256 --for megatron)\n"
		    "  smoe args nemotron3-ultra-256 --set ep=32 --for bridge\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "for", 0, "TRAINER", "megatron (the default) or bridge" },
			{ 0 },
		},
	.most_operands = 1,
	.run = run,
};
