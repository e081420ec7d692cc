/* A set of the flags that Megatron-LM has. A zeroed one is empty. */
#ifndef SMOE_FLAG_SET_H
#define SMOE_FLAG_SET_H

#include "core/base/words.h"
#include "core/flags/flag.h"

struct flag_set {
	unsigned char bits[FLAG_COUNT / 8 + 1];
};

static inline bool flag_set_has(const struct flag_set *set, enum flag_id id)
{
	return set->bits[id / 8] >> id % 8 & 1;
}

/* FLAG_COUNT is passed over. */
void flag_set_put(struct flag_set *set, enum flag_id id, bool present);

struct words flag_set_names(struct arena *arena, const struct flag_set *set);

#endif
