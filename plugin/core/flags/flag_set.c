#include "core/flags/flag_set.h"

void flag_set_put(struct flag_set *set, enum flag_id id, bool present)
{
	if (id != FLAG_COUNT && flag_set_has(set, id) != present)
		set->bits[id / 8] ^= (unsigned char)(1U << id % 8);
}

struct words flag_set_names(struct arena *arena, const struct flag_set *set)
{
	struct words names = { 0 };

	for (enum flag_id id = 0; id < FLAG_COUNT; id++)
		if (flag_set_has(set, id))
			words_add(arena, &names, flag_table[id].name);
	return names;
}
