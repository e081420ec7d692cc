/*
 * Users' names and Unix groups. slurmctld calls us under its locks, and a directory server may take
 * minutes to answer. So each look-up runs in a thread of its own, and the caller waits only
 * briefly.
 */
#ifndef SMOE_USER_CACHE_H
#define SMOE_USER_CACHE_H

#include <sys/types.h>

#include "core/rules/policy.h"

#define USER_CACHE_SLOTS 4096

/* A zeroed one is empty. It holds what one site needs, so release it when the site changes. */
struct user_cache {
	struct cached_user {
		uid_t uid;
		struct lookup *answer;	/* the last that succeeded; may be NULL */
		struct lookup *pending; /* may be NULL */
	} slots[USER_CACHE_SLOTS];
	double repaid_at; /* when the time spent waiting will have been earned back */
};

/* Fills in the user and the groups. False if it cannot, and a policy goes by either. */
bool user_cache_identify(struct user_cache *cache, struct arena *arena, const struct site *site,
			 uid_t uid, struct identity *identity, struct error *error);

/* Does not wait: a look-up that is still running frees itself. */
void user_cache_release(struct user_cache *cache);

#endif
