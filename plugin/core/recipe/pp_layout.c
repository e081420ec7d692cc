#include "core/recipe/pp_layout.h"

#include <ctype.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* The length of the repeated part at `at`, and where it starts; 0 if nothing repeats there. */
typedef size_t find_body(const char *at, const char **body, const char **count);

static bool is_repeat(const char *at)
{
	return at[0] == '*' && isdigit((unsigned char)at[1]);
}

static size_t group_body(const char *at, const char **body, const char **count)
{
	if (*at != '(')
		return 0;
	const char *close = strchr(at, ')');
	if (!close || close == at + 1 || !is_repeat(close + 1))
		return 0;
	*body = at + 1;
	*count = close + 2;
	return (size_t)(close - *body);
}

static size_t symbol_body(const char *at, const char **body, const char **count)
{
	if (!is_repeat(at + 1))
		return 0;
	*body = at;
	*count = at + 2;
	return 1;
}

/* One pass from left to right, as Megatron's regular expressions make. NULL past the limit. */
static const char *expand(struct arena *arena, const char *at, find_body *find)
{
	struct text text = { .arena = arena };

	while (*at) {
		const char *body = at;
		const char *count = NULL;
		size_t length = find(at, &body, &count);
		size_t times = 1;

		if (length) {
			times = (size_t)number_scan(&count, LIMIT_LAYOUT_SYMBOLS);
			at = count;
		} else {
			length = 1;
			at++;
		}
		if (text.length + length * times > LIMIT_LAYOUT_SYMBOLS)
			return NULL;
		while (times--)
			text_append(&text, body, length);
	}
	return text_string(&text);
}

static void count_symbol(struct pp_layout *layout, char symbol)
{
	if (symbol == '|') {
		layout->stages++;
		return;
	}
	if (!layout->first)
		layout->first = symbol;
	layout->last = symbol;
	layout->embeddings += symbol == 'E';
	layout->losses += symbol == 'L';
	layout->decoders += symbol == 't';
	layout->decoder_after_mtp |= symbol == 't' && layout->mtps;
	if (symbol == 'm') {
		layout->last_mtp_stage = layout->stages - 1;
		if (!layout->mtps++)
			layout->first_mtp_stage = layout->last_mtp_stage;
	}
}

const struct pp_layout *pp_layout_parse(struct arena *arena, const char *text)
{
	struct pp_layout *layout = arena_alloc(arena, 1, sizeof(*layout));
	struct text bare = { .arena = arena };

	for (const char *at = text; *at; at++)
		if (*at != ',')
			text_append(&bare, at, 1);
	const char *symbols = expand(arena, text_string(&bare), group_body);
	if (symbols)
		symbols = expand(arena, symbols, symbol_body);
	if (!symbols) {
		layout->problem = text_format(arena, "it expands past the limit of %d symbols",
					      LIMIT_LAYOUT_SYMBOLS);
		return layout;
	}
	const char *stray = symbols + strspn(symbols, "EtmL|");
	if (*stray) {
		layout->problem =
			text_format(arena,
				    "'%c' is left after expansion; use only E, t, m, L, |, "
				    "X*N and (...)*N, without spaces or nested groups",
				    *stray);
		return layout;
	}
	layout->symbols = symbols;
	layout->stages = 1;
	for (const char *at = symbols; *at; at++)
		count_symbol(layout, *at);
	return layout;
}
