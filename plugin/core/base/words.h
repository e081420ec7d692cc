/* Lists of strings. A zeroed struct words is empty; the strings are not copied. */
#ifndef SMOE_WORDS_H
#define SMOE_WORDS_H

#include <stdbool.h>

#include "core/base/arena.h"

struct words {
	const char **items;
	size_t count;
};

void words_add(struct arena *arena, struct words *words, const char *word);
void words_add_all(struct arena *arena, struct words *words, struct words more);
struct words words_copy(struct arena *arena, const struct words *words);
/* Copies the strings too, so that the list outlives their arena. */
struct words words_duplicate(struct arena *arena, const struct words *words);

/* All but the first `count`, in the same storage. */
struct words words_after(struct words words, size_t count);

/* The entries of a NULL-terminated array. */
struct words words_from(struct arena *arena, const char *const *array);

/* Splits at any character of `separators`, leaving out empty pieces. NULL splits into nothing. */
struct words words_split(struct arena *arena, const char *string, const char *separators);

const char *words_join(struct arena *arena, const struct words *words, const char *separator);

/* "a, b or c". */
const char *words_alternatives(struct arena *arena, const struct words *words);

bool words_contain(const struct words *words, const char *word);
void words_remove(struct words *words, const char *word);

/* Whether any of the shell-style `patterns` matches. */
bool words_match(const struct words *patterns, const char *word);

/* Sorts, with runs of digits in numeric order, and removes repeats. */
void words_sort_unique(struct words *words);

/* For a list that words_sort_unique() has sorted. */
bool words_contain_sorted(const struct words *words, const char *word);

/* Whether `word` is among `names`, which ends with NULL. A NULL word is in no list. */
bool is_one_of(const char *word, const char *const *names);

/* Whether the comma-separated `list`, which may be NULL, has `item`. */
bool comma_list_has(const char *list, const char *item);

/* The edits between two words, ignoring case; swapping two neighbours is one edit. */
size_t words_distance(const char *a, const char *b);

/* However far that is. "" if there is no candidate. */
const char *words_nearest(const struct words *candidates, const char *word);

/* The nearest candidate that `typo` may be a slip for; NULL if none is near. */
const char *words_closest(const struct words *candidates, const char *typo);

/* "; did you mean X?" for that one, or "". */
const char *words_suggest(struct arena *arena, const struct words *candidates, const char *typo);

#endif
