/* Builds the tree from libyaml's events, so that the caps hold while the file is still arriving. */
#include "core/base/document.h"

#include <string.h>
#include <yaml.h>

#include "core/base/limits.h"
#include "core/base/text.h"

struct anchor {
	const char *name;
	const struct node *node;
};

struct reader {
	struct arena *arena;
	const char *path;
	const char *bytes;
	size_t length;
	enum duplicate_keys duplicates;
	bool from_python;
	struct error *error;
	yaml_parser_t parser;
	yaml_event_t event;
	struct anchor *anchors;
	size_t anchor_count;
	struct bulk bulk;
};

/* Fails with the place of the present event. */
#define reader_error(reader, format, ...) \
	error_set((reader)->error, "%s:%zu: " format, (reader)->path, \
		  (reader)->event.start_mark.line + 1, __VA_ARGS__)

static bool line_is_indented_with_tab(const struct reader *reader, size_t line)
{
	bool in_indent = true;

	for (size_t i = 0; i < reader->length; i++) {
		char byte = reader->bytes[i];

		if (byte == '\n' && line-- == 0)
			break;
		if (byte == '\t' && in_indent && line == 0)
			return true;
		/* NUL is the other half of a UTF-16 character. */
		in_indent = byte == '\n' || (in_indent && (byte == ' ' || byte == '\0'));
	}
	return false;
}

/*
 * Text pasted from a web page often has no-break spaces, which editors do not show. Returns the
 * first line with one, or 0.
 */
static size_t line_with_no_break_space(const struct reader *reader, size_t up_to_line)
{
	size_t line = 0;
	bool in_comment = false;

	for (size_t i = 0; i + 1 < reader->length && line <= up_to_line; i++) {
		const char *at = reader->bytes + i;

		if (!in_comment && memcmp(at, "\xc2\xa0", 2) == 0)
			return line + 1;
		in_comment = *at == '#' || (in_comment && *at != '\n');
		line += *at == '\n';
	}
	return 0;
}

static bool syntax_error(const struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *problem = text_or_else(parser->problem, "out of memory");
	size_t line = parser->problem_mark.line;

	if (parser->error == YAML_READER_ERROR) {
		line = 0;
		for (size_t i = 0; i < parser->problem_offset && i < reader->length; i++)
			line += reader->bytes[i] == '\n';
		return error_set(reader->error, "%s:%zu: not YAML text (%s); save it as UTF-8",
				 reader->path, line + 1, problem);
	}
	if (line_is_indented_with_tab(reader, line))
		return error_set(reader->error,
				 "%s:%zu: this line is indented with a tab; YAML needs spaces",
				 reader->path, line + 1);
	size_t pasted = line_with_no_break_space(reader, line);
	if (pasted)
		return error_set(reader->error,
				 "%s:%zu: not valid YAML: %s; line %zu has a no-break space, so "
				 "try a plain one",
				 reader->path, line + 1, problem, pasted);
	if (parser->context)
		return error_set(reader->error, "%s:%zu: not valid YAML: %s %s on line %zu",
				 reader->path, line + 1, problem, parser->context,
				 parser->context_mark.line + 1);
	return error_set(reader->error, "%s:%zu: not valid YAML: %s", reader->path, line + 1,
			 problem);
}

static bool advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	return yaml_parser_parse(&reader->parser, &reader->event) || syntax_error(reader);
}

static struct position position_of(yaml_mark_t mark)
{
	return (struct position){ mark.line + 1, mark.column };
}

bool bulk_add(struct bulk *total, struct bulk more, struct error *error)
{
	total->nodes += more.nodes;
	total->bytes += more.bytes;
	if (total->nodes > LIMIT_YAML_NODES)
		return error_set(error, "over the limit of %d values, with aliases expanded",
				 LIMIT_YAML_NODES);
	return total->bytes <= LIMIT_YAML_BYTES ||
	       error_set(error, "over the limit of %ld bytes of text, with aliases expanded",
			 LIMIT_YAML_BYTES);
}

static bool add_bulk(struct reader *reader, struct bulk more)
{
	return bulk_add(&reader->bulk, more, reader->error) ||
	       reader_error(reader, "%s", reader->error->message);
}

static bool read_alias(struct reader *reader, const struct node **node)
{
	const char *name = (const char *)reader->event.data.alias.anchor;

	for (size_t i = reader->anchor_count; i-- > 0;) {
		if (strcmp(reader->anchors[i].name, name) == 0) {
			*node = reader->anchors[i].node;
			return add_bulk(reader, (*node)->bulk);
		}
	}
	return reader_error(reader, "*%.80s names no anchor above it; quote it if it is text",
			    name);
}

static bool add_anchor(struct reader *reader, const char *name, const struct node *node)
{
	if (reader->anchor_count == LIMIT_YAML_ANCHORS)
		return reader_error(reader, "over the limit of %d anchors", LIMIT_YAML_ANCHORS);
	APPEND(reader->arena, reader->anchors, reader->anchor_count, (struct anchor){ name, node });
	return true;
}

