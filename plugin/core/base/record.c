#include "core/base/record.h"

#include <string.h>

void record_add(struct text *text, const char *kind, const struct words *fields)
{
	text_append(text, kind, strlen(kind));
	for (size_t i = 0; i < fields->count; i++) {
		const char *encoded = text_encode(text->arena, fields->items[i]);

		text_append(text, " ", 1);
		text_append(text, encoded, strlen(encoded));
	}
	text_append(text, "\n", 1);
}

void record_add_text(struct text *text, const char *kind, const char *field)
{
	if (field)
		record_add(text, kind, &(struct words){ &field, 1 });
}

static bool parse_line(struct arena *arena, char *line, struct record *record)
{
	*record = (struct record){ .kind = strsep(&line, " ") };
	while (line) {
		const char *field = text_decode(arena, strsep(&line, " "));

		if (!field)
			return false;
		words_add(arena, &record->fields, field);
	}
	return true;
}

struct records records_parse(struct arena *arena, const char *text)
{
	struct records records = { 0 };
	struct record record;

	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		if (parse_line(arena, arena_strndup(arena, text, (size_t)(end - text)), &record))
			APPEND(arena, records.items, records.count, record);
	return records;
}

struct words records_fields(const struct records *records, const char *kind)
{
	for (size_t i = 0; i < records->count; i++)
		if (text_equal(records->items[i].kind, kind))
			return records->items[i].fields;
	return (struct words){ 0 };
}

const char *records_text(const struct records *records, const char *kind)
{
	struct words fields = records_fields(records, kind);

	if (!fields.count)
		return NULL;
	return fields.items[0];
}
