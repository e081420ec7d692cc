/* Building strings, and making users' text safe for the place it is going. */
#ifndef SMOE_TEXT_H
#define SMOE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/base/arena.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* of UTF-8 */

/* A growing string. Start one as `struct text text = { .arena = arena };`. */
struct text {
	struct arena *arena;
	char *data;
	size_t length;
	size_t capacity;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_addv(struct text *text, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* In a function whose last named parameter is `format`: adds what its caller passed. */
#define TEXT_ADD_ARGUMENTS(text, format) \
	do { \
		va_list args; \
		va_start(args, format); \
		text_addv(text, format, args); \
		va_end(args); \
	} while (0)

/* Adds `separator` unless the text is still empty. */
void text_separate(struct text *text, const char *separator);

/* Never NULL. */
const char *text_string(const struct text *text);

const char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Control characters and invalid UTF-8 written as \xNN: safe for a terminal, a log or JSON. */
const char *text_printable(struct arena *arena, const char *string);

/* Invalid UTF-8 written as \xNN, for formats that escape control characters themselves. */
const char *text_valid_utf8(struct arena *arena, const char *string);

/* The most bytes of `string`, up to `max`, that do not end inside a UTF-8 character. */
int text_cut(const char *string, int max);

/* The start of a long string, for quoting in a message. */
const char *text_excerpt(struct arena *arena, const char *string);

/* One POSIX shell word, quoted only where needed. */
const char *text_shell_word(struct arena *arena, const char *string);

/* Percent-encoding, which leaves no space, comma, semicolon, quote or control character. */
const char *text_encode(struct arena *arena, const char *string);
/* NULL if the input is not valid percent-encoding or holds a NUL. */
const char *text_decode(struct arena *arena, const char *encoded);

static inline const char *plural(long count)
{
	return count == 1 ? "" : "s";
}

/* `text`, or `fallback` if that is NULL. */
static inline const char *text_or_else(const char *text, const char *fallback)
{
	return text ? text : fallback;
}

/* With every `old`, which is not empty, replaced. */
const char *text_replace(struct arena *arena, const char *string, const char *old,
			 const char *replacement);

const char *text_trim(struct arena *arena, const char *string);
const char *text_lower(struct arena *arena, const char *string);

/* Either argument may be NULL. */
bool text_equal(const char *a, const char *b);

/* The position of `word` among `count` names, in any letter case; else `count`. */
unsigned text_index(const char *const *names, unsigned count, const char *word);

/* What follows `prefix` in `string`, or NULL if it does not start so. */
const char *text_after(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);

/* Whether `string` has any of the `parts`, which end with NULL. */
bool text_has_any(const char *string, const char *const *parts);

/* From the start of the line with this number, counted from 1. Empty if there is no such line. */
const char *text_from_line(const char *string, long number);

/* The NAME of NAME=VALUE, or all of a word without =. */
const char *text_before_equals(struct arena *arena, const char *word);

/* Moves `at` past any spaces, and past `character` if that is next. */
bool text_accept(const char **at, char character);

/* FNV-1a: detects accidents, and is no defence against forgery. */
uint64_t text_hash(const char *bytes, size_t length);

#endif
