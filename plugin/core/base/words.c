#include "core/base/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

#define MAX_COMPARED_BYTES 96

void words_add(struct arena *arena, struct words *words, const char *word)
{
	APPEND(arena, words->items, words->count, word);
}

void words_add_all(struct arena *arena, struct words *words, struct words more)
{
	for (size_t i = 0; i < more.count; i++)
		words_add(arena, words, more.items[i]);
}

struct words words_copy(struct arena *arena, const struct words *words)
{
	struct words copy = { 0 };

	words_add_all(arena, &copy, *words);
	return copy;
}

struct words words_duplicate(struct arena *arena, const struct words *words)
{
	struct words copy = { 0 };

	for (size_t i = 0; i < words->count; i++)
		words_add(arena, &copy, arena_strdup(arena, words->items[i]));
	return copy;
}

struct words words_from(struct arena *arena, const char *const *array)
{
	struct words words = { 0 };

	for (; *array; array++)
		words_add(arena, &words, *array);
	return words;
}

struct words words_split(struct arena *arena, const char *string, const char *separators)
{
	struct words words = { 0 };
	char *rest = NULL;

	if (!string)
		return words;
	for (char *word = strtok_r(arena_strdup(arena, string), separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest))
		words_add(arena, &words, word);
	return words;
}

static const char *join(struct arena *arena, const struct words *words, const char *separator,
			const char *last_separator)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < words->count; i++) {
		if (i > 0)
			text_add(&text, "%s", i + 1 == words->count ? last_separator : separator);
		text_add(&text, "%s", words->items[i]);
	}
	return text_string(&text);
}

const char *words_join(struct arena *arena, const struct words *words, const char *separator)
{
	return join(arena, words, separator, separator);
}

const char *words_alternatives(struct arena *arena, const struct words *words)
{
	return join(arena, words, ", ", " or ");
}

bool words_contain(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (strcmp(words->items[i], word) == 0)
			return true;
	return false;
}

void words_remove(struct words *words, const char *word)
{
	size_t kept = 0;

	for (size_t i = 0; i < words->count; i++)
		if (strcmp(words->items[i], word) != 0)
			words->items[kept++] = words->items[i];
	words->count = kept;
}

bool words_match(const struct words *patterns, const char *word)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (fnmatch(patterns->items[i], word, 0) == 0)
			return true;
	return false;
}

static int compare_words(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void words_sort_unique(struct words *words)
{
	size_t kept = 0;

	if (words->count)
		qsort(words->items, words->count, sizeof(*words->items), compare_words);
	for (size_t i = 0; i < words->count; i++)
		if (!kept || strcmp(words->items[kept - 1], words->items[i]) != 0)
			words->items[kept++] = words->items[i];
	words->count = kept;
}

bool words_contain_sorted(const struct words *words, const char *word)
{
	return words->count &&
	       bsearch(&word, words->items, words->count, sizeof(word), compare_words);
}

bool is_one_of(const char *word, const char *const *names)
{
	if (!word)
		return false;
	for (; *names; names++)
		if (strcmp(*names, word) == 0)
			return true;
	return false;
}

bool comma_list_has(const char *list, const char *item)
{
	size_t length = strcspn(item, ",");

	if (item[length])
		return false;
	for (const char *at = list; at; at = strchr(at, ',')) {
		at += *at == ',';
		if (strncmp(at, item, length) == 0 && (at[length] == ',' || !at[length]))
			return true;
	}
	return false;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

size_t words_distance(const char *a, const char *b)
{
	size_t rows[3][MAX_COMPARED_BYTES + 1] = { { 0 } };
	size_t a_length = strnlen(a, MAX_COMPARED_BYTES);
	size_t b_length = strnlen(b, MAX_COMPARED_BYTES);

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
					 above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = smaller(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

const char *words_closest(const struct words *candidates, const char *typo)
{
	size_t length = strlen(typo);
	size_t min = SIZE_MAX;
	const char *nearest = NULL;

	for (size_t i = 0; i < candidates->count; i++) {
		const char *candidate = candidates->items[i];
		size_t distance = words_distance(typo, candidate);
		bool near =
			distance <= 1 + length / 3 || (length > 3 && strcasestr(candidate, typo));
		/* Among equals prefer the same first letter, which people seldom mistype. */
		size_t score = 2 * distance + !same_letter(typo[0], candidate[0]);

		if (near && score < min) {
			min = score;
			nearest = candidate;
		}
	}
	return nearest;
}

const char *words_suggest(struct arena *arena, const struct words *candidates, const char *typo)
{
	const char *nearest = words_closest(candidates, typo);

	if (!nearest)
		return "";
	return text_format(arena, "; did you mean %s?", nearest);
}

const char *words_nearest(const struct words *candidates, const char *word)
{
	const char *nearest = "";
	size_t min = SIZE_MAX;

	for (size_t i = 0; i < candidates->count; i++) {
		size_t distance = words_distance(word, candidates->items[i]);

		if (distance < min) {
			min = distance;
			nearest = candidates->items[i];
		}
	}
	return nearest;
}

struct words words_after(struct words words, size_t count)
{
	if (count >= words.count)
		return (struct words){ 0 };
	return (struct words){ words.items + count, words.count - count };
}
