/* The indices that Megatron keeps for a data set, under a key that leaves out its contents. */
#ifndef SMOE_FILES_CACHE_H
#define SMOE_FILES_CACHE_H

#include "launcher/files/spot.h"

struct cached_set {
	const struct spot *spot; /* of its prefix */
	long train_documents;
	long samples; /* that the job draws from it; 0 if that is not known */
};

void cache_judge(struct reading reading, const struct cached_set *set);

#endif
