#include "spank/rehearse.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/process.h"
#include "core/base/record.h"
#include "core/job/rehearsal_limits.h"
#include "core/job/rehearsal_protocol.h"
#include "spank/client.h"
#include "spank/explain.h"
#include "spank/internals.h"

/* A rehearsal keeps its own time, so this is for a launcher that hangs. */
#define TIMEOUT_SECONDS (REHEARSAL_WALL_SECONDS + 10)

/* The options that size the job, that Slurm shows to the script, or that bear on its files. */
static const char *const passed_options[] = {
	"nodes",	   "nodelist",
	"ntasks",	   "ntasks-per-node",
	"ntasks-per-gpu",  "gpus",
	"gpus-per-node",   "gpus-per-task",
	"gpus-per-socket", "sockets-per-node",
	"tres-per-task",   "gres",
	"constraint",	   "prefer",
	"clusters",	   "segment",
	"exclusive",	   "partition",
	"account",	   "qos",
	"reservation",	   "job-name",
	"cpus-per-task",   "array",
	"chdir",	   "export",
	"export-file",	   "get-user-env",
	"container",	   "output",
	"error",	   "exclude",
	"cpus-per-gpu",	   "time",
	"signal",	   "dependency",
};

static struct words given_options(struct arena *arena, const struct frozen *frozen)
{
	struct slurm_options client = client_options(arena);
	struct request asked = slurm_options_request(&client);
	struct request request = submit_request(&client, frozen);
	struct words options = { 0 };

	for (size_t i = 0; i < COUNT_OF(passed_options); i++) {
		const char *name = passed_options[i];
		const char *value = internals_get(arena, name);
		long implied = 0;

		if (text_equal(name, "nodes"))
			implied = request.nodes;
		if (text_equal(name, "ntasks-per-node"))
			implied = request.tasks_per_node;
		if (text_equal(name, "gpus-per-node") && !asked.gpus_per_node)
			implied = request.gpus_per_node;
		if (!value && implied)
			value = text_format(arena, "%ld", implied);
		if (!value)
			continue;
		words_add(arena, &options, name);
		words_add(arena, &options, value);
	}
	return options;
}

static bool is_wanted(const struct site *site, const struct frozen *frozen)
{
	if (frozen->rehearse)
		return text_equal(frozen->rehearse, "yes");
	return !site->no_rehearsal;
}

static struct text request_for(struct arena *arena, const struct job_script *script,
			       const struct frozen *frozen, const char *const *environment)
{
	struct words variables = words_from(arena, environment);
	struct text request = { .arena = arena };
	struct frozen copy = *frozen;
	char here[PATH_MAX];
	struct error error;
	const char *plan = frozen_write(arena, &copy, &error);

	if (!plan)
		client_refuse("%s", error.message);
	record_add_text(&request, "name", script->name);
	record_add_text(&request, "script", script->text);
	record_add(&request, "arguments", &script->arguments);
	record_add_text(&request, "directory", getcwd(here, sizeof(here)));
	record_add(&request, "environment", &variables);
	record_add_text(&request, "plan", plan);
	return request;
}

/* A launcher that cannot be run answers that the rehearsal is impossible. */
static struct records ask(struct plugin *plugin, const struct text *request)
{
	struct arena *arena = &plugin->arena;
	const char *argv[] = { text_format(arena, "%s/smoe", plugin->install.bin_dir),
			       REHEARSE_WORD };
	struct process process = { .argv = { argv, COUNT_OF(argv) },
				   .environment = (const char *const *)environ,
				   .input = text_string(request),
				   .output = STREAM_CAPTURED,
				   .errors = STREAM_SHARED,
				   .timeout_seconds = TIMEOUT_SECONDS };
	struct text failure = { .arena = arena };
	const char *output = "";
	struct error error;

	if (process_run(arena, &process, &output, &error) >= 0)
		return records_parse(arena, output);
	record_add_text(&failure, "impossible", error.message);
	return records_parse(arena, text_string(&failure));
}

