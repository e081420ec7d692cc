/* Reads what the ranks of a hung job say about the collectives that they wait in. */
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "launcher/why/reader.h"

static struct trace *speakers_trace(struct reader *reader)
{
	return clues_trace(reader->log->clues, reader->speaker.rank, reader->speaker.task);
}

/* Every member passes the same sizes, except to these. */
static uint32_t shape_of(const char *operation)
{
	static const char *const uneven[] = { "=ALLTOALL", "=SEND",    "=RECV", "=COALESCED",
					      "=GATHER",   "=SCATTER", NULL };
	const char *end = strstr(operation, ", Timeout");

	if (!end || text_has_any(operation, uneven))
		return 1;
	return (uint32_t)text_hash(operation, (size_t)(end - operation)) | 2;
}

void take_timeout(struct reader *reader, const struct match *match)
{
	struct trace *trace = speakers_trace(reader);

	if (!trace || trace->collective.shape)
		return;
	trace->collective.group_rank = (int32_t)number_min(match->numbers[0], LIMIT_GPUS);
	trace->collective.sequence = (uint32_t)match->numbers[1];
	trace->collective.shape = shape_of(match->rest);
}

/* It follows the line of the timeout. A rank may wait in several groups, and its first counts. */
void take_group(struct reader *reader, const struct match *match)
{
	struct trace *trace = speakers_trace(reader);

	if (trace && !trace->collective.group && trace->collective.group_rank == match->numbers[1])
		trace->collective.group = (int32_t)number_min(match->numbers[0], LIMIT_GPUS) + 1;
}

/* The one that lies `offset` after a rank or else a task, either of which may be UNKNOWN. */
static void name_absent(struct reader *reader, long rank, long task, long offset)
{
	struct named_rank *absent = &reader->log->absent;
	long named = (rank != UNKNOWN ? rank : task) + offset;

	if (!absent->is_named)
		*absent = (struct named_rank){ .is_named = true,
					       .rank = named,
					       .counts_from_rank = rank != UNKNOWN,
					       .counts_from_task = task != UNKNOWN };
	else if (named != absent->rank)
		absent->disputed = true;
}

/* DeepEP has a thread for each rank of the node, and the absent one's count is not yet 0. */
void take_absent_peer(struct reader *reader, const struct match *match)
{
	if (match->numbers[2] > 0)
		name_absent(reader, reader->speaker.rank, reader->speaker.task,
			    match->numbers[1] - match->numbers[0]);
}

/* PyTorch counts within the group, so this is only believed of a rank that is not waiting. */
void take_absent_rank(struct reader *reader, const struct match *match)
{
	name_absent(reader, 0, UNKNOWN, match->rank);
}

void take_abort(struct reader *reader, const struct match *match)
{
	(void)match;
	reader->is_aborting = true;
}

/* The innermost frame comes next. */
void take_stack(struct reader *reader, const struct match *match)
{
	struct trace *trace = speakers_trace(reader);

	(void)match;
	if (!reader->is_aborting)
		return;
	reader->log->stacks++;
	if (trace)
		trace->stack = STACK_BEGUN;
	else
		reader->awaits_unlabelled_frame = true;
}

void take_stack_frame(struct reader *reader, const char *frame)
{
	static const char *const waiting[] = { "torch/distributed/", " in synchronize",
					       "p2p_communication.py", NULL };
	struct trace *trace = speakers_trace(reader);
	bool is_waiting = text_has_any(frame, waiting);

	if (trace ? trace->stack != STACK_BEGUN : !reader->awaits_unlabelled_frame)
		return;
	reader->log->waiting_stacks += is_waiting;
	reader->awaits_unlabelled_frame = false;
	if (trace)
		trace->stack = is_waiting ? STACK_WAITING : STACK_ELSEWHERE;
}
