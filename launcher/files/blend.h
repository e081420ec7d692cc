/* The data sets that a run's flags and their files name, read as Megatron reads them. */
#ifndef SMOE_FILES_BLEND_H
#define SMOE_FILES_BLEND_H

#include "launcher/files/reading.h"

enum split_part {
	SPLIT_TRAIN,
	SPLIT_VALID,
	SPLIT_TEST,
	SPLIT_PARTS
};

struct blend {
	const char *name; /* of its flag */
	struct words prefixes;
	double *weights; /* NULL if it has none; else they add up to 1 */
};

struct blends {
	bool is_split; /* there is only the first, and the split divides each of its data sets */
	struct blend parts[SPLIT_PARTS];
};

/* False if there is none, or one cannot be read. A fault has then been raised. */
bool blends_read(struct reading *reading, struct blends *blends);

/* Where each part of a split starts and ends, from 0 to 1. False if Megatron refuses it. */
bool split_parse(const char *text, double bounds[SPLIT_PARTS + 1]);

#define DEFAULT_SPLIT "969,30,1"

#endif
