/* smoe args: prints a recipe as a trainer's arguments. */
#include <unistd.h>

#include "core/rules/rule.h"
#include "core/trainer/flags.h"
#include "launcher/bridge_job.h"
#include "launcher/bridge_recipe.h"
#include "launcher/commands.h"
#include "launcher/job.h"
#include "launcher/json.h"
#include "launcher/report.h"
#include "launcher/trainer.h"

/*
 * The flags are quoted only for pasting from a terminal, or if they need eval. A shell would keep
 * the quotes in the output of a plain $(...).
 */
static void print_line(struct arena *arena, struct words flags)
{
	bool pasted = isatty(STDOUT_FILENO) || flags_need_quotes(&flags);

	for (size_t i = 0; pasted && i < flags.count; i++)
		flags.items[i] = text_shell_word(arena, flags.items[i]);
	puts(words_join(arena, &flags, " "));
}

static void tell_of_bridge(const struct cli *cli, const struct plan *plan,
			   const struct bridge_recipe *bridge)
{
	struct arena *arena = cli->arena;
	struct words lost = bridge_lost_flags(arena, plan);
	const char *remark = bridge_recipe_remark(arena, bridge);
	struct text note = { .arena = arena };

	if (lost.count)
		report_line(arena, SEVERITY_WARNING,
			    text_format(arena,
					"args: smoe has no Megatron-Bridge override for %s; add "
					"your own, or change Bridge's recipe",
					text_printable(arena, words_alternatives(arena, &lost))),
			    stderr);
	if (!bridge->function || cli_value(cli, "json"))
		return;
	text_add(&note, "these overrides go with %s", bridge_recipe_option(arena, bridge));
	if (remark)
		text_add(&note, " %s", remark);
	report_line(arena, SEVERITY_NOTE, text_string(&note), stderr);
}

/* A running job was checked with the recipe that its script names. */
static bool starts_in_bridge(const struct cli *cli, const struct job *job,
			     const struct bridge_recipe *bridge)
{
	if (!bridge->function || job->running)
		return true;
	struct findings errors = bridge_job_try_plan(cli, job, bridge->function);

	report_findings(&errors, SEVERITY_ERROR, stderr);
	return !errors.count;
}

/* What the printed flags lack. */
static void tell_of_gaps(const struct cli *cli, const struct verdict *verdict)
{
	const struct words *notes = &verdict->plan.recipe->model_notes;
	const struct findings *findings = &verdict->findings;

	for (size_t i = 0; cli_value(cli, "model") && i < notes->count; i++)
		report_line(cli->arena, SEVERITY_NOTE, text_printable(cli->arena, notes->items[i]),
			    stderr);
	for (size_t i = 0; !cli_value(cli, "model") && i < findings->count; i++)
		if (finding_is(&findings->items[i], RULE_FLAGS_LEFT_OUT))
			report_line(cli->arena, SEVERITY_NOTE,
				    finding_line(cli->arena, &findings->items[i]), stderr);
}

static int run(struct cli *cli)
{
	const char *name = cli_value(cli, "for");
	struct bridge_recipe bridge = { 0 };
	struct error error;
	struct verdict verdict;
	struct job job;

	if (!job_has_recipe(cli) && !cli_value(cli, "set"))
		return cli_misuse(cli, "name a recipe, or describe a layout with --set");
	const struct trainer *trainer =
		trainer_find(cli->arena, text_or_else(name, "megatron"), &error);
	if (!trainer)
		return cli_misuse(cli, "--for: %s", error.message);
	if (cli_value(cli, "model") && trainer->front_end != FRONT_END_MEGATRON)
		return cli_misuse(cli,
				  "--model is for Megatron-LM; Megatron-Bridge takes the model "
				  "from its own recipe");
	if (!job_load(cli, &job, &error))
		return cli_fail(&error);
	job.front_ends = FRONT_END_BIT(trainer->front_end);
	if (!report_gate(cli->arena, &job, &verdict))
		return EXIT_REFUSED;
	if (trainer->front_end == FRONT_END_BRIDGE) {
		bridge = bridge_recipe_for(cli->arena, job.catalog, job.recipe);
		if (!starts_in_bridge(cli, &job, &bridge))
			return EXIT_REFUSED;
		tell_of_bridge(cli, &verdict.plan, &bridge);
	} else {
		tell_of_gaps(cli, &verdict);
	}

	struct words flags;

	if (cli_value(cli, "model"))
		flags = flags_write_model(cli->arena, &verdict.plan);
	else
		flags = trainer->flags(cli->arena, &verdict.plan);
	if (cli_value(cli, "json"))
		json_print(JSON_OBJECT({ "for", json_text(trainer->name) },
				       { "args", json_words(&flags) },
				       { "bridge_recipe", json_text(bridge.function) },
				       { "bridge_own_recipe", json_text(bridge.own) }));
	else
		print_line(cli->arena, flags);
	return EXIT_FINE;
}

const struct command args_command = {
	.name = "args",
	.summary = "print the trainer's flags for a recipe",
	.usage = "[RECIPE] [--model] [--for megatron|bridge] [OPTIONS]",
	.about = "Prints the layout, batch and runtime settings as Megatron-LM flags or as\n"
		 "Megatron-Bridge overrides, and with --model the model's architecture. The\n"
		 "tokenizer, the data and the schedule are yours to add. Use it as\n"
		 "$(smoe args ...) without quotes; on a terminal the words are quoted for\n"
		 "pasting instead.\n",
	.examples = "  python pretrain_gpt.py $(smoe args dsv3-gb200-256 --model) \\\n"
		    "      $(smoe args dsv3-gb200-256) $DATA\n"
		    "  smoe args dsv3-gb200-256 --set megatron=0.17\n"
		    "  smoe args nemotron3-ultra-256 --set ep=32 --for bridge\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "for", 0, "TRAINER", "megatron (the default) or bridge" },
			{ "model", 0, NULL, "print the model's architecture instead" },
			{ 0 },
		},
	.max_operands = 1,
	.run = run,
};
