#include "core/run/fields.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/base/text.h"

/* The place of the first field that does not sort before `key`. */
static size_t place_of(const struct variables *fields, const char *key)
{
	size_t low = 0;
	size_t high = fields->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(fields->items[middle].name, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_at(const struct variables *fields, size_t place, const char *key)
{
	return place < fields->count && text_equal(fields->items[place].name, key);
}

const struct variable *fields_find(const struct variables *fields, const char *key)
{
	size_t place = place_of(fields, key);

	if (!is_at(fields, place, key))
		return NULL;
	return &fields->items[place];
}

const char *fields_get(const struct variables *fields, const char *key)
{
	const struct variable *field = fields_find(fields, key);

	if (!field)
		return NULL;
	return field->value;
}

bool fields_is(const struct variables *fields, const char *key, const char *value)
{
	return text_equal(fields_get(fields, key), value);
}

bool fields_on(const struct variables *fields, const char *key)
{
	static const char *const off[] = { "null", "false", "[]", NULL };
	const char *value = fields_get(fields, key);

	return value && !is_one_of(value, off);
}

long fields_number(const struct variables *fields, const char *key, long fallback)
{
	return number_or(fields_get(fields, key), 1, LIMIT_TOKENS, fallback);
}

struct words fields_items(struct arena *arena, const struct variables *fields, const char *key)
{
	const char *value = fields_get(fields, key);
	struct words items = { 0 };

	if (!value || text_equal(value, "null"))
		return items;
	if (*value == '[')
		return words_split(arena, value, "[,]");
	words_add(arena, &items, value);
	return items;
}

struct variables fields_below(const struct variables *fields, const char *prefix)
{
	size_t first = place_of(fields, prefix);
	size_t end = first;

	while (end < fields->count && text_after(fields->items[end].name, prefix))
		end++;
	if (end == first)
		return (struct variables){ 0 };
	return (struct variables){ fields->items + first, end - first };
}

void fields_put(struct arena *arena, struct variables *fields, struct variable field)
{
	size_t place = place_of(fields, field.name);

	if (!is_at(fields, place, field.name)) {
		APPEND(arena, fields->items, fields->count, field);
		memmove(fields->items + place + 1, fields->items + place,
			(fields->count - 1 - place) * sizeof(field));
	}
	fields->items[place] = field;
}

void fields_set(struct arena *arena, struct variables *fields, const char *key, const char *value)
{
	fields_put(arena, fields, (struct variable){ .name = key, .value = value });
}

static void remove_part(struct variables *fields, struct variables part)
{
	if (!part.count)
		return;
	size_t after = fields->count - (size_t)(part.items - fields->items) - part.count;

	memmove(part.items, part.items + part.count, after * sizeof(*part.items));
	fields->count -= part.count;
}

void fields_remove(struct arena *arena, struct variables *fields, const char *key)
{
	size_t place = place_of(fields, key);

	if (is_at(fields, place, key))
		remove_part(fields, (struct variables){ fields->items + place, 1 });
	else
		remove_part(fields, fields_below(fields, text_format(arena, "%s.", key)));
}
