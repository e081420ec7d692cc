#include "core/base/idset.h"

#include <ctype.h>
#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"

void idset_intersect(struct idset *set, const struct idset *other)
{
	for (size_t i = 0; i < COUNT_OF(set->bits); i++)
		set->bits[i] &= other->bits[i];
}

bool idset_overlaps(const struct idset *a, const struct idset *b)
{
	for (size_t i = 0; i < COUNT_OF(a->bits); i++)
		if (a->bits[i] & b->bits[i])
			return true;
	return false;
}

bool idset_includes(const struct idset *set, const struct idset *part)
{
	for (size_t i = 0; i < COUNT_OF(set->bits); i++)
		if (part->bits[i] & ~set->bits[i])
			return false;
	return true;
}

bool idset_equal(const struct idset *a, const struct idset *b)
{
	return memcmp(a->bits, b->bits, sizeof(a->bits)) == 0;
}

long idset_count(const struct idset *set)
{
	long count = 0;

	for (size_t i = 0; i < COUNT_OF(set->bits); i++)
		count += __builtin_popcountll(set->bits[i]);
	return count;
}

static long scan_id(const char **cursor)
{
	if (!isdigit((unsigned char)**cursor))
		return -1;
	return number_scan(cursor, IDSET_SIZE);
}

bool idset_parse(const char *list, struct idset *set, struct error *error)
{
	*set = (struct idset){ 0 };
	for (const char *cursor = list;; cursor++) {
		long first = scan_id(&cursor);
		long last = first;

		if (*cursor == '-') {
			cursor++;
			last = scan_id(&cursor);
		}
		if (first < 0 || last < first || last >= IDSET_SIZE || (*cursor && *cursor != ','))
			return error_set(
				error, "'%.80s' is not a list of numbers below %d, such as 0-35,72",
				list, IDSET_SIZE);
		for (long id = first; id <= last; id++)
			idset_add(set, (unsigned)id);
		if (!*cursor)
			return true;
	}
}

const char *idset_format(struct arena *arena, const struct idset *set)
{
	struct text text = { .arena = arena };

	for (unsigned id = 0; id < IDSET_SIZE; id++) {
		if (!idset_has(set, id))
			continue;
		unsigned first = id;
		while (idset_has(set, id + 1))
			id++;
		text_separate(&text, ",");
		text_add(&text, "%u", first);
		if (id > first)
			text_add(&text, "-%u", id);
	}
	return text_string(&text);
}

bool idset_add_masks(struct idset *set, const char *masks)
{
	for (const char *mask = masks;; mask++) {
		if (mask[0] == '0' && tolower((unsigned char)mask[1]) == 'x')
			mask += 2;
		size_t digits = strspn(mask, "0123456789abcdefABCDEF");
		if (!digits || digits > IDSET_SIZE || (mask[digits] && mask[digits] != ','))
			return false;
		for (unsigned place = 0; place < digits; place++) {
			int digit = tolower((unsigned char)mask[digits - 1 - place]);
			int value = isdigit(digit) ? digit - '0' : digit - 'a' + 10;

			for (unsigned bit = 0; bit < 4; bit++)
				if (value >> bit & 1)
					idset_add(set, 4 * place + bit);
		}
		mask += digits;
		if (!*mask)
			return true;
	}
}
