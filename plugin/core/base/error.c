#include "core/base/error.h"

#include <stdio.h>

#include "core/base/text.h"

void error_format(struct error *error, const char *format, ...)
{
	struct arena scratch = { 0 };
	struct text text = { .arena = &scratch };

	TEXT_ADD_ARGUMENTS(&text, format);
	const char *message = text_printable(&scratch, text_string(&text));
	snprintf(error->message, sizeof(error->message), "%.*s",
		 text_cut(message, sizeof(error->message) - 1), message);
	arena_release(&scratch);
}
