#include "launcher/why/clues.h"

#include <stdio.h>

#include "core/base/number.h"
#include "core/base/text.h"

#define FORGIVING_BEATS 2

struct clues *clues_new(struct arena *arena, long capacity)
{
	struct clues *clues = arena_alloc(arena, 1, sizeof(*clues));

	/* Only the pages that are used take memory. */
	clues->ranks = arena_alloc(arena, (size_t)capacity, sizeof(*clues->ranks));
	clues->tasks = arena_alloc(arena, (size_t)capacity, sizeof(*clues->tasks));
	clues->capacity = capacity;
	clues->beats = clues->first_beat = 1;
	return clues;
}

const struct trace *clues_seen(const struct clues *clues, long rank)
{
	static const struct trace none;

	if (rank < 0 || rank >= clues->rank_count)
		return &none;
	return &clues->ranks[rank];
}

static void forgive_trace(const struct clues *clues, struct trace *trace)
{
	if (trace->beat >= clues->first_beat && clues->beats - trace->beat >= FORGIVING_BEATS)
		*trace = (struct trace){ 0 };
}

static struct trace *touch(struct clues *clues, struct trace *traces, long *count, long number)
{
	if (number < 0 || number >= clues->capacity)
		return NULL;
	forgive_trace(clues, &traces[number]);
	traces[number].beat = clues->beats;
	*count = number_max(*count, number + 1);
	return &traces[number];
}

static struct trace *clues_task(struct clues *clues, long task)
{
	return touch(clues, clues->tasks, &clues->task_count, task);
}

struct trace *clues_trace(struct clues *clues, long rank, long task)
{
	struct trace *trace = touch(clues, clues->ranks, &clues->rank_count, rank);

	if (!trace)
		return clues_task(clues, task);
	if (task >= 0 && task < clues->capacity)
		trace->task = (int32_t)task + 1;
	return trace;
}

/* A rank that has waited or lost a peer is a bystander, whatever it says afterwards. */
static void mark_trace(struct trace *trace, const struct clue *clue)
{
	if (clue->node && !trace->node)
		trace->node = clue->node;
	if (clue->gpu >= 0 && clue->gpu < INT32_MAX && !trace->gpu)
		trace->gpu = (int32_t)clue->gpu + 1;
	if (clue->role == ROLE_EXIT)
		trace->exited = true;
	if (clue->role == ROLE_WAIT || (clue->role == ROLE_LOST && !clue->row->no_rank))
		trace->waits = true;
	if (clue->role > ROLE_REPORT || (trace->row && trace->role <= clue->role))
		return;
	if (trace->waits && clue->role != ROLE_CAUSE)
		return;
	trace->row = clue->row;
	trace->role = clue->role;
	trace->wording = clue->wording;
}

/* A later line of the same cause may name the node, or show that it is not alone. */
static void compare_nodes(struct clue *first, const struct clue *later)
{
	bool is_same_speaker = later->rank == first->rank && later->task == first->task;

	if (first->row->cause != later->row->cause || !later->node)
		return;
	if (first->node && first->node != later->node)
		first->on_many_nodes = true;
	else if (is_same_speaker || first->role == ROLE_REPORT)
		first->node = later->node;
}

void clues_add(struct clues *clues, const struct clue *clue, const char *text, const char *frame)
{
	struct clue *kept = &clues->recent[clue->role][clues->beats % KEPT_BEATS];
	struct trace *trace = clues_trace(clues, clue->rank, clue->task);

	if (trace)
		mark_trace(trace, clue);
	if (kept->row && kept->beat == clues->beats) {
		compare_nodes(kept, clue);
		kept->repeats |= kept->row == clue->row;
		return;
	}
	*kept = *clue;
	kept->beat = clues->beats;
	snprintf(kept->text, sizeof(kept->text), "%.*s", text_cut(text, CLUE_BYTES - 1), text);
	snprintf(kept->frame, sizeof(kept->frame), "%s", frame);
}

void clues_place_task(struct clues *clues, long task, const char *node)
{
	struct trace *trace = clues_task(clues, task);

	/* A later step numbers its tasks anew, and only its own clues go by that. */
	if (trace && !trace->node)
		trace->node = node;
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct clue *clue = &clues->recent[role][clues->beats % KEPT_BEATS];

		if (clue->row && clue->task == task && !clue->node)
			clue->node = node;
	}
}

void clues_beat(struct clues *clues)
{
	clues->beats++;
}

void clues_restart(struct clues *clues)
{
	clues->beats += KEPT_BEATS;
}

static const struct clue *first_unforgiven(const struct clues *clues, enum role role)
{
	const struct clue *first = NULL;

	for (size_t i = 0; i < KEPT_BEATS; i++) {
		const struct clue *clue = &clues->recent[role][i];
		long beats = clue->is_fatal ? KEPT_BEATS : FORGIVING_BEATS;

		if (clue->row && clues->beats - clue->beat < beats &&
		    (!first || clue->beat < first->beat))
			first = clue;
	}
	return first;
}

void clues_end_file(struct clues *clues)
{
	bool had_beats = clues->beats > clues->first_beat;

	for (enum role role = 0; role < ROLE_COUNT; role++) {
		const struct clue *clue = first_unforgiven(clues, role);

		if (clue && !clues->first[role].row)
			clues->first[role] = *clue;
	}
	for (long i = 0; had_beats && i < clues->rank_count; i++)
		forgive_trace(clues, &clues->ranks[i]);
	for (long i = 0; had_beats && i < clues->task_count; i++)
		forgive_trace(clues, &clues->tasks[i]);
	clues_restart(clues);
	clues->first_beat = clues->beats;
}

static void merge(struct trace *rank, struct trace *task)
{
	if (task->row && (task->role == ROLE_CAUSE || !rank->waits) &&
	    (!rank->row || task->role < rank->role)) {
		rank->row = task->row;
		rank->role = task->role;
		rank->wording = task->wording;
	}
	task->row = NULL;
	rank->beat = task->beat;
	rank->node = text_or_else(task->node, rank->node);
	rank->gpu = (int32_t)first_of(rank->gpu, task->gpu);
	rank->waits |= task->waits;
	rank->exited |= task->exited;
	if (task->stack)
		rank->stack = task->stack;
	if (!rank->collective.shape)
		rank->collective = task->collective;
}

void clues_take_tasks_for_ranks(struct clues *clues)
{
	for (long i = 0; i < clues->task_count; i++)
		if (clues->tasks[i].beat)
			merge(&clues->ranks[i], &clues->tasks[i]);
	clues->rank_count = number_max(clues->rank_count, clues->task_count);
	for (enum role role = 0; role < ROLE_COUNT; role++)
		if (clues->first[role].rank == UNKNOWN)
			clues->first[role].rank = clues->first[role].task;
}

bool clue_precedes(const struct clue *a, const struct clue *b)
{
	if (!a || !a->row)
		return false;
	if (!b || !b->row)
		return true;
	if (a->file == b->file)
		return a->order < b->order;
	return a->role < b->role;
}
