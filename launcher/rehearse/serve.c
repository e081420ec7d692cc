#include "launcher/rehearse/serve.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/record.h"
#include "core/recipe/frozen.h"
#include "core/site/site_copy.h"
#include "launcher/rehearse/rehearsal.h"
#include "launcher/rehearse/running_step.h"
#include "launcher/rehearse/step_files.h"

static const char *text_or(const struct records *request, const char *kind, const char *fallback)
{
	return text_or_else(records_text(request, kind), fallback);
}

static struct script script_of(struct arena *arena, const struct records *request)
{
	struct script script = { .name = text_or(request, "name", "the script"),
				 .text = text_or(request, "script", ""),
				 .arguments = records_fields(request, "arguments"),
				 .directory = text_or(request, "directory", "/"),
				 .environment = records_fields(request, "environment") };
	struct words options = records_fields(request, "options");

	for (size_t i = 0; i + 1 < options.count; i += 2)
		variables_set(arena, &script.options, options.items[i], options.items[i + 1]);
	return script;
}

static void add_findings(struct text *answer, const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		const char *fields[] = { severity_names[finding->severity], finding->rule,
					 finding_text(answer->arena, finding) };

		record_add(answer, "finding", &(struct words){ fields, COUNT_OF(fields) });
	}
}

static void answer_with(struct text *answer, const struct rehearsal *rehearsal)
{
	struct arena *arena = answer->arena;
	struct words ties = ties_write(arena, rehearsal->job.ties);
	struct error error;

	record_add(answer, "ties", &ties);
	for (size_t i = 0; i < rehearsal->fixes.count; i++)
		record_add_text(answer, "fix",
				script_fix_text(arena, rehearsal->lone, &rehearsal->fixes.items[i],
						"--nodes="));
	text_add(answer, "starts %zu\n", rehearsal->outcome.start_count);
	if (rehearsal->job.front_ends)
		record_add_text(answer, "other-trainer", "");
	record_add_text(answer, "installed",
			installed_write(arena, &rehearsal->job.recipe->installed));
	if (rehearsal->recipe)
		record_add_text(answer, "plan",
				frozen_write(arena, &(struct frozen){ .recipe = rehearsal->recipe },
					     &error));
}

void rehearsal_serve(struct arena *arena)
{
	struct records request = records_parse(arena, file_read_rest(arena, STDIN_FILENO));
	struct install install = install_locate(arena, INSTALL_LAUNCHER);
	struct text answer = { .arena = arena };
	struct site_copy copy = { 0 };
	struct frozen frozen = { 0 };
	struct error error;

	if (!frozen_read(arena, text_or(&request, "plan", ""), &frozen, &error))
		return;
	if (records_text(&request, "checkpoint")) {
		struct script script = script_of(arena, &request);
		struct findings findings = step_files_judge(
			arena, &install, &script, frozen.recipe,
			text_equal(records_text(&request, "checkpoint"), "rehearse"));

		add_findings(&answer, &findings);
		fputs(text_string(&answer), stdout);
		return;
	}
	if (records_text(&request, "step")) {
		struct script script = script_of(arena, &request);

		fputs(running_step_rehearse(
			      arena, &install, &script, frozen.recipe,
			      number_or(records_text(&request, "step"), 0, LIMIT_GPUS_PER_NODE, 0)),
		      stdout);
		return;
	}
	site_copy_read(arena, records_text(&request, "site"), &copy);
	struct catalog catalog = site_catalog(&copy.site, install.data_dir, NULL);
	struct rehearsal rehearsal = {
		.arena = arena,
		.install = &install,
		.script = script_of(arena, &request),
		.job = { .recipe = frozen.recipe, .site = &copy.site, .catalog = &catalog },
		.binds = records_text(&request, "binds") != NULL,
		.slurm_directory = records_text(&request, "slurm"),
		.budget.progress = records_text(&request, "progress")
	};
	enum rehearsed result = rehearsal_run(&rehearsal, &error);

	add_findings(&answer, &rehearsal.findings);
	if (result == REHEARSED)
		answer_with(&answer, &rehearsal);
	else if (result == REHEARSAL_IMPOSSIBLE)
		record_add_text(&answer, "impossible", error.message);
	else
		record_add_text(&answer, "bad-input", error.message);
	fputs(text_string(&answer), stdout);
}
