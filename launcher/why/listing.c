/*
 * A trainer's list of its settings: Megatron-LM's table, or Megatron-Bridge's sections. A log may
 * have thousands, so the lines are only kept, and the last list is parsed at the end.
 */
#include <string.h>

#include "core/base/limits.h"
#include "core/run/fields.h"
#include "launcher/bridge/as_flags.h"
#include "launcher/import/log.h"
#include "launcher/why/reader.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define MAX_FIELDS 4096

void listing_start(struct reader *reader, enum listing listing)
{
	reader->listing = listing;
	reader->listed.length = 0;
	reader->is_listing = true;
	listing_add(reader, reader->speaker.body);
}

void listing_add(struct reader *reader, const char *line)
{
	if (reader->listed.length > LIMIT_FILE_BYTES) {
		reader->is_listing = false;
		return;
	}
	text_append(&reader->listed, line, strlen(line));
	text_append(&reader->listed, "\n", 1);
}

/* "[model] Non-default values ...", "[train]:", or from an early Bridge "model:". Else NULL. */
static const char *section_of(struct arena *arena, const char *line)
{
	const char *name = line + (*line == '[');
	size_t length = strspn(name, NAME_CHARACTERS);
	bool is_section = text_equal(name + length, ":");

	if (*line == '[')
		is_section = text_equal(name + length, "]:") || text_after(name + length, "] Non-");
	if (!length || !is_section)
		return NULL;
	return arena_strndup(arena, name, length);
}

/* "  name: 'value'  (Mcore default: None)". */
static void read_field(struct arena *arena, const char *section, const char *line,
		       struct variables *fields)
{
	const char *name = text_or_else(text_after(line, "  "), "");
	int length = (int)strspn(name, NAME_CHARACTERS);
	const char *value = text_after(name + length, ": ");

	if (!length || !value)
		return;
	const char *end = text_or_else(strstr(value, "  (Mcore default: "), strchr(value, '\0'));

	if (*value == '\'' && end - value >= 2) {
		value++;
		end--;
	}
	fields_set(arena, fields, text_format(arena, "%s.%.*s", section, length, name),
		   arena_strndup(arena, value, (size_t)(end - value)));
}

static struct variables read_sections(struct arena *arena, const char *text)
{
	struct words lines = words_split(arena, text, "\n");
	struct variables fields = { 0 };
	const char *section = NULL;

	for (size_t i = 0; i < lines.count && fields.count < MAX_FIELDS; i++) {
		if (fields.count && text_after(lines.items[i], "====="))
			break;
		section = text_or_else(section_of(arena, lines.items[i]), section);
		if (section)
			read_field(arena, section, lines.items[i], &fields);
	}
	if (!fields.count)
		return fields;
	struct variables settings = bridge_settings(arena, &fields);

	if (!variables_value(&settings, "seq_length") && fields_get(&fields, "dataset.seq_length"))
		fields_set(arena, &settings, "seq_length",
			   fields_get(&fields, "dataset.seq_length"));
	return settings;
}

struct variables listing_settings(const struct reader *reader)
{
	struct arena *arena = reader->log->arena;
	struct variables settings = { 0 };

	if (reader->listing == LISTING_BRIDGE)
		return read_sections(arena, reader->listed.data);
	if (reader->listing == LISTING_MEGATRON)
		log_parse_settings(arena, reader->listed.data, reader->listed.length, &settings);
	return settings;
}
