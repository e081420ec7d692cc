/* smoe check: gives the verdict on a job without submitting it. */
#include "core/memory/model.h"
#include "core/recipe/frozen.h"
#include "core/recipe/redact.h"
#include "launcher/bridge/fixes.h"
#include "launcher/bridge_job.h"
#include "launcher/commands.h"
#include "launcher/job_files.h"
#include "launcher/json.h"
#include "launcher/picture/memory.h"
#include "launcher/rehearse/script_plan.h"
#include "launcher/report.h"
#include "launcher/resolve.h"
#include "launcher/script_job.h"
#include "launcher/speed/bubble.h"
#include "launcher/speed/speed.h"
#include "launcher/terminal.h"

static int status_of(const struct cli *cli, const struct verdict *verdict, bool checked)
{
	if (findings_refuse(&verdict->findings))
		return EXIT_REFUSED;
	if (cli_value(cli, "strict") && findings_warn(&verdict->findings))
		return EXIT_REFUSED;
	if (!checked)
		return EXIT_UNCHECKED;
	return EXIT_FINE;
}

static json_object *json_verdict(const struct cli *cli, const struct verdict *verdict,
				 const struct fixes *fixes, bool checked)
{
	struct arena *arena = cli->arena;

	return JSON_OBJECT(
		{ "ok", json_object_new_boolean(status_of(cli, verdict, checked) == EXIT_FINE) },
		{ "checked", json_object_new_boolean(checked) },
		{ "plan", json_plan(&verdict->plan) },
		{ "findings", json_findings(&verdict->findings) },
		{ "fixes", json_fixes(arena, fixes) }, { "env", json_env(&verdict->env, true) },
		{ "parameters", json_known((long)model_parameters(&verdict->plan)) },
		{ "memory", memory_json(verdict) },
		{ "bubble", json_figure(bubble_share(&verdict->plan)) });
}

static void print_title(const struct cli *cli, const char *title, const struct verdict *verdict,
			bool checked)
{
	const char *style = STYLE_GREEN;
	const char *word = "ok";

	if (findings_refuse(&verdict->findings)) {
		style = STYLE_RED;
		word = "refused";
	} else if (status_of(cli, verdict, checked) != EXIT_FINE) {
		style = STYLE_YELLOW;
		word = checked ? "has warnings" : "not checked";
	}
	printf("%s: %s\n", text_printable(cli->arena, title),
	       terminal_styled(cli->arena, stdout, style, word));
}

static void print_text(struct arena *arena, const struct verdict *verdict)
{
	const struct plan *plan = &verdict->plan;
	struct table table = { .arena = arena, .columns = 2, .indent = "  " };
	bool refused = findings_refuse(&verdict->findings);

	table_row(&table, "size", report_size(arena, plan));
	table_row(&table, "layout", plan_describe(arena, plan));
	if (bubble_share(plan) >= 0.01)
		table_row(&table, "bubble",
			  text_format(arena, "%.0f%% of a step", 100 * bubble_share(plan)));
	else if (bubble_share(plan) > 0)
		table_row(&table, "bubble", "under 1% of a step");
	memory_add_rows(&table, verdict);
	if (report_throughput(arena, plan))
		table_row(&table, "published", report_throughput(arena, plan));
	table_print(&table, stdout);
	memory_print_bars(arena, &verdict->peak, stdout);
	report_findings(&verdict->findings, refused ? SEVERITY_WARNING : SEVERITY_NOTE, stdout);
}

static bool load_command(const struct cli *cli, struct invocation *command, struct job *job,
			 struct bridge_place *place, struct error *error)
{
	const struct site *site = job_site(cli, error);

	if (!command_shows_trainer(command))
		return error_set(
			error, "the command after -- shows no trainer's flags; give the line that "
			       "starts the trainer, or its flags alone");
	return site && job_from_command(cli, site, command, job, error) &&
	       bridge_job_from_command(cli, command, job, place, error);
}

/* The job of a recipe, a command, or both. `place` is set for a run of Megatron-Bridge's. */
static bool load(const struct cli *cli, struct job *job, struct bridge_place *place,
		 struct error *error)
{
	struct invocation *command = arena_alloc(cli->arena, 1, sizeof(*command));
	struct surroundings here = surroundings_here();

