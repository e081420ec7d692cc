#include "job_submit/group_cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"
#include "core/base/unix_user.h"

#define KEEP_SECONDS 60

struct words group_cache_get(struct group_cache *cache, struct arena *scratch, const char *user)
{
	if (!user)
		return (struct words){ 0 };
	struct cached_groups *slot =
		&cache->slots[text_hash(user, strlen(user)) % GROUP_CACHE_SLOTS];
	time_t now = time(NULL);

	if (text_equal(slot->user, user) && labs(now - slot->read_at) < KEEP_SECONDS)
		return slot->groups;
	struct words groups = unix_user_groups(scratch, user);
	arena_release(&slot->arena);
	*slot = (struct cached_groups){ .read_at = now };
	slot->groups = words_duplicate(&slot->arena, &groups);
	slot->user = arena_strdup(&slot->arena, user);
	return slot->groups;
}

void group_cache_release(struct group_cache *cache)
{
	for (size_t i = 0; i < GROUP_CACHE_SLOTS; i++) {
		arena_release(&cache->slots[i].arena);
		cache->slots[i].user = NULL;
	}
}