static const struct entry *find_key(const struct node *map, const char *key)
{
	for (size_t i = 0; i < map->count; i++)
		if (strcmp(map->entries[i].key->text, key) == 0)
			return &map->entries[i];
	return NULL;
}

static bool add_entry(struct reader *reader, struct node *parent, struct entry entry)
{
	if (parent->kind == NODE_MAP && parent->count == LIMIT_YAML_KEYS)
		return reader_error(reader, "over the limit of %d keys in one map",
				    LIMIT_YAML_KEYS);
	APPEND(reader->arena, parent->entries, parent->count, entry);
	return true;
}

/* Adds the keys of a `<<` value that the map does not have yet. */
static bool merge(struct reader *reader, struct node *map, const struct entry *entry)
{
	bool several = entry->value->kind == NODE_LIST;

	size_t count = several ? entry->value->count : 1;

	for (size_t i = 0; i < count; i++) {
		const struct node *from = several ? entry->value->entries[i].value : entry->value;

		if (from->kind != NODE_MAP)
			return entry_error(entry, reader->error, "only maps can be merged");
		struct node before = *map;
		for (size_t j = 0; j < from->count; j++)
			if (!find_key(&before, from->entries[j].key->text) &&
			    !add_entry(reader, map, from->entries[j]))
				return false;
	}
	return true;
}

static bool read_node(struct reader *reader, int depth, const struct node **result);

static bool read_list(struct reader *reader, int depth, struct node *list)
{
	while (advance(reader)) {
		struct entry entry = { 0 };

		if (reader->event.type == YAML_SEQUENCE_END_EVENT)
			return true;
		if (!read_node(reader, depth, &entry.value) || !add_entry(reader, list, entry))
			break;
	}
	return false;
}

static bool read_pair(struct reader *reader, int depth, struct node *map, struct node *merges)
{
	struct entry entry = { 0 };

	if (!read_node(reader, depth, &entry.key))
		return false;
	if (entry.key->kind != NODE_SCALAR)
		return reader_error(reader, "%s", "a key must be a word, not a list or map");
	if (!advance(reader) || !read_node(reader, depth, &entry.value))
		return false;
	if (entry.key->plain && strcmp(entry.key->text, "<<") == 0)
		return add_entry(reader, merges, entry);
	const struct entry *earlier = NULL;

	if (reader->duplicates == DUPLICATES_REFUSED)
		earlier = find_key(map, entry.key->text);
	if (earlier)
		return entry_error(&entry, reader->error,
				   "duplicate key, also on line %zu; keep one of them",
				   earlier->key->start.line);
	return add_entry(reader, map, entry);
}

static bool read_map(struct reader *reader, int depth, struct node *map)
{
	struct node merges = { .kind = NODE_LIST };

	for (;;) {
		if (!advance(reader))
			return false;
		if (reader->event.type == YAML_MAPPING_END_EVENT)
			break;
		if (!read_pair(reader, depth, map, &merges))
			return false;
	}
	for (size_t i = 0; i < merges.count; i++)
		if (!merge(reader, map, &merges.entries[i]))
			return false;
	return true;
}

static bool read_scalar(struct reader *reader, struct node *node)
{
	const char *value = (const char *)reader->event.data.scalar.value;

	if (strlen(value) != reader->event.data.scalar.length)
		return reader_error(reader, "%s", "a value holds a NUL character; remove it");
	node->text = arena_strdup(reader->arena, value);
	node->plain = reader->event.data.scalar.plain_implicit;
	return add_bulk(reader, (struct bulk){ .bytes = reader->event.data.scalar.length });
}

static const char *const standard_tags[] = { "str", "int", "float", "bool", "null",
					     "seq", "map", "merge", NULL };

/*
 * YAML's own tags, such as !!str, only say what the key table already knows. Python's say which
 * type a map or a list had, and nothing here depends on that.
 */
static bool takes_tag(const struct reader *reader, const char *tag)
{
	const char *name = text_after(tag, "tag:yaml.org,2002:");

	if (name && reader->from_python && (text_equal(name, "set") || text_after(name, "python/")))
		return true;
	return is_one_of(name, standard_tags);
}

