#include "spank/rehearse.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/process.h"
#include "core/base/record.h"
#include "core/job/rehearsal_protocol.h"
#include "spank/client.h"
#include "spank/explain.h"
#include "spank/internals.h"

/* A rehearsal keeps its own time, so this is for a launcher that hangs. */
#define TIMEOUT_SECONDS 10

/* Those that size the job, or that Slurm shows to the script in a variable. */
#define OPTIONS \
	"nodes nodelist ntasks ntasks-per-node ntasks-per-gpu gpus gpus-per-node gpus-per-task " \
	"gpus-per-socket sockets-per-node tres-per-task gres constraint prefer clusters segment " \
	"exclusive partition account qos reservation job-name cpus-per-task array chdir export " \
	"export-file get-user-env container"

static struct words given_options(struct arena *arena, const struct frozen *frozen)
{
	struct slurm_options client = client_options(arena);
	struct request asked = slurm_options_request(&client);
	struct request request = frozen ? submit_request(&client, frozen) : asked;
	struct words names = words_split(arena, OPTIONS, " ");
	struct words options = { 0 };

	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		const char *value = internals_get(arena, name);
		long implied = 0;

		if (text_equal(name, "nodes"))
			implied = request.nodes;
		if (text_equal(name, "ntasks-per-node"))
			implied = request.tasks_per_node;
		if (text_equal(name, "gpus-per-node") && !asked.gpus_per_node)
			implied = request.gpus_per_node;
		if (!value && !implied)
			continue;
		words_add(arena, &options, name);
		words_add(arena, &options, value ? value : text_format(arena, "%ld", implied));
	}
	return options;
}

static const char *request_for(struct plugin *plugin, const struct site *site,
			       const struct job_script *script, const struct frozen *frozen)
{
	struct arena *arena = &plugin->arena;
	const struct choices *choices = &plugin->choices;
	struct words environment = words_from(arena, client_exported_environment(arena));
	struct words options = given_options(arena, frozen);
	struct text request = { .arena = arena };
	char here[PATH_MAX];
	struct error error;

	record_add_text(&request, "name", script->name);
	record_add_text(&request, "script", script->text);
	record_add(&request, "arguments", &script->arguments);
	record_add_text(&request, "directory", getcwd(here, sizeof(here)));
	record_add(&request, "environment", &environment);
	record_add(&request, "options", &options);
	record_add_text(&request, "site",
			site_copy_write(arena, site, internals_get(arena, "partition")));
	record_add(&request, "sets", &choices->sets);
	record_add_text(&request, "skips", words_join(arena, &choices->skips, ","));
	if ((frozen ? frozen->bind : client_bind_mode(plugin, BIND_CORES)) != BIND_NONE)
		record_add_text(&request, "binds", "");
	if (frozen) {
		struct frozen copy = *frozen;
		const char *plan = frozen_write(arena, &copy, &error);

		if (!plan)
			client_refuse("%s", error.message);
		record_add_text(&request, "plan", plan);
	}
	return text_string(&request);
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
	report->other_trainer = records_text(answer, "other-trainer") != NULL;
	report->plan = records_text(answer, "plan");
	report->tasks_per_node =
		number_or(records_text(answer, "tasks-per-node"), 0, LIMIT_GPUS, 0);
}

/* Returns why nothing was rehearsed, or NULL. */
static const char *ask(struct plugin *plugin, const struct site *site, const struct frozen *frozen,
		       struct script_report *report)
{
	struct arena *arena = &plugin->arena;
	const char *argv[] = { text_format(arena, "%s/smoe", plugin_install(plugin).bin_dir),
			       REHEARSE_WORD };
	const char *output = "";
	struct error error;

	if (internals_get(arena, "uid"))
		return "it is to run as another user";
	if (!report->script.text)
		return "sbatch has read it from a pipe, or it is too large; submit it as a file";
	struct process process = { .argv = { argv, COUNT_OF(argv) },
				   .environment = (const char *const *)environ,
				   .input = request_for(plugin, site, &report->script, frozen),
				   .output = STREAM_CAPTURED,
				   .errors = STREAM_DISCARDED,
				   .timeout_seconds = TIMEOUT_SECONDS };
	if (process_run(arena, &process, &output, &error) < 0)
		return arena_strdup(arena, error.message);
	struct records answer = records_parse(arena, output);
	if (records_text(&answer, "bad-input"))
		client_refuse("--moe-%s", records_text(&answer, "bad-input"));
	read_answer(arena, &answer, report);
	if (records_text(&answer, "impossible"))
		return records_text(&answer, "impossible");
	return records_text(&answer, "starts") ? NULL
					       : text_format(arena, "%s gave no answer", argv[0]);
}

/* As in --wrap=hostname, which is not worth a sandbox. */
static bool plainly_trains_nothing(struct arena *arena)
{
	const char *wrapped = internals_get(arena, "wrap");

	return wrapped && !strpbrk(wrapped, "$`(.") && !strstr(wrapped, "source") &&
	       command_inspect_script(arena, wrapped).program == RUNS_NEVER;
}

struct script_report rehearse_script(struct plugin *plugin, const struct site *site,
				     const struct frozen *frozen)
{
	struct arena *arena = &plugin->arena;
	const char *option = plugin->choices.rehearse;
	struct script_report report = { .script = job_script_find(arena), .findings.arena = arena };
	bool wanted = !site->no_rehearsal;
	struct error error;

	if (option && !switch_parse(option, &wanted, &error))
		client_refuse("--moe-rehearse: %s", error.message);
	if (!wanted && !frozen)
		client_refuse("--moe-recipe=script takes the plan from a rehearsal, which %s turns "
			      "off; add --moe-rehearse=yes, or name a recipe",
			      option ? "--moe-rehearse=no" : "the site file");
	if (frozen && plainly_trains_nothing(arena))
		return report;
	const char *problem = wanted ? ask(plugin, site, frozen, &report) : "that is turned off";
	if (problem)
		explain("%s is not rehearsed: %s", report.script.name, problem);
	else
		explain("rehearsed %s, which starts %s trainer", report.script.name,
			report.saw_trainer ? "a" : "no");
	if (problem && wanted && (option || !frozen))
		findings_add(&report.findings, RULE_SCRIPT_UNSEEN,
			     "%s cannot be rehearsed, so %s: %s", report.script.name,
			     frozen ? "only its recipe is checked"
				    : "the job is not checked, tuned or bound",
			     problem);
	return report;
}

void rehearse_report(struct arena *arena, const struct script_report *report)
{
	if (!report->findings.count)
		return;
	client_report(&report->findings);
	if (!findings_refuse(&report->findings))
		return;
	for (size_t i = 0; i < report->fixes.count; i++)
		client_say(arena, SEVERITY_ERROR,
			   text_format(arena, "%s %s", i ? "or" : "try", report->fixes.items[i]));
	client_refuse("if the rehearsal has misread the script, add --moe-skip=%s",
		      findings_first_error(&report->findings)->rule);
}
