#include "core/recipe/moe_layers.h"

#include <ctype.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* The expression is evaluated in place: each part appends its layers to `flags`. */
struct parser {
	const char *at;
	char *flags;
	long count;
};

static bool parse_list(struct parser *parser)
{
	while (!text_accept(&parser->at, ']')) {
		bool experts = text_accept(&parser->at, '1');

		if ((!experts && !text_accept(&parser->at, '0')) || parser->count == LIMIT_LAYERS)
			return false;
		parser->flags[parser->count++] = experts ? '1' : '0';
		if (!text_accept(&parser->at, ','))
			return text_accept(&parser->at, ']');
	}
	return true;
}

static bool repeat(struct parser *parser, long start)
{
	long length = parser->count - start;

	parser->at += strspn(parser->at, " ");
	if (!isdigit((unsigned char)*parser->at))
		return false;
	parser->count = start + length * number_scan(&parser->at, LIMIT_LAYERS);
	if (parser->count > LIMIT_LAYERS)
		return false;
	for (long layer = start + length; layer < parser->count; layer++)
		parser->flags[layer] = parser->flags[layer - length];
	return true;
}

static bool parse_sum(struct parser *parser, int depth)
{
	do {
		long start = parser->count;
		bool ok = false;

		if (text_accept(&parser->at, '['))
			ok = parse_list(parser);
		else if (depth < LIMIT_YAML_DEPTH && text_accept(&parser->at, '('))
			ok = parse_sum(parser, depth + 1) && text_accept(&parser->at, ')');
		while (ok && text_accept(&parser->at, '*'))
			ok = repeat(parser, start);
		if (!ok)
			return false;
	} while (text_accept(&parser->at, '+'));
	return true;
}

const struct moe_layers *moe_layers_parse(struct arena *arena, const char *text,
					  struct error *error)
{
	struct moe_layers *layers = arena_alloc(arena, 1, sizeof(*layers));
	char flags[LIMIT_LAYERS + 1] = "";
	struct parser parser = { .at = text, .flags = flags };

	if (!strchr(text, '[')) {
		if (!number_parse(text, 1, LIMIT_LAYERS, &layers->period, error))
			return NULL;
		return layers;
	}
	if (!parse_sum(&parser, 0) || *parser.at) {
		error_format(error, "'%s' is not a list like [0]*3+[1]*58 of at most %d layers",
			     text_excerpt(arena, text), LIMIT_LAYERS);
		return NULL;
	}
	layers->flags = arena_strndup(arena, flags, (size_t)parser.count);
	layers->count = parser.count;
	return layers;
}

bool moe_layers_has_experts(const struct moe_layers *layers, long layer)
{
	if (layers->period)
		return layer % layers->period == 0;
	return layer < layers->count && layers->flags[layer] == '1';
}