/* Reads the node that starts at the present event, and stops on its last event. */
static bool read_node(struct reader *reader, int depth, const struct node **result)
{
	const yaml_event_t *event = &reader->event;
	const yaml_char_t *anchor = NULL;
	const yaml_char_t *tag = NULL;
	struct bulk before = reader->bulk;

	if (event->type == YAML_ALIAS_EVENT)
		return read_alias(reader, result);
	if (depth > LIMIT_YAML_DEPTH)
		return reader_error(reader, "nested deeper than the limit of %d", LIMIT_YAML_DEPTH);
	struct node *node = arena_alloc(reader->arena, 1, sizeof(*node));
	*node = (struct node){ .path = reader->path,
			       .start = position_of(event->start_mark),
			       .text = "" };
	*result = node;
	if (event->type == YAML_SCALAR_EVENT) {
		anchor = event->data.scalar.anchor;
		tag = event->data.scalar.tag;
	} else if (event->type == YAML_SEQUENCE_START_EVENT) {
		node->kind = NODE_LIST;
		anchor = event->data.sequence_start.anchor;
		tag = event->data.sequence_start.tag;
	} else {
		node->kind = NODE_MAP;
		node->braced = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
		anchor = event->data.mapping_start.anchor;
		tag = event->data.mapping_start.tag;
	}
	if (tag && !takes_tag(reader, (const char *)tag))
		return reader_error(reader, "%.80s is a YAML tag; quote it if it is text", tag);
	const char *name = anchor ? arena_strdup(reader->arena, (const char *)anchor) : NULL;
	bool ok = add_bulk(reader, (struct bulk){ .nodes = 1 });
	if (node->kind == NODE_SCALAR)
		ok = ok && read_scalar(reader, node);
	else if (node->kind == NODE_LIST)
		ok = ok && read_list(reader, depth + 1, node);
	else
		ok = ok && read_map(reader, depth + 1, node);
	node->end = position_of(event->end_mark);
	node->bulk = (struct bulk){ reader->bulk.nodes - before.nodes,
				    reader->bulk.bytes - before.bytes };
	return ok && (!name || add_anchor(reader, name, node));
}

static bool read_stream(struct reader *reader, const struct node **root)
{
	while (advance(reader)) {
		const struct node *document = NULL;

		if (reader->event.type == YAML_STREAM_END_EVENT)
			return true;
		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (!advance(reader) || !read_node(reader, 1, &document))
			break;
		if (node_is_null(document))
			continue;
		if (*root)
			return error_set(reader->error,
					 "%s:%zu: a second YAML document; keep one in a file",
					 reader->path, document->start.line);
		*root = document;
	}
	return false;
}

/* libyaml compares each %TAG line with all earlier ones before it gives us an event to count. */
static size_t count_tag_directives(const char *bytes, size_t length)
{
	static const char directive[] = "%TAG";
	size_t count = 0;

	for (size_t i = 0, matched = 0; i < length; i++) {
		if (bytes[i] == '\0') /* the other half of a UTF-16 character */
			continue;
		if (bytes[i] == directive[matched])
			matched++;
		else
			matched = bytes[i] == '%';
		count += !directive[matched];
	}
	return count;
}

static const struct node *parse(struct reader *reader)
{
	const char *path = reader->path;
	struct error *error = reader->error;
	const struct node *root = NULL;

	if (count_tag_directives(reader->bytes, reader->length) > LIMIT_YAML_DIRECTIVES) {
		error_format(error, "%s: over the limit of %d %%TAG directives", path,
			     LIMIT_YAML_DIRECTIVES);
		return NULL;
	}
	if (!yaml_parser_initialize(&reader->parser)) {
		error_format(error, "%s: out of memory", path);
		return NULL;
	}
	yaml_parser_set_input_string(&reader->parser, (const unsigned char *)reader->bytes,
				     reader->length);
	bool ok = read_stream(reader, &root);
	yaml_event_delete(&reader->event);
	yaml_parser_delete(&reader->parser);
	if (!ok)
		return NULL;
	if (root)
		return root;
	struct node *empty = arena_alloc(reader->arena, 1, sizeof(*empty));
	*empty = (struct node){ .kind = NODE_MAP, .path = path, .start = { 1, 0 }, .text = "" };
	return empty;
}

const struct node *document_parse(struct arena *arena, const char *path, const char *bytes,
				  size_t length, enum duplicate_keys duplicates,
				  struct error *error)
{
	struct reader reader = { .arena = arena,
				 .path = path,
				 .bytes = bytes,
				 .length = length,
				 .duplicates = duplicates,
				 .error = error };

	return parse(&reader);
}

const struct node *document_parse_foreign(struct arena *arena, const char *path, const char *bytes,
					  size_t length, struct error *error)
{
	struct reader reader = { .arena = arena,
				 .path = path,
				 .bytes = bytes,
				 .length = length,
				 .duplicates = DUPLICATES_KEPT,
				 .from_python = true,
				 .error = error };

	return parse(&reader);
}

const struct node *document_read(struct arena *arena, const char *path, const struct trust *trust,
				 enum duplicate_keys duplicates, struct error *error)
{
	struct arena scratch = { 0 };
	size_t length = 0;
	const char *bytes = file_read(&scratch, path, trust, &length, error);
	const struct node *root = NULL;

	if (bytes)
		root = document_parse(arena, path, bytes, length, duplicates, error);

	arena_release(&scratch);
	return root;
}
