/* The text of `args` as a user writes it, cut into flags. */
#ifndef SMOE_ARGS_TEXT_H
#define SMOE_ARGS_TEXT_H

#include "core/base/error.h"
#include "core/flags/flag_list.h"

/*
 * Splits at white space, and takes off what a shell would: quotes around a word, and a \ that
 * continues a line. The error names the word, but not the place.
 */
bool args_text_parse(struct arena *arena, const char *text, struct flag_list *list,
		     struct error *error);

#endif
