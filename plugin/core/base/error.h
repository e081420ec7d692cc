/*
 * Input that cannot be read. A function that takes a `struct error *` returns false or NULL and
 * fills it; the caller decides how to show it. The message is always printable.
 */
#ifndef SMOE_ERROR_H
#define SMOE_ERROR_H

#include <stdbool.h>

#include "core/base/arena.h"

struct error {
	char message[2048];
};

/* Fills the error and is false, so `return error_set(...)` reads as failing. */
#define error_set(...) (error_format(__VA_ARGS__), false)

/* The arguments may include the error's present message, to add the place to it. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
