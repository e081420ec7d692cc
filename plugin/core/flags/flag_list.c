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

const struct argument *flag_list_get(const struct flag_list *list, enum flag_id id)
{
	for (size_t i = list->count; i-- > 0;)
		if (list->items[i].id == id)
			return &list->items[i];
	return NULL;
}

void flag_list_add_all(struct arena *arena, struct flag_list *list, const struct flag_list *more)
{
	for (size_t i = 0; i < more->count; i++)
		APPEND(arena, list->items, list->count, more->items[i]);
}

void flag_list_remove(struct flag_list *list, const struct argument *argument)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (!same_flag(&list->items[i], argument))
			list->items[kept++] = list->items[i];
	list->count = kept;
}

struct argument argument_dropping(struct arena *arena, enum flag_id id)
{
	struct argument drop = { flag_table[id].name, id, .attached = true };

	words_add(arena, &drop.values, "");
	return drop;
}

void flag_list_put(struct arena *arena, struct flag_list *list, const struct argument *argument)
{
	flag_list_remove(list, argument);
	if (!argument_drops(argument))
		APPEND(arena, list->items, list->count, *argument);
}

void flag_list_put_all(struct arena *arena, struct flag_list *list, const struct flag_list *more)
{
	const struct argument *bf16 = flag_list_get(more, FLAG_bf16);
	const struct argument *fp16 = flag_list_get(more, FLAG_fp16);

	if (bf16 && !argument_drops(bf16))
		flag_list_remove(list, &(struct argument){ .id = FLAG_fp16 });
	if (fp16 && !argument_drops(fp16))
		flag_list_remove(list, &(struct argument){ .id = FLAG_bf16 });
	for (size_t i = 0; i < more->count; i++)
		flag_list_put(arena, list, &more->items[i]);
}

bool flag_list_says(const struct flag_list *list, const struct argument *argument)
{
	const struct argument *twin = flag_list_find(list, argument);

	if (!twin || twin->negated != argument->negated ||
	    twin->values.count != argument->values.count)
		return false;
	for (size_t i = 0; i < twin->values.count; i++)
		if (!text_equal(twin->values.items[i], argument->values.items[i]))
			return false;
	return true;
}
