/* Users' Unix groups, kept for a minute, since a look-up may wait for a directory server. */
#ifndef SMOE_GROUP_CACHE_H
#define SMOE_GROUP_CACHE_H

#include <time.h>

#include "core/base/words.h"

#define GROUP_CACHE_SLOTS 256

/* A zeroed one is empty. */
struct group_cache {
	struct cached_groups {
		struct arena arena;
		const char *user;
		struct words groups;
		time_t read_at;
	} slots[GROUP_CACHE_SLOTS];
};

/* They last until the cache is next used. `user` may be NULL. */
struct words group_cache_get(struct group_cache *cache, struct arena *scratch, const char *user);

void group_cache_release(struct group_cache *cache);

#endif
