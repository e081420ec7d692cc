/*
 * The lines that may tell of a failure, and what each rank has shown of itself.
 *
 * A *beat* is a line that proves every rank alive, such as a step. A clue is forgiven at the second
 * beat after it, since the first may only have been slow to arrive.
 */
#ifndef SMOE_WHY_CLUES_H
#define SMOE_WHY_CLUES_H

#include <stdint.h>

#include "launcher/why/signature.h"
#include "launcher/why/speaker.h"

#define CLUE_BYTES 1024
#define FRAME_BYTES 160
#define KEPT_BEATS 8 /* for a clue that is fatal */

struct clue {
	const struct signature *row; /* NULL if there is no clue */
	enum role role;
	size_t file;
	long line;
	long order; /* in the file */
	long beat;
	long time;
	char text[CLUE_BYTES];
	char frame[FRAME_BYTES]; /* where an exception was raised; may be empty */
	uint32_t wording;	 /* of a generic exception, to tell it from others; else 0 */
	bool is_fatal;		 /* PyTorch printed it as the exception that ends a rank */
	bool names_rank;	 /* in its own words */

	long task;
	long rank;
	long gpu;
	const char *node; /* may be NULL */
	bool on_many_nodes;
	bool repeats; /* another line has the same row */
};

enum stack {
	STACK_NONE,
	STACK_BEGUN,
	STACK_WAITING, /* in a collective */
	STACK_ELSEWHERE
};

/* A collective that timed out. */
struct collective {
	int32_t group; /* from 1; 0 if unknown */
	int32_t group_rank;
	uint32_t sequence;
	uint32_t shape; /* a hash of what all members must agree on; 0 if unknown */
};

/* Of one rank, or one task. A zeroed one has shown nothing. */
struct trace {
	long beat; /* of its last sign */
	const char *node;
	const struct signature *row; /* its most telling clue; may be NULL */
	enum role role;
	uint32_t wording;
	int32_t task; /* from 1 */
	int32_t gpu;  /* from 1 */
	bool waits;   /* for another rank, or has lost one */
	bool exited;
	enum stack stack;
	struct collective collective;
};

struct clues {
	struct clue first[ROLE_COUNT]; /* of the files that have ended */
	struct trace *ranks;
	struct trace *tasks;
	long capacity;	 /* of each; beyond it a line still counts, but leaves no trace */
	long rank_count; /* one more than the highest that was seen */
	long task_count;

	struct clue recent[ROLE_COUNT][KEPT_BEATS];
	long beats;
	long first_beat; /* of this file */
};

struct clues *clues_new(struct arena *arena, long capacity);

/* Never NULL. */
const struct trace *clues_seen(const struct clues *clues, long rank);

/* The trace of the rank if that is known, else of the task. NULL if neither has room. */
struct trace *clues_trace(struct clues *clues, long rank, long task);

/* `clue` needs no text, which is copied only if it is the first of its role. */
void clues_add(struct clues *clues, const struct clue *clue, const char *text, const char *frame);

/* Gives a node to the task, and to its clues that have none. */
void clues_place_task(struct clues *clues, long task, const char *node);

void clues_beat(struct clues *clues);

/* Forgives all of this file's. */
void clues_restart(struct clues *clues);

void clues_end_file(struct clues *clues);

/* Once the files have ended, if each task was a rank. */
void clues_take_tasks_for_ranks(struct clues *clues);

/* Whether `a` is there, and comes before `b` or `b` is not there. */
bool clue_precedes(const struct clue *a, const struct clue *b);

#endif
