#include "launcher/why/blame.h"

static const char *slurms(const struct run_log *log, const char *node)
{
	return run_log_may_be_slurms_node(log, node) ? node : NULL;
}

/* A launcher may number its nodes otherwise than Slurm does, so its own word comes first. */
static const char *node_of_rank(const struct run_log *log, long rank)
{
	const struct log_record *record = &log->record;
	const struct clues *clues = log->clues;
	const struct trace *trace = clues_seen(clues, rank);
	const char *recorded = NULL;

	if (record->nodes.count && rank / record->ranks_each < (long)record->nodes.count)
		recorded = record->nodes.items[rank / record->ranks_each];
	if (recorded && log->tasks_are_ranks)
		return recorded;
	if (slurms(log, trace->node))
		return trace->node;
	if (trace->task && clues->tasks[trace->task - 1].node)
		return clues->tasks[trace->task - 1].node;
	if (recorded || log->tasks_are_ranks)
		return text_or_else(recorded, trace->node);
	if (trace->node && !text_equal(trace->node, "localhost"))
		return trace->node;
	return NULL;
}

struct blame blame_rank(const struct run_log *log, long rank, const char *reason)
{
	struct blame blame = { rank, reason, 1, node_of_rank(log, rank), UNKNOWN };

	if (clues_seen(log->clues, rank)->gpu)
		blame.gpu = clues_seen(log->clues, rank)->gpu - 1;
	else if (log->record.ranks_each > 1)
		blame.gpu = rank % log->record.ranks_each;
	return blame;
}

/* The ranks, or the launchers, that failed alike. */
struct alike {
	long count;
	long rank; /* the first; UNKNOWN for a launcher */
	const char *node;
	bool on_many_nodes;
};

static bool is_alike(const struct trace *trace, const struct clue *clue, bool in_any_role)
{
	if (!trace->row || trace->row->cause != clue->row->cause)
		return false;
	if (clue->row->cause == CAUSE_EXCEPTION && clue->wording)
		return trace->wording == clue->wording;
	return in_any_role || trace->role == clue->role;
}

static void add_alike(struct alike *alike, long rank, const char *node)
{
	if (!alike->count++)
		*alike = (struct alike){ 1, rank, node, false };
	else if (!text_equal(node, alike->node))
		alike->on_many_nodes = true;
}

static struct alike find_alike(const struct run_log *log, const struct clue *clue, bool in_any_role)
{
	const struct clues *clues = log->clues;
	struct alike alike = { .rank = UNKNOWN };

	for (long i = 0; i < clues->rank_count; i++)
		if (is_alike(&clues->ranks[i], clue, in_any_role))
			add_alike(&alike, i, alike.on_many_nodes ? NULL : node_of_rank(log, i));
	if (alike.count)
		return alike;
	for (long i = 0; i < clues->task_count; i++)
		if (is_alike(&clues->tasks[i], clue, in_any_role))
			add_alike(&alike, UNKNOWN, clues->tasks[i].node);
	return alike;
}

struct blame blame_by_clue(const struct run_log *log, const struct clue *clue)
{
	struct alike alike = find_alike(log, clue, false);
	struct blame blame = NO_BLAME;

	if (!alike.count || (alike.rank == UNKNOWN && alike.count == 1))
		alike = find_alike(log, clue, true);
	if (!alike.count && clue->rank != UNKNOWN)
		alike = (struct alike){ 1, clue->rank, node_of_rank(log, clue->rank), false };
	if (alike.count == 1 && alike.rank != UNKNOWN && !clue->row->no_rank) {
		blame = blame_rank(log, alike.rank, NULL);
		if (blame.gpu == UNKNOWN)
			blame.gpu = clue->gpu;
	}
	if (alike.count > 1 && alike.rank != UNKNOWN)
		blame.ranks = alike.count;
	if (alike.on_many_nodes || clue->on_many_nodes)
		return blame;
	if (clue->row->no_rank && slurms(log, clue->node))
		blame.node = clue->node;
	blame.node = text_or_else(blame.node, text_or_else(alike.node, clue->node));
	return blame;
}

struct blame blame_by_exit(const struct run_log *log)
{
	const struct clues *clues = log->clues;
	struct alike alike = { .rank = UNKNOWN };

	for (long i = 0; i < clues->rank_count; i++)
		if (clues->ranks[i].exited && !clues->ranks[i].waits)
			add_alike(&alike, i, NULL);
	if (alike.count != 1)
		return NO_BLAME;
	return blame_rank(log, alike.rank, "the only rank that exited by itself");
}
