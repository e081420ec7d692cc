/* Sets of CPU or NUMA node numbers, as the kernel numbers them. A zeroed set is empty. */
#ifndef SMOE_IDSET_H
#define SMOE_IDSET_H

#include <stdint.h>

#include "core/base/error.h"

#define IDSET_SIZE 8192 /* the most CPUs that Linux supports */

struct idset {
	uint64_t bits[IDSET_SIZE / 64];
};

/* Numbers from IDSET_SIZE up are left out. */
static inline void idset_add(struct idset *set, unsigned id)
{
	if (id < IDSET_SIZE)
		set->bits[id / 64] |= UINT64_C(1) << id % 64;
}

static inline bool idset_has(const struct idset *set, unsigned id)
{
	return id < IDSET_SIZE && (set->bits[id / 64] >> id % 64 & 1);
}

void idset_intersect(struct idset *set, const struct idset *other);
bool idset_overlaps(const struct idset *a, const struct idset *b);
bool idset_includes(const struct idset *set, const struct idset *part);
bool idset_equal(const struct idset *a, const struct idset *b);
long idset_count(const struct idset *set);

/* The kernel's list form: "0-35,72". */
bool idset_parse(const char *list, struct idset *set, struct error *error);
const char *idset_format(struct arena *arena, const struct idset *set);

/* Adds the bits of comma-separated hexadecimal masks, "0x3,0xC". False if malformed. */
bool idset_add_masks(struct idset *set, const char *masks);

#endif