	here.searches = &(struct searches){ 0 };
	*command = command_inspect(cli->arena, &cli->words);
	resolve_invocation(cli->arena, &here, command);
	if (cli->words.count && !job_has_recipe(cli))
		return load_command(cli, command, job, place, error);
	if (!job_load_placed(cli, job, place, error))
		return false;
	if (!cli->words.count || place->is_recipe_alone)
		return true;
	bridge_job_resolve_beside(cli, job, command);
	job->command = command;
	/* As at submit, the recipe's flags are written for the release that will take them. */
	const struct installed *installed = &command->first.installed;

	if (installed->release && !installed->is_fork && !installed->is_bridge) {
		struct recipe *recipe = recipe_copy(cli->arena, job->recipe);

		recipe->installed.release = installed->release;
		job->recipe = recipe;
	}
	return true;
}

/* Refuses a plan that is too large to store in the job, as sbatch would. */
static void refuse_large_plan(struct arena *arena, const struct job *job, struct verdict *verdict)
{
	struct error error;

	if (!job->run && !frozen_fits(arena, job->recipe, verdict->size.nodes,
				      verdict->size.gpus_per_node, &error))
		findings_add(&verdict->findings, RULE_SIZE_LIMIT, "%s", error.message);
}

/* What the rehearsed script printed; NULL without --show-output. */
static const char *shown_output(const struct cli *cli, const struct rehearsal *rehearsal)
{
	if (!cli_value(cli, "show-output"))
		return NULL;
	return rehearsal->outcome.output;
}

static json_object *json_script(const struct cli *cli, const struct rehearsal *rehearsal)
{
	const struct outcome *outcome = &rehearsal->outcome;
	json_object *steps = json_object_new_array();

	for (size_t i = 0; i < outcome->start_count; i++) {
		const struct start *start = &outcome->starts[i];
		struct words command = redact_command(cli->arena, &start->words);

		json_object_array_add(
			steps, JSON_OBJECT({ "line", json_text(variables_value(&start->variables,
									       CONTEXT_LINE)) },
					   { "command", json_words(&command) },
					   { "doubt", json_text(start_any_doubt(start)) }));
	}
	return JSON_OBJECT({ "name", json_text(rehearsal->script.name) }, { "trainers", steps },
			   { "has_plan", json_object_new_boolean(script_plan_is_known(rehearsal)) },
			   { "output", json_text(shown_output(cli, rehearsal)) });
}

static void print_script(const struct cli *cli, const struct rehearsal *rehearsal,
			 const struct verdict *verdict, const struct fixes *fixes)
{
	struct arena *arena = cli->arena;
	struct words lines = words_split(arena, shown_output(cli, rehearsal), "\n");

	for (size_t i = 0; i < lines.count; i++)
		printf("> %s\n", text_printable(arena, lines.items[i]));
	print_title(cli, rehearsal->script.name, verdict, !rehearsal->why_unchecked);
	if (recipe_is_scripts(rehearsal->job.recipe) && !rehearsal->lone) {
		report_findings(&verdict->findings, SEVERITY_NOTE, stdout);
		return;
	}
	print_text(arena, verdict);
	for (size_t i = 0; i < rehearsal->fixes.count; i++)
		printf("%s %s\n", i ? " or:" : "try:",
		       text_printable(arena,
				      script_fix_text(arena, rehearsal->lone,
						      &rehearsal->fixes.items[i], "--nodes ")));
	if (!rehearsal->fixes.count)
		report_fixes(arena, &rehearsal->job, &rehearsal->verdict, fixes, stdout);
}

