/* The text of `args` as a user writes it, cut into flags. */
#ifndef SMOE_ARGS_TEXT_H
#define SMOE_ARGS_TEXT_H

#include "core/base/error.h"
#include "core/flags/flag_list.h"

/*
 * Splits at white space outside quotes, and takes off what a shell would: quotes around a word,
 * and a \ that continues a line. The error names the word, but not the place.
 */
bool args_text_parse(struct arena *arena, const char *text, struct flag_list *list,
		     struct error *error);

/* The other way: the words with spaces between them, each in quotes if it needs them. */
const char *args_text_write(struct arena *arena, const struct words *words);

#endif