static void read_answer(struct arena *arena, const struct records *answer,
			struct script_report *report)
{
	for (size_t i = 0; i < answer->count; i++) {
		const struct words *fields = &answer->items[i].fields;

		if (text_equal(answer->items[i].kind, "fix"))
			words_add_all(arena, &report->fixes, *fields);
		if (!text_equal(answer->items[i].kind, "finding") || fields->count != 3)
			continue;
		struct finding finding = { .severity = text_index(severity_names, SEVERITY_COUNT,
								  fields->items[0]),
					   .rule = fields->items[1],
					   .row = rule_find(fields->items[1]),
					   .message = fields->items[2] };
		if (finding.row && finding.severity < SEVERITY_COUNT)
			findings_append(&report->findings, finding);
	}
	report->saw_trainer = number_or(records_text(answer, "starts"), 0, LIMIT_SIZE, 0) > 0;
	report->ties = ties_read(arena, records_fields(answer, "ties"));
	report->other_trainer = records_text(answer, "other-trainer") != NULL;
}

/* Returns why nothing was rehearsed, or NULL. */
static const char *rehearse_job(struct plugin *plugin, const struct site *site,
				struct frozen *frozen, struct script_report *report)
{
	struct arena *arena = &plugin->arena;
	struct frozen learned;
	struct error error;

	if (internals_get(arena, "uid"))
		return "it is to run as another user";
	if (!report->script.text)
		return "sbatch has read it from a pipe, or it is too large";
	struct text request =
		request_for(arena, &report->script, frozen, client_exported_environment(arena));
	struct words options = given_options(arena, frozen);

	record_add(&request, "options", &options);
	record_add_text(&request, "site",
			site_copy_write(arena, site, internals_get(arena, "partition")));
	record_add_text(&request, "slurm", SLURM_PREFIX "/bin/");
	if (!internals_get(arena, "quiet"))
		record_add_text(&request, "progress",
				rehearsal_progress(arena, "sbatch: smoe", report->script.name));
	if (frozen->bind != BIND_NONE)
		record_add_text(&request, "binds", "");
	struct records answer = ask(plugin, &request);
	const char *plan = records_text(&answer, "plan");

	if (records_text(&answer, "bad-input"))
		client_refuse("--moe-%s", records_text(&answer, "bad-input"));
	read_answer(arena, &answer, report);
	if (plan && frozen_read(arena, plan, &learned, &error))
		frozen->recipe = learned.recipe;
	frozen->recipe->installed = installed_read(records_text(&answer, "installed"));
	if (records_text(&answer, "impossible"))
		return records_text(&answer, "impossible");
	if (!records_text(&answer, "starts"))
		return "the smoe command gave no answer";
	return NULL;
}

/* As in --wrap=hostname, which is not worth a sandbox. */
static bool plainly_trains_nothing(struct arena *arena)
{
	const char *wrapped = internals_get(arena, "wrap");

	return wrapped && !strpbrk(wrapped, "$`(.") && !strstr(wrapped, "source") &&
	       command_inspect_script(arena, wrapped).program == RUNS_NEVER;
}

struct script_report rehearse_script(struct plugin *plugin, const struct site *site,
				     const struct job_script *script, struct frozen *frozen)
{
	struct arena *arena = &plugin->arena;
	struct script_report report = { .script = *script, .findings.arena = arena };
	struct sight sight =
		sight_of_script(arena, text_or_else(script->text, ""), &script->arguments,
				client_exported_environment(arena));
	bool is_scripts = recipe_is_scripts(frozen->recipe);
	bool wanted = is_wanted(site, frozen);

	tuning_respect_script(arena, frozen->recipe, &sight);
	if (!is_scripts && plainly_trains_nothing(arena))
		return report;
	const char *problem = "rehearsals are turned off";
	if (wanted)
		problem = rehearse_job(plugin, site, frozen, &report);
	if (problem)
		explain("%s is not rehearsed: %s", script->name, problem);
	else if (report.saw_trainer)
		explain("rehearsed %s, which starts a trainer", script->name);
	else
		explain("rehearsed %s, which starts no trainer", script->name);
	if (problem && (is_scripts || text_equal(frozen->rehearse, "yes"))) {
		enum rule_id rule = RULE_SCRIPT_PARTLY_SEEN;

		if (wanted)
			rule = RULE_SCRIPT_UNSEEN;
		rehearsal_say_unchecked(&report.findings, rule, frozen->recipe, script->name,
					problem);
	}
	return report;
}

void rehearse_report(struct arena *arena, const struct script_report *report)
{
	if (!report->findings.count)
		return;
	client_report(&report->findings);
	if (!findings_refuse(&report->findings))
		return;
	const char *lead = "try";
	for (size_t i = 0; i < report->fixes.count; i++) {
		client_say(arena, SEVERITY_ERROR,
			   text_format(arena, "%s %s", lead, report->fixes.items[i]));
		lead = "or";
	}
	exit(1);
}