static int check_script(const struct cli *cli)
{
	struct rehearsal rehearsal;
	struct error error;

	if (!script_job_rehearse(cli, false, &rehearsal, &error))
		return cli_fail(&error);
	struct fixes fixes = rehearsal.fixes;
	if (!findings_refuse(&rehearsal.findings) && !recipe_is_scripts(rehearsal.job.recipe))
		fixes = advice_give(cli->arena, &rehearsal.job, &rehearsal.verdict);
	struct verdict verdict = rehearsal.verdict;

	if (rehearsal.lone)
		verdict = rehearsal.lone->verdict;
	verdict.env = rehearsal.env;
	verdict.findings = script_job_findings(&rehearsal);
	speed_note_script(&rehearsal, &verdict.findings);
	if (cli_value(cli, "json"))
		json_print(JSON_ADD(json_verdict(cli, &verdict, &fixes, !rehearsal.why_unchecked),
				    { "script", json_script(cli, &rehearsal) }));
	else
		print_script(cli, &rehearsal, &verdict, &fixes);
	return status_of(cli, &verdict, !rehearsal.why_unchecked);
}

static int run(struct cli *cli)
{
	struct error error;
	struct verdict verdict;
	struct job job;
	struct bridge_place place = { 0 };

	if (script_job_is_named(cli))
		return check_script(cli);
	if (cli->operands.count > 1)
		return cli_unexpected(cli, 1);
	if (!job_has_recipe(cli) && !cli_value(cli, "set") && !cli->words.count)
		return cli_misuse(cli, "name a recipe, or describe a layout with --set");
	if (!load(cli, &job, &place, &error))
		return cli_fail(&error);
	struct findings about_files = job_files_judge(cli, &job, job_files_here(cli), FILES_ALL);

	verdict_reach(cli->arena, &job, &verdict);
	refuse_large_plan(cli->arena, &job, &verdict);
	if (job.command)
		installed_report(&job.command->first.installed, job.recipe, &verdict.findings);
	struct fixes fixes = advice_give(cli->arena, &job, &verdict);

	bridge_fixes_spell(cli->arena, &place, &job, &fixes);
	findings_take(&verdict.findings, &about_files, SEVERITY_NOTE);
	speed_note_job(&job, &place, &verdict.findings);
	if (cli_value(cli, "json")) {
		json_print(json_verdict(cli, &verdict, &fixes, true));
	} else {
		print_title(cli, recipe_label(job.recipe), &verdict, true);
		print_text(cli->arena, &verdict);
		report_fixes(cli->arena, &job, &verdict, &fixes, stdout);
	}
	return status_of(cli, &verdict, true);
}

const struct command check_command = {
	.name = "check",
	.summary = "say whether a layout can run, and how to fix it",
	.usage = "[RECIPE] [OPTIONS] [SCRIPT [ARGUMENT...] | -- COMMAND...]",
	.about = "Checks a recipe, or the keys given with --set alone, against Megatron's rules,\n"
		 "your environment and the site's policy. A refusal comes with fixes that pass.\n"
		 "A job script is rehearsed in a sandbox, and each of its trainers is checked.\n"
		 "Or give a trainer's command line, or bare Megatron-LM flags, after --. With a\n"
		 "recipe, it also says how the two differ. RECIPE may be one of\n"
		 "Megatron-Bridge's, with its overrides or a YAML file of them after --, or a\n"
		 "checkpoint's directory. The data and the checkpoint of a job are checked too.\n",
	.examples =
		"  smoe check job.sh\n"
		"  smoe check nemotron3-ultra-256 --nodes 63\n"
		"  smoe check --set model=qwen3-30b,tp=2,sp=yes,ep=8 --gpus 16\n"
		"  smoe check --gpus 8 --set megatron=0.18 -- python pretrain_gpt.py --bf16 ...\n"
		"  smoe check qwen3_30b_a3b_pretrain_config --gpus 32 -- -tp 2 -ep 8\n"
		"  smoe check dsv3-gb200-256 --site new-site.yaml --account research\n",
	.groups = OPTIONS_JOB | OPTIONS_JSON,
	.options =
		(const struct cli_option[]){
			{ "strict", 0, NULL, "exit with 1 on a warning too" },
			{ "show-output", 0, NULL, "show what a rehearsed script prints" },
			{ "user", 0, "NAME", "try the policy as this user" },
			{ "account", 'A', "NAME", "try the policy with this account" },
			{ "qos", 'q', "NAME", "try the policy with this QOS" },
			{ "reservation", 0, "NAME", "try the policy in this reservation" },
			{ 0 },
		},
	.max_operands = SIZE_MAX,
	.takes_words = true,
	.takes_runs = true,
	.run = run,
};
