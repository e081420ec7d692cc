#include "launcher/terminal.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/text.h"

bool terminal_has_colour(FILE *out)
{
	const char *unwanted = getenv("NO_COLOR");

	return !(unwanted && *unwanted) && !text_equal(getenv("TERM"), "dumb") &&
	       isatty(fileno(out));
}

const char *terminal_styled(struct arena *arena, FILE *out, const char *style, const char *text)
{
	if (!terminal_has_colour(out))
		return text;
	return text_format(arena, "\033[%sm%s\033[0m", style, text);
}

void table_add(struct table *table, const char *const *cells)
{
	for (size_t i = 0; i < table->columns; i++)
		words_add(table->arena, &table->cells,
			  text_printable(table->arena, text_or_else(cells[i], "-")));
}

static int characters(const char *utf8)
{
	int count = 0;

	for (; *utf8; utf8++)
		count += (*utf8 & 0xc0) != 0x80;
	return count;
}

void table_print(const struct table *table, FILE *out)
{
	int *widths = arena_alloc(table->arena, table->columns, sizeof(*widths));

	for (size_t i = 0; i < table->cells.count; i++)
		if (characters(table->cells.items[i]) > widths[i % table->columns])
			widths[i % table->columns] = characters(table->cells.items[i]);
	for (size_t start = 0; start < table->cells.count; start += table->columns) {
		struct text line = { .arena = table->arena };

		for (size_t column = 0; column < table->columns; column++) {
			const char *cell = table->cells.items[start + column];
			int padding = widths[column] - characters(cell);
			bool right = table->right_aligned >> column & 1;

			if (right)
				text_add(&line, "%*s%s  ", padding, "", cell);
			else
				text_add(&line, "%s%*s  ", cell, padding, "");
		}
		while (line.length && line.data[line.length - 1] == ' ')
			line.data[--line.length] = '\0';
		const char *shown = line.data;
		if (table->headed && !start)
			shown = terminal_styled(table->arena, out, STYLE_BOLD, shown);
		fprintf(out, "%s%s\n", text_or_else(table->indent, ""), shown);
	}
}
