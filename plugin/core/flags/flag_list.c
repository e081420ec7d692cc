#include "core/flags/flag_list.h"

#include "core/base/text.h"

struct flag_list flag_list_of(struct arena *arena, const struct words *words)
{
	struct flag_list list = { 0 };

	if (!words->count)
		return list;
	struct arguments parsed = arguments_parse(arena, words, NEWEST_RELEASE);
	for (size_t i = 0; i < parsed.count; i++) {
		struct argument *before = list.count ? &list.items[list.count - 1] : NULL;

		if (!parsed.items[i].spelling && before && !before->attached)
			words_add_all(arena, &before->values, parsed.items[i].values);
		else
			APPEND(arena, list.items, list.count, parsed.items[i]);
	}
	return list;
}

struct words flag_list_words(struct arena *arena, const struct flag_list *list)
{
	struct words words = { 0 };

	for (size_t i = 0; i < list->count; i++)
		argument_write(arena, &list->items[i], &words);
	return words;
}

static bool same_flag(const struct argument *a, const struct argument *b)
{
	return a->id == b->id && (a->id != FLAG_COUNT || text_equal(a->spelling, b->spelling));
}

const struct argument *flag_list_find(const struct flag_list *list, const struct argument *argument)
{
	for (size_t i = list->count; i-- > 0;)
		if (same_flag(&list->items[i], argument))
			return &list->items[i];
	return NULL;
}

void flag_list_remove(struct flag_list *list, const struct argument *argument)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (!same_flag(&list->items[i], argument))
			list->items[kept++] = list->items[i];
	list->count = kept;
}

void flag_list_put(struct arena *arena, struct flag_list *list, const struct argument *argument)
{
	flag_list_remove(list, argument);
	if (!argument_drops(argument))
		APPEND(arena, list->items, list->count, *argument);
}
