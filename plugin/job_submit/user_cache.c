#include "job_submit/user_cache.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/base/text.h"
#include "core/base/unix_user.h"

#define RENEW_SECONDS 60
#define KEEP_SECONDS 3600 /* while the renewal has not answered */
#define MAX_WAIT_SECONDS 0.5
#define MAX_WAIT_SHARE 0.1 /* of all time, however many users submit */
#define POLL_NANOSECONDS 100000
#define MAX_THREADS 32

/* The thread and the cache share it, and the last of them to let go frees it. */
struct lookup {
	atomic_int owners;
	atomic_bool done; /* until then, only the thread touches the results */
	double started;
	uid_t uid;
	bool wants_groups;

	int failure; /* an errno */
	char *user;
	char *groups;

	char policy_groups[]; /* with newlines between them */
};

/* Not in the cache, since threads outlive it when Slurm loads its script again. */
static atomic_int threads;

static double now(void)
{
	struct timespec time = { 0 };

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void let_go(struct lookup **held)
{
	struct lookup *lookup = *held;

	*held = NULL;
	if (!lookup || --lookup->owners)
		return;
	free(lookup->user);
	free(lookup->groups);
	free(lookup);
}

/* Uses no arena, since running out of memory there raises a Lua error. */
static void *run_lookup(void *shared)
{
	struct lookup *lookup = shared;
	char *rest = lookup->policy_groups;
	int failure = unix_user_find_name(lookup->uid, &lookup->user);

	if (!failure && lookup->wants_groups)
		failure = unix_user_find_groups(lookup->user, &lookup->groups);
	/* getgrouplist() passes over a source that is down. Asking for a group by name does not. */
	while (!failure && rest && *rest)
		failure = unix_user_probe_group(strsep(&rest, "\n"));
	lookup->failure = failure;
	lookup->done = true;
	let_go(&lookup);
	threads--;
	return NULL;
}

/*
 * The groups that policies name. If one were missing from a user's list, its policy would not
 * apply. Patterns are left out, since the name service cannot look them up.
 */
static const char *policy_groups(struct arena *arena, const struct site *site)
{
	struct words names = { 0 };

	for (size_t i = 0; i < site->policy_count; i++) {
		const struct words *patterns = &site->policies[i].when.group.patterns;

		for (size_t j = 0; j < patterns->count; j++)
			if (!strpbrk(patterns->items[j], "*?[\\"))
				words_add(arena, &names, patterns->items[j]);
	}
	words_sort_unique(&names);
	return words_join(arena, &names, "\n");
}

/* NULL if no thread can be had. */
static struct lookup *start_lookup(struct arena *arena, const struct site *site, uid_t uid)
{
	const char *groups = policy_groups(arena, site);
	size_t size = strlen(groups) + 1;
	pthread_t thread;

	if (threads >= MAX_THREADS)
		return NULL;
	struct lookup *lookup = malloc(sizeof(*lookup) + size);
	if (!lookup)
		return NULL;
	*lookup = (struct lookup){
		.owners = 2, .started = now(), .uid = uid, .wants_groups = site->names_groups
	};
	memcpy(lookup->policy_groups, groups, size);
	if (pthread_create(&thread, NULL, run_lookup, lookup) != 0) {
		free(lookup);
		return NULL;
	}
	threads++;
	pthread_detach(thread);
	return lookup;
}

/* Waiting uses up an allowance of MAX_WAIT_SECONDS, which grows back at MAX_WAIT_SHARE. */
static void wait_for(struct user_cache *cache, const struct lookup *lookup)
{
	double start = now();

	if (cache->repaid_at < start)
		cache->repaid_at = start;
	double deadline = start + MAX_WAIT_SECONDS - (cache->repaid_at - start) * MAX_WAIT_SHARE;
	while (!lookup->done && now() < deadline)
		nanosleep(&(struct timespec){ .tv_nsec = POLL_NANOSECONDS }, NULL);
	cache->repaid_at += (now() - start) / MAX_WAIT_SHARE;
}

static bool is_younger(const struct lookup *lookup, double seconds)
{
	return lookup && now() - lookup->started < seconds;
}

/* Takes the result of a look-up that has ended, and returns its errno. */
static int collect(struct cached_user *slot)
{
	if (!slot->pending || !slot->pending->done)
		return 0;
	int failure = slot->pending->failure;

	let_go(&slot->answer);
	if (failure)
		let_go(&slot->pending);
	slot->answer = slot->pending;
	slot->pending = NULL;
	return failure;
}

/* 0 if the slot then has an answer, else an errno. Only the job that starts a look-up waits. */
static int renew(struct user_cache *cache, struct arena *arena, const struct site *site,
		 struct cached_user *slot)
{
	collect(slot);
	if (!is_younger(slot->answer, RENEW_SECONDS) && !is_younger(slot->pending, RENEW_SECONDS)) {
		let_go(&slot->pending);
		slot->pending = start_lookup(arena, site, slot->uid);
		if (slot->pending)
			wait_for(cache, slot->pending);
	}
	int failure = collect(slot);
	if (failure)
		return failure;
	if (!is_younger(slot->answer, KEEP_SECONDS))
		return ETIMEDOUT;
	return 0;
}

static void clear(struct cached_user *slot)
{
	let_go(&slot->answer);
	let_go(&slot->pending);
}

static const char *cause_of(int failure)
{
	if (failure == ETIMEDOUT)
		return "the name service has not answered yet, so try again";
	if (failure == ESRCH)
		return "the controller knows no such user";
	return strerror(failure);
}

bool user_cache_identify(struct user_cache *cache, struct arena *arena, const struct site *site,
			 uid_t uid, struct identity *identity, struct error *error)
{
	struct cached_user *slot = &cache->slots[uid % USER_CACHE_SLOTS];

	if (slot->uid != uid)
		clear(slot);
	slot->uid = uid;
	int failure = renew(cache, arena, site, slot);
	if (!failure) {
		identity->user = arena_strdup(arena, slot->answer->user);
		identity->groups = words_split(arena, slot->answer->groups, "\n");
		return true;
	}
	/* Here the name is only for the log. */
	if (!site->names_users && !site->names_groups) {
		identity->user = text_format(arena, "%u", uid);
		return true;
	}
	return error_set(error, "cannot look up the name and Unix groups of uid %u: %s", uid,
			 cause_of(failure));
}

void user_cache_release(struct user_cache *cache)
{
	for (size_t i = 0; i < USER_CACHE_SLOTS; i++)
		clear(&cache->slots[i]);
}
