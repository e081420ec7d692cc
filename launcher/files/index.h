/* What the header and the last entry of a data set's index say. No other entry is read. */
#ifndef SMOE_FILES_INDEX_H
#define SMOE_FILES_INDEX_H

#include <stdbool.h>

#include "core/base/arena.h"

struct index {
	const char *unopened; /* ".idx" or ".bin", if that cannot be opened */
	const char *damage;   /* why the trainer cannot read it; else NULL */
	bool has_other_bin;   /* which is longer than the index says */
	long documents;	      /* Megatron's sequences, which the split counts; 0 if not known */
	long id_bytes;
	long train_tokens;
};

/* `train_share` of the documents, from the first on, are for training. */
struct index index_read(struct arena *arena, const char *prefix, double train_share);

/* Where a share of the documents ends, rounded as Python does. */
long index_boundary(const struct index *index, double share);

/* The largest id among the first few thousand; 0 if they cannot be read. */
long index_sample_ids(struct arena *arena, const char *prefix, const struct index *index);

#endif
