#include "core/env/alloc_conf.h"

#include <string.h>

#include "core/base/text.h"
#include "core/base/variables.h"

/* PyTorch knows far fewer. Any more stay together as they were written, to keep merging quick. */
#define MAX_OPTIONS 64

static void read_options(struct arena *arena, const char *text, struct variables *options)
{
	while (text && *text) {
		const char *end = text;

		if (options->count >= MAX_OPTIONS)
			end += strlen(text);
		for (int depth = 0; *end && (*end != ',' || depth > 0); end++)
			depth += (*end == '[') - (*end == ']');
		char *value = arena_strndup(arena, text, (size_t)(end - text));
		const char *key = text_trim(arena, strsep(&value, ":"));
		if (*key)
			variables_set(arena, options, key, value ? text_trim(arena, value) : NULL);
		text = *end ? end + 1 : end;
	}
}

const char *alloc_conf_merge(struct arena *arena, const char *weaker, const char *stronger)
{
	struct variables options = { 0 };
	struct text text = { .arena = arena };

	read_options(arena, weaker, &options);
	read_options(arena, stronger, &options);
	for (size_t i = 0; i < options.count; i++) {
		text_separate(&text, ",");
		text_add(&text, "%s", options.items[i].name);
		if (options.items[i].value)
			text_add(&text, ":%s", options.items[i].value);
	}
	return text_string(&text);
}

bool alloc_conf_conflicts(struct arena *arena, const char *weaker, const char *stronger)
{
	struct variables old = { 0 };
	struct variables new = { 0 };

	read_options(arena, weaker, &old);
	read_options(arena, stronger, &new);
	for (size_t i = 0; i < old.count; i++) {
		const struct variable *twin = variables_find(&new, old.items[i].name);
		if (twin && !text_equal(twin->value, old.items[i].value))
			return true;
	}
	return false;
}

const char *alloc_conf_option(struct arena *arena, const char *options, const char *key)
{
	struct variables parsed = { 0 };

	read_options(arena, options, &parsed);
	return variables_value(&parsed, key);
}
