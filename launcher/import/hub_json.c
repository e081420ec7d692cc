#include "launcher/import/hub_json.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"

#define MAX_FILE_BYTES ((size_t)32 << 20)
#define SKIPPED_KEY "\"quantization_config\""
#define SPACES " \t\r\n"

/* `at` is the opening quote. */
static const char *past_string(const char *at)
{
	for (at++; *at && *at != '"'; at++)
		if (*at == '\\' && at[1])
			at++;
	return at + (*at == '"');
}

/* `at` is the opening brace. NULL if nothing closes it. */
static const char *past_map(const char *at)
{
	size_t depth = 0;

	while (*at) {
		if (*at == '"') {
			at = past_string(at);
			continue;
		}
		depth += *at == '{';
		depth -= *at == '}';
		at++;
		if (!depth)
			return at;
	}
	return NULL;
}

/* The opening brace of the next map to skip, or NULL. */
static const char *next_skipped(const char *at)
{
	while ((at = strchr(at, '"'))) {
		bool is_skipped = text_after(at, SKIPPED_KEY) != NULL;

		at = past_string(at);
		at += strspn(at, SPACES);
		if (!is_skipped || *at != ':')
			continue;
		at += 1 + strspn(at + 1, SPACES);
		if (*at == '{')
			return at;
	}
	return NULL;
}

/* What cannot be followed as JSON stays as it is, for the parser to judge. */
static void copy_without_skipped(const char *bytes, size_t length, struct text *kept)
{
	const char *rest = bytes;

	for (const char *map; (map = next_skipped(rest));) {
		const char *end = past_map(map);

		if (!end)
			break;
		text_append(kept, rest, (size_t)(map - rest));
		text_add(kept, "null");
		for (; map < end; map++)
			if (*map == '\n')
				text_append(kept, map, 1);
		rest = end;
	}
	text_append(kept, rest, length - (size_t)(rest - bytes));
}

bool hub_json_read(struct arena *arena, const char *path, struct source *source,
		   struct error *error)
{
	struct arena scratch = { 0 };
	struct text kept = { .arena = arena };
	size_t length = 0;
	const char *bytes = file_read_up_to(&scratch, path, MAX_FILE_BYTES, &length, error);
	bool is_read = bytes != NULL;

	if (is_read)
		copy_without_skipped(bytes, length, &kept);
	arena_release(&scratch);
	if (!is_read)
		return false;
	if (kept.length > LIMIT_FILE_BYTES)
		return error_set(error, "%s is larger than the limit of %ld bytes", path,
				 LIMIT_FILE_BYTES);
	return source_parse(arena, path, text_string(&kept), kept.length, source, error);
}
