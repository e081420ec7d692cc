#include "core/base/error.h"

#include <stdio.h>

#include "core/base/text.h"

void error_format(struct error *error, const char *format, ...)
{
	struct arena scratch = { 0 };
	struct text text = { .arena = &scratch };
	va_list args;

	va_start(args, format);
	text_addv(&text, format, args);
	va_end(args);
	const char *message = text_printable(&scratch, text_string(&text));
	snprintf(error->message, sizeof(error->message), "%.*s",
		 text_cut(message, sizeof(error->message) - 1), message);
	arena_release(&scratch);
}
