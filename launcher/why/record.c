#include "launcher/why/record.h"

#include <string.h>

#include "core/base/hostlist.h"
#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"
#include "core/command/shell.h"
#include "core/step/job_record.h"

/* What lies between the two, or from the first to the end. NULL without the first. */
static const char *between(struct arena *arena, const char *text, const char *before,
			   const char *after)
{
	const char *start = strstr(text, before);

	if (!start)
		return NULL;
	start += strlen(before);
	const char *end = strstr(start, after);

	return arena_strndup(arena, start, end ? (size_t)(end - start) : strlen(start));
}

static void read_recipe(struct arena *arena, const char *line, struct log_record *record)
{
	const char *quoted = between(arena, line, ", set ", ", skip ");
	struct text overrides = { .arena = arena };

	record->label = between(arena, line, ", recipe ", " (");
	if (strstr(line, " (builtin), ") || strstr(line, " (site), "))
		record->recipe = record->label;
	if (!quoted)
		return;
	shell_read_word(quoted, "", &overrides);
	record->overrides = text_string(&overrides);
}

/* "12.0: 8 ranks on n[1-2], 4 each". */
static void read_places(struct arena *arena, const char *line, struct log_record *record)
{
	record->ranks_each = number_or(between(arena, line, ", ", " each"), 1, LIMIT_GPUS, 0);
	if (!record->ranks_each)
		return;
	record->ranks = number_or(between(arena, line, ": ", " rank"), 1, LIMIT_GPUS, 0);
	record->node_list = between(arena, line, " on ", ", ");
	record->nodes = hosts_named(arena, record->node_list);
}

static void read_step(struct arena *arena, const char *line, struct log_record *record)
{
	if (!*line)
		return;
	record->step = between(arena, line, "", ":");
	read_places(arena, line, record);
	record->has_launcher = strstr(line, RECORD_LAUNCHER) != NULL;
	record->gpu = between(arena, line, RECORD_GPU, "; ");
	record->release = between(arena, line, RECORD_RELEASE, "; ");
	record->image = between(arena, line, RECORD_IMAGE, RECORD_OUTPUT);
	for (const char *at = line; (at = strstr(at, RECORD_OUTPUT)); at++)
		words_add(arena, &record->outputs,
			  between(arena, at, RECORD_OUTPUT, RECORD_OUTPUT));
}

/* A word that is no assignment belongs to the quoted value before it. */
static void read_variables(struct arena *arena, const char *line, struct variables *variables)
{
	struct words words = words_split(arena, line, " ");
	struct variable *last = NULL;

	for (size_t i = 0; i < words.count; i++) {
		const char *name = text_before_equals(arena, words.items[i]);
		const char *value = strchr(words.items[i], '=');

		if (value && variable_name_is_valid(name)) {
			variables_set(arena, variables, name, value + 1);
			last = variables_find(variables, name);
		} else if (last) {
			last->value = text_format(arena, "%s %s", last->value, words.items[i]);
		}
	}
}

struct log_record record_read(struct arena *arena, const struct record_lines *lines)
{
	struct log_record record = { 0 };

	read_recipe(arena, lines->text[LINE_RECIPE], &record);
	read_step(arena, lines->text[LINE_STEP], &record);
	for (enum record_line kind = LINE_SET; kind < LINE_COUNT; kind++)
		read_variables(arena, lines->text[kind], &record.variables);
	return record;
}
