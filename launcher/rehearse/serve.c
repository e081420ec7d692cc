#include "launcher/rehearse/serve.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/record.h"
#include "core/recipe/frozen.h"
#include "core/site/site_copy.h"
#include "launcher/rehearse/rehearsal.h"

static const char *text_or(const struct records *request, const char *kind, const char *fallback)
{
	const char *text = records_text(request, kind);

	return text ? text : fallback;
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

static void answer_with(struct text *answer, const struct rehearsal *rehearsal)
{
	struct arena *arena = answer->arena;
	struct error error;

	for (size_t i = 0; i < rehearsal->fixes.count; i++)
		record_add_text(answer, "fix",
				script_fix_text(arena, rehearsal->lone, &rehearsal->fixes.items[i],
						"--nodes="));
	text_add(answer, "starts %zu\n", rehearsal->outcome.start_count);
	if (rehearsal->job.other_trainer)
		record_add_text(answer, "other-trainer", "");
	if (!rehearsal->from_script || rehearsal->why_no_plan)
		return;
	struct frozen frozen = { .recipe = recipe_copy(arena, rehearsal->job.recipe) };
	record_add_text(answer, "plan", frozen_write(arena, &frozen, &error));
	text_add(answer, "tasks-per-node %ld\n", rehearsal->job.request.tasks_per_node);
}

void rehearsal_serve(struct arena *arena)
{
	struct records request = records_parse(arena, file_read_rest(arena, STDIN_FILENO));
	struct install install = install_locate(arena, INSTALL_LAUNCHER);
	struct text answer = { .arena = arena };
	struct site_copy copy = { 0 };
	struct frozen frozen = { 0 };
	struct error error;

	site_copy_read(arena, records_text(&request, "site"), &copy);
	if (records_text(&request, "plan") &&
	    !frozen_read(arena, records_text(&request, "plan"), &frozen, &error))
		return;
	struct catalog catalog = site_catalog(&copy.site, install.data_dir, NULL);
	struct rehearsal rehearsal = {
		.arena = arena,
		.install = &install,
		.script = script_of(arena, &request),
		.job = { .recipe = frozen.recipe, .site = &copy.site, .catalog = &catalog },
		.sets = records_fields(&request, "sets"),
		.skips = text_or(&request, "skips", ""),
		.binds = records_text(&request, "binds") != NULL
	};
	enum rehearsed result = rehearsal_run(&rehearsal, &error);

	for (size_t i = 0; i < rehearsal.findings.count; i++) {
		const struct finding *finding = &rehearsal.findings.items[i];
		const char *fields[] = { severity_names[finding->severity], finding->rule,
					 finding->message };

		record_add(&answer, "finding", &(struct words){ fields, COUNT_OF(fields) });
	}
	if (result == REHEARSED)
		answer_with(&answer, &rehearsal);
	else
		record_add_text(&answer,
				result == REHEARSAL_IMPOSSIBLE ? "impossible" : "bad-input",
				error.message);
	fputs(text_string(&answer), stdout);
}
