#include "query/rows.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "core/base/text.h"

struct rows rows_prepare(struct arena *arena)
{
	uint64_t random = 0;

	if (getrandom(&random, sizeof(random), 0) != sizeof(random))
		random = (uint64_t)time(NULL);
	/* squeue would take a leading digit for part of the column's width. */
	return (struct rows){ .mark = text_format(arena, "|%012" PRIx64, random >> 16) };
}

bool rows_query(const struct query *query, struct rows *rows, const char *const *argv,
		struct error *error)
{
	struct process process = query_process(query, argv);
	const char *output = NULL;

	process.errors = STREAM_SHARED;
	process.timeout_seconds = 0;
	int status = process_run(query->arena, &process, &output, error);
	if (status > 0)
		error_format(error, "%s failed with status %d", argv[0], status);
	if (status != 0)
		return false;
	rows->command = argv[0];
	rows->rest = arena_strdup(query->arena, output);
	return true;
}

/* strstr() would do, but under a sanitizer it measures all the rest of the text at each call. */
static char *find_mark(char *text, const char *mark, size_t length)
{
	for (; *text; text++)
		if (*text == *mark && strncmp(text, mark, length) == 0)
			return text;
	return NULL;
}

bool rows_next(struct rows *rows, const char **values, size_t count)
{
	size_t length = strlen(rows->mark);
	char *value = rows->rest;

	for (size_t i = 0; i < count; i++) {
		char *end = find_mark(value, rows->mark, length);

		if (!end || (i + 1 == count && end[length] != '\n'))
			return false;
		values[i] = value;
		value = end + length;
	}
	for (size_t i = 0; i < count; i++) {
		*find_mark(rows->rest + (values[i] - rows->rest), rows->mark, length) = '\0';
		if (!*values[i] || text_equal(values[i], "(null)") || text_equal(values[i], "N/A"))
			values[i] = NULL;
	}
	rows->rest = value + 1;
	return true;
}

bool rows_ended(const struct rows *rows, struct error *error)
{
	return !*rows->rest || error_set(error, "cannot read what %s printed, from: %.*s",
					 rows->command, text_cut(rows->rest, 80), rows->rest);
}
