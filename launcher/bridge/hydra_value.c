#include "launcher/bridge/hydra_value.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"

#define UNKNOWN_VALUE "$"
/* What ends a value that has no quotes. */
#define SPECIAL "=,()[]{}'\";#&!<>^~"

struct parser {
	struct arena *arena;
	const char *at;
	int depth;
};

static const char *read_value(struct parser *parser, struct variables *dict);

static const char *read_plain(struct parser *parser, const char *ends)
{
	static const char *const words[] = { "true", "false", "null" };
	struct arena *arena = parser->arena;
	size_t length = strcspn(parser->at, ends);
	const char *text = text_trim(arena, arena_strndup(arena, parser->at, length));
	unsigned word = text_index(words, COUNT_OF(words), text);

	parser->at += length;
	if (word < COUNT_OF(words))
		return words[word];
	if (!text[strspn(text, "0123456789_")])
		return text_replace(arena, text, "_", "");
	return text;
}

static const char *read_quoted(struct parser *parser)
{
	const char *start = parser->at + 1;
	const char *end = strchr(start, *parser->at);

	if (!end)
		return NULL;
	parser->at = end + 1;
	return arena_strndup(parser->arena, start, (size_t)(end - start));
}

static const char *read_list(struct parser *parser)
{
	struct text list = { .arena = parser->arena };

	if (text_accept(&parser->at, ']'))
		return "[]";
	do {
		const char *item = read_value(parser, &(struct variables){ 0 });

		if (!item)
			return NULL;
		text_separate(&list, ",");
		text_add(&list, "%s", item);
	} while (text_accept(&parser->at, ','));
	if (!text_accept(&parser->at, ']'))
		return NULL;
	return text_format(parser->arena, "[%s]", text_string(&list));
}

static const char *read_dict(struct parser *parser, struct variables *dict)
{
	if (text_accept(&parser->at, '}'))
		return UNKNOWN_VALUE;
	do {
		const char *key = read_plain(parser, SPECIAL ":");
		const char *value = NULL;

		if (text_accept(&parser->at, ':'))
			value = read_value(parser, &(struct variables){ 0 });
		if (!value)
			return NULL;
		if (dict->count < LIMIT_YAML_KEYS)
			variables_set(parser->arena, dict, key, value);
	} while (text_accept(&parser->at, ','));
	if (!text_accept(&parser->at, '}'))
		return NULL;
	return UNKNOWN_VALUE;
}

/* NULL if it is malformed. A dict's entries go into `dict`. */
static const char *read_value(struct parser *parser, struct variables *dict)
{
	const char *value = NULL;

	if (++parser->depth > LIMIT_YAML_DEPTH)
		return NULL;
	if (text_accept(&parser->at, '['))
		value = read_list(parser);
	else if (text_accept(&parser->at, '{'))
		value = read_dict(parser, dict);
	else if (*parser->at == '"' || *parser->at == '\'')
		value = read_quoted(parser);
	else
		value = read_plain(parser, SPECIAL);
	parser->depth--;
	return value;
}

/* Escapes, interpolations and functions such as int(2.0) are valid, but not worth following. */
static bool is_beyond_us(const char *text)
{
	const char *after_name = text + strspn(text, "abcdefghijklmnopqrstuvwxyz_");

	return strpbrk(text, "\\$`") || (after_name > text && fnmatch("(*)", after_name, 0) == 0);
}

struct hydra_value hydra_value_parse(struct arena *arena, const char *text)
{
	struct parser parser = { arena, text, 0 };
	struct hydra_value value = { .text = UNKNOWN_VALUE };

	if (is_beyond_us(text))
		return value;
	value.text = read_value(&parser, &value.dict);
	if (value.text && text_accept(&parser.at, '\0')) {
		if (*text == '{')
			value.text = NULL;
	} else if (*parser.at == ',') {
		value.problem = "commas make it a sweep; write a list as [a,b]";
	} else {
		value.problem =
			"it needs quotes that the shell leaves in place, as in KEY='\"VALUE\"'";
	}
	return value;
}
