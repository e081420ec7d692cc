/* Output for people: colour where it is wanted, and aligned tables. */
#ifndef SMOE_TERMINAL_H
#define SMOE_TERMINAL_H

#include <stdio.h>

#include "core/base/words.h"

/* SGR parameters. */
#define STYLE_BOLD "1"
#define STYLE_RED "1;31"
#define STYLE_GREEN "1;32"
#define STYLE_YELLOW "1;33"
#define STYLE_CYAN "36"

/* Only on a terminal, and never under NO_COLOR. */
bool terminal_has_colour(FILE *out);

const char *terminal_styled(struct arena *arena, FILE *out, const char *style, const char *text);

/* Start one as `struct table table = { .arena = arena, .columns = 3 };`. */
struct table {
	struct arena *arena;
	size_t columns;
	unsigned right_aligned; /* a bit for each column */
	bool headed;		/* the first row is a heading */
	const char *indent;	/* may be NULL */
	struct words cells;
};

/* Takes one string for each column, and makes it printable. NULL shows as "-". */
#define table_row(table, ...) table_add((table), (const char *const[]){ __VA_ARGS__ })
void table_add(struct table *table, const char *const *cells);

void table_print(const struct table *table, FILE *out);

#endif
