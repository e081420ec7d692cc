/* Typed values out of a document, with errors that name the file, the line and the key. */
#include "core/base/document.h"

#include <strings.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

#define FORMAT_VERSION 1

const struct node *node_get(const struct node *map, const char *key)
{
	if (!map || map->kind != NODE_MAP)
		return NULL;
	for (size_t i = map->count; i-- > 0;)
		if (strcasecmp(map->entries[i].key->text, key) == 0)
			return map->entries[i].value;
	return NULL;
}

bool node_is_null(const struct node *node)
{
	return node->kind == NODE_SCALAR && node->plain &&
	       (!*node->text || text_equal(node->text, "~") || strcasecmp(node->text, "null") == 0);
}

const char *node_location(struct arena *arena, const struct node *node)
{
	return text_format(arena, "%s:%zu", node->path, node->start.line);
}

void entry_error_format(const struct entry *entry, struct error *error, const char *format, ...)
{
	struct arena scratch = { 0 };
	struct text text = { .arena = &scratch };

	TEXT_ADD_ARGUMENTS(&text, format);
	error_format(error, "%s: %s: %s", node_location(&scratch, entry->key),
		     text_excerpt(&scratch, entry->key->text), text_string(&text));
	arena_release(&scratch);
}

bool entry_text(const struct entry *entry, const char **text, struct error *error)
{
	if (entry->value->kind != NODE_SCALAR)
		return entry_error(entry, error, "expected one value, not a %s",
				   entry->value->kind == NODE_MAP ? "map" : "list");
	if (node_is_null(entry->value))
		return entry_error(entry, error, "has no value; give one or remove the key");
	*text = entry->value->text;
	return true;
}

bool entry_number(const struct entry *entry, long min, long max, long *number, struct error *error)
{
	const char *text = NULL;

	return entry_text(entry, &text, error) && (number_parse(text, min, max, number, error) ||
						   entry_error(entry, error, "%s", error->message));
}

bool entry_switch(const struct entry *entry, bool *on, struct error *error)
{
	const char *text = NULL;

	return entry_text(entry, &text, error) &&
	       (switch_parse(text, on, error) || entry_error(entry, error, "%s", error->message));
}

bool entry_words(struct arena *arena, const struct entry *entry, struct words *words,
		 struct error *error)
{
	const struct node *value = entry->value;
	bool list = value->kind == NODE_LIST;

	*words = (struct words){ 0 };
	size_t count = list ? value->count : 1;

	for (size_t i = 0; i < count; i++) {
		struct entry item = { entry->key, list ? value->entries[i].value : value };
		const char *text = NULL;

		if (!entry_text(&item, &text, error))
			return false;
		words_add(arena, words, text);
	}
	return true;
}

bool entry_is_map(const struct entry *entry, struct error *error)
{
	return entry->value->kind == NODE_MAP || node_is_null(entry->value) ||
	       entry_error(entry, error, "expected a map, as in {key: value}");
}

bool node_keys_distinct(const struct node *map, struct error *error)
{
	for (size_t i = 0; i < map->count; i++)
		for (size_t j = 0; j < i; j++)
			if (strcasecmp(map->entries[i].key->text, map->entries[j].key->text) == 0)
				return entry_error(
					&map->entries[i], error,
					"duplicate key, also on line %zu; keep one of them",
					map->entries[j].key->start.line);
	return true;
}

bool entry_format_version(const struct entry *entry, struct error *error)
{
	long version = 0;

	return entry_number(entry, 1, LIMIT_SIZE, &version, error) &&
	       (version == FORMAT_VERSION ||
		entry_error(entry, error, "this smoe reads format %d, not %ld; upgrade smoe",
			    FORMAT_VERSION, version));
}