/* The step as a script of one line. Of srun's own options, only these say what its tasks see. */
static struct job_script script_of_step(struct arena *arena, const struct step *step,
					const struct words *argv)
{
	static const char *options[] = { "--container*", "--environment*", "--uenv*", "--chdir*",
					 "-D" };
	const struct words patterns = { options, COUNT_OF(options) };
	struct words line = client_command_line(arena);
	struct job_script script = { "srun", "#!/bin/bash\nsrun \"$@\"\n", { 0 } };

	for (size_t i = 1; i + argv->count < line.count; i++) {
		bool is_value = words_match(&patterns, line.items[i - 1]) &&
				!strchr(line.items[i - 1], '=') && line.items[i][0] != '-';

		if (is_value || words_match(&patterns, line.items[i]))
			words_add(arena, &script.arguments, line.items[i]);
	}
	words_add(arena, &script.arguments, text_format(arena, "--nodes=%ld", step->size.nodes));
	words_add(arena, &script.arguments, text_format(arena, "--ntasks=%ld", step->size.tasks));
	words_add_all(arena, &script.arguments, *argv);
	return script;
}

static void learn(struct arena *arena, const struct records *answer, struct sight *sight)
{
	struct words set = records_fields(answer, "sets");
	struct shell_commands started = { 0 };

	for (size_t i = 0; i < answer->count; i++)
		if (text_equal(answer->items[i].kind, "command") && answer->items[i].fields.count)
			APPEND(arena, started.items, started.count,
			       (struct shell_command){ answer->items[i].fields, true });
	sight_learn(arena, sight, &started);
	words_add_all(arena, &sight->claims.defaulted, set);
	words_add_all(arena, &sight->claims.all, set);
	sight->doubtful = records_text(answer, "doubtful") != NULL;
	sight->binds_itself |= records_text(answer, "binds") != NULL;
}

/* Whatever --export keeps back, the tasks get Slurm's own variables. */
static const char *const *with_slurms_variables(struct arena *arena, const char *const *exported)
{
	struct words all = words_from(arena, exported);

	for (char **entry = environ; *entry; entry++)
		if (text_after(*entry, "SLURM") && !words_contain(&all, *entry))
			words_add(arena, &all, arena_strdup(arena, *entry));
	words_add(arena, &all, NULL);
	return all.items;
}

void rehearse_step(struct plugin *plugin, struct step *step, const struct words *argv)
{
	struct arena *arena = &plugin->arena;

	step->environment = with_slurms_variables(arena, step->environment);
	step_read_command(arena, step, argv);
	/* A command that reads smoe's variables follows the plan. */
	if (!sight_is_partial(&step->sight) || step->sight.needs_smoe || step->heterogeneous ||
	    !is_wanted(step->site, step->frozen))
		return;
	struct job_script script = script_of_step(arena, step, argv);
	struct text request = request_for(arena, &script, step->frozen, step->environment);

	text_add(&request, "step %ld\n", step->size.gpus_per_node);
	struct records answer = ask(plugin, &request);
	const char *starts = records_text(&answer, "starts");
	if (starts)
		learn(arena, &answer, &step->sight);
	explain("the step's command may hide a trainer; its rehearsal starts %s",
		text_or_else(starts, "an unknown number"));
}

void rehearse_checkpoint(struct plugin *plugin, const struct step *step, const struct words *argv,
			 struct findings *findings)
{
	struct arena *arena = &plugin->arena;
	const struct sight *sight = &step->sight;
	struct script_report report = { .findings.arena = arena };
	bool may_train = sight->invocation.trains != RUNS_NEVER ||
			 (sight->needs_smoe && sight_is_partial(sight));

	if (!may_train || step->heterogeneous || findings_refuse(findings))
		return;
	struct job_script script = script_of_step(arena, step, argv);
	struct text request = request_for(arena, &script, step->frozen, step->environment);

	record_add_text(&request, "checkpoint",
			is_wanted(step->site, step->frozen) ? "rehearse" : "");
	struct records answer = ask(plugin, &request);

	read_answer(arena, &answer, &report);
	findings_take(findings, &report.findings, SEVERITY_NOTE);
}
