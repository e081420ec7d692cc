#include "launcher/import/source.h"

#include <string.h>

#include "core/base/text.h"

#define BLANKS " \t"
#define TOKEN_ENDS BLANKS "\r\n,]}"
#define USUAL_INDENT 2

struct span {
	const char *start;
	const char *end;
};

bool source_parse(struct arena *arena, const char *path, const char *bytes, size_t length,
		  struct source *source, struct error *error)
{
	*source = (struct source){ bytes, length,
				   document_parse_foreign(arena, path, bytes, length, error) };
	return source->root != NULL;
}

bool source_read(struct arena *arena, const char *path, struct source *source, struct error *error)
{
	size_t length = 0;
	const char *bytes = file_read(arena, path, NULL, &length, error);

	return bytes && source_parse(arena, path, bytes, length, source, error);
}

struct entry node_entry(const struct node *map, const char *key)
{
	if (!map || map->kind != NODE_MAP)
		return (struct entry){ 0 };
	for (size_t i = map->count; i-- > 0;)
		if (text_equal(map->entries[i].key->text, key))
			return map->entries[i];
	return (struct entry){ 0 };
}

/* What follows the line break at `at`, or NULL. These are the breaks that libyaml counts. */
static const char *after_break(const char *at)
{
	static const char *const breaks[] = { "\r\n",	  "\n",		  "\r",
					      "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9" };

	for (size_t i = 0; i < COUNT_OF(breaks); i++)
		if (*at == *breaks[i] && text_after(at, breaks[i]))
			return at + strlen(breaks[i]);
	return NULL;
}

static const char *line_end(const char *at)
{
	while (*at && !after_break(at))
		at++;
	return at;
}

static const char *next_line(const char *at)
{
	at = line_end(at);
	return text_or_else(after_break(at), at);
}

static const char *locate(const struct source *source, struct position position)
{
	const char *at = text_or_else(text_after(source->bytes, BYTE_ORDER_MARK), source->bytes);

	for (size_t line = 1; line < position.line; line++)
		at = next_line(at);
	for (size_t column = 0; column < position.column && *at; column++)
		for (at++; (*at & 0xC0) == 0x80;)
			at++;
	return at;
}

static const char *past(const char *at, const char *characters)
{
	return at + strspn(at, characters);
}

/* An alias has the node, and so the position, of its anchor further up. */
static struct span value_span(const struct source *source, const struct entry *entry)
{
	const char *key_end = locate(source, entry->key->end);
	struct span span = { locate(source, entry->value->start),
			     locate(source, entry->value->end) };

	if (span.start < key_end) {
		span.start = strchrnul(key_end, '*');
		span.end = span.start + strcspn(span.start, TOKEN_ENDS);
	}
	return span;
}

bool source_is_utf8(const struct source *source)
{
	/* The parser refuses a NUL in UTF-8, so one here is half of an ASCII character. */
	return strlen(source->bytes) == source->length;
}

static bool is_editable(const struct source *source, struct error *error)
{
	return source_is_utf8(source) ||
	       error_set(error, "%s is UTF-16, which smoe does not rewrite; save it as UTF-8",
			 source->root->path);
}

static bool splice(struct arena *arena, struct source *source, struct span span,
		   const char *replacement, const struct node *near, struct error *error)
{
	struct text text = { .arena = arena };
	struct source edited;

	text_append(&text, source->bytes, (size_t)(span.start - source->bytes));
	text_add(&text, "%s%s", replacement, span.end);
	if (!source_parse(arena, near->path, text_string(&text), text.length, &edited, error))
		return error_set(error,
				 "%s: cannot rewrite this in place; write it in plain block style, "
				 "without anchors",
				 node_location(arena, near));
	*source = edited;
	return true;
}

bool source_set(struct arena *arena, struct source *source, const struct entry *entry,
		const char *text, struct error *error)
{
	if (!is_editable(source, error))
		return false;
	struct span span = value_span(source, entry);
	/* An anchor or a tag stays. */
	while (span.start < span.end && strchr("&!", *span.start))
		span.start = past(span.start + strcspn(span.start, TOKEN_ENDS), TOKEN_ENDS);
	if (span.start > span.end)
		span.start = span.end;
	bool is_quoted = *span.start == '"' || *span.start == '\'';
	const char *quote = is_quoted ? arena_strndup(arena, span.start, 1) : "";
	return splice(arena, source, span, text_format(arena, "%s%s%s", quote, text, quote),
		      entry->key, error);
}

bool source_remove(struct arena *arena, struct source *source, const struct entry *entry,
		   struct error *error)
{
	if (!is_editable(source, error))
		return false;
	const char *line = locate(source, (struct position){ entry->key->start.line, 0 });
	struct span span = { locate(source, entry->key->start), value_span(source, entry).end };
	/* A block ends where the next line starts. */
	bool whole_lines =
		span.end == locate(source, (struct position){ entry->value->end.line, 0 });

	if (!whole_lines)
		span.end = past(span.end, BLANKS ",");
	if (past(line, BLANKS) == span.start) {
		if (!whole_lines && (*span.end == '#' || span.end == line_end(span.end))) {
			span.end = next_line(span.end);
			whole_lines = true;
		}
		if (whole_lines)
			span.start = line;
	}
	return splice(arena, source, span, "", entry->key, error);
}

static const char *line_break_of(struct arena *arena, const struct source *source)
{
	const char *first = source->bytes + strcspn(source->bytes, "\r\n");

	if (!*first)
		return "\n";
	return arena_strndup(arena, first, (size_t)(after_break(first) - first));
}

/* Gives an empty list, be it [] or null, or a missing one, a bare key for items to follow. */
static bool open_list(struct arena *arena, struct source *source, const char *key,
		      struct error *error)
{
	struct entry list = node_entry(source->root, key);

	if (list.key) {
		struct span span = value_span(source, &list);
		while (span.start < span.end && span.start[-1] == ' ')
			span.start--;
		return splice(arena, source, span, "", list.key, error);
	}
	const char *end = locate(source, source->root->end);
	bool ended = end == source->bytes || strchr("\r\n", end[-1]);
	const char *line_break = line_break_of(arena, source);
	return splice(arena, source, (struct span){ end, end },
		      text_format(arena, "%s%s:%s", ended ? "" : line_break, key, line_break),
		      source->root, error);
}

bool source_append(struct arena *arena, struct source *source, const char *key,
		   const struct words *lines, struct error *error)
{
	struct entry list = node_entry(source->root, key);
	bool empty = !list.key || !list.value->count;
	struct text text = { .arena = arena };

	if (!is_editable(source, error) || (empty && !open_list(arena, source, key, error)))
		return false;
	list = node_entry(source->root, key);
	if (!list.key)
		return error_set(error, "%s: cannot add %s to this file", source->root->path, key);
	const char *line_break = line_break_of(arena, source);
	const char *end;
	size_t indent;

	if (empty) {
		end = next_line(locate(source, list.key->end));
		indent = list.key->start.column + USUAL_INDENT;
	} else {
		end = locate(source, list.value->end);
		indent = list.value->start.column;
	}

	if (!strchr("\r\n", end[-1]))
		text_add(&text, "%s", line_break);
	for (size_t i = 0; i < lines->count; i++)
		text_add(&text, "%*s%s%s", (int)indent, "", lines->items[i], line_break);
	return splice(arena, source, (struct span){ end, end }, text_string(&text), list.key,
		      error);
}
