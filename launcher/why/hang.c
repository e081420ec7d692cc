/*
 * A rank that reports a timeout is waiting, so it is not the one to blame. Each way below finds the
 * rank that the others wait for, and gives up unless there is exactly one.
 */
#include <stdlib.h>

#include "core/base/number.h"
#include "launcher/why/blame.h"

#define MANY (-2)

static void suspect(long *found, long rank)
{
	if (*found == UNKNOWN)
		*found = rank;
	else if (*found != rank)
		*found = MANY;
}

static bool is_waiting(const struct run_log *log, long rank)
{
	return clues_seen(log->clues, rank)->waits;
}

static long by_name(const struct run_log *log)
{
	const struct named_rank *absent = &log->absent;
	bool is_placed =
		absent->counts_from_rank || (absent->counts_from_task && log->tasks_are_ranks);

	if (!absent->is_named || absent->disputed || !is_placed || is_waiting(log, absent->rank))
		return UNKNOWN;
	return number_max(absent->rank, UNKNOWN);
}

static long by_silence(const struct run_log *log)
{
	long found = UNKNOWN;

	if (log->world < 2 || log->world < log->clues->rank_count)
		return UNKNOWN;
	for (long rank = 0; rank < log->world && found != MANY; rank++)
		if (!is_waiting(log, rank))
			suspect(&found, rank);
	return found;
}

static long by_stack(const struct run_log *log)
{
	long found = UNKNOWN;

	for (long rank = 0; log->waiting_stacks && rank < log->clues->rank_count; rank++)
		if (log->clues->ranks[rank].stack == STACK_ELSEWHERE)
			suspect(&found, rank);
	return found;
}

struct member {
	long rank;
	struct collective collective;
};

/* The members of one process group that timed out in it, in its order. */
struct group {
	const struct member *members;
	size_t count;
};

/* A group's ranks are evenly spaced, so a gap among its members shows which rank is missing. */
static void find_gap(const struct run_log *log, struct group group, long *found)
{
	const struct member *first = group.members;
	const struct member *last = first + group.count - 1;
	long stride = exact_quotient(last->rank - first->rank,
				     last->collective.group_rank - first->collective.group_rank);
	long base = first->rank - stride * first->collective.group_rank;

	if (stride <= 0 || base < 0)
		return;
	for (const struct member *member = first; member <= last; member++)
		if (member->rank != base + stride * member->collective.group_rank)
			return;
	for (long rank = base; rank < last->rank && *found != MANY; rank += stride)
		if (!is_waiting(log, rank))
			suspect(found, rank);
}

static bool agree(const struct member *a, const struct member *b)
{
	return a->collective.shape == b->collective.shape;
}

/* All are at the same collective, and one alone calls it otherwise. */
static void find_mismatch(const struct run_log *log, struct group group, long *found)
{
	const struct member *members = group.members;
	long odd = UNKNOWN;

	(void)log;
	if (group.count < 3)
		return;
	const struct member *usual = agree(&members[0], &members[1]) ? &members[0] : &members[2];

	for (size_t i = 0; i < group.count; i++) {
		if (members[i].collective.sequence != usual->collective.sequence)
			return;
		if (!agree(&members[i], usual))
			suspect(&odd, members[i].rank);
	}
	if (odd != UNKNOWN)
		suspect(found, odd);
}

static int by_group(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;

	if (a->collective.group != b->collective.group)
		return a->collective.group - b->collective.group;
	return (int)(a->rank - b->rank);
}

static long search_groups(const struct run_log *log,
			  void (*search)(const struct run_log *, struct group, long *))
{
	const struct clues *clues = log->clues;
	struct arena scratch = { 0 };
	struct member *members = arena_alloc(&scratch, (size_t)clues->rank_count, sizeof(*members));
	size_t count = 0;
	long found = UNKNOWN;

	for (long rank = 0; rank < clues->rank_count; rank++)
		if (clues->ranks[rank].collective.group)
			members[count++] = (struct member){ rank, clues->ranks[rank].collective };
	qsort(members, count, sizeof(*members), by_group);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count &&
		       members[end].collective.group == members[start].collective.group)
			end++;
		search(log, (struct group){ members + start, end - start }, &found);
	}
	arena_release(&scratch);
	return found;
}

static long by_gap(const struct run_log *log)
{
	return search_groups(log, find_gap);
}

static long by_mismatch(const struct run_log *log)
{
	return search_groups(log, find_mismatch);
}

struct blame blame_the_absent(const struct run_log *log)
{
	static const struct {
		long (*find)(const struct run_log *log);
		const char *reason;
	} ways[] = {
		{ by_name, "the rank that the waiting ones name" },
		{ by_mismatch, "the only rank whose collective differs from its group's" },
		{ by_silence, "the only rank that did not wait for another" },
		{ by_gap, "the only rank that is missing from a group that timed out" },
		{ by_stack, "the only rank whose stack does not end in a collective" },
	};

	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		long rank = ways[i].find(log);

		if (rank >= 0)
			return blame_rank(log, rank, ways[i].reason);
	}
	return NO_BLAME;
}
