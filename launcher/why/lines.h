/* Reads a log of any size as a stream of lines, in a fixed amount of memory. */
#ifndef SMOE_WHY_LINES_H
#define SMOE_WHY_LINES_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_LINE_BYTES 8192 /* the rest of a longer line is passed over */

/*
 * A carriage return or a NUL also ends the text, as after a progress bar or in a hole that a crash
 * left. Only a new line advances the number.
 */
struct log_line {
	const char *text; /* not empty, and gone after the visit */
	size_t length;
	long number;
	long order; /* among the texts */
};

typedef void line_visitor(void *context, const struct log_line *line);

/* False, with errno, if reading fails. */
bool lines_read(int descriptor, line_visitor *visit, void *context);

#endif
