/* All that `smoe why` and `smoe compare` keep of one job's logs, which may be of any size. */
#ifndef SMOE_WHY_RUN_LOG_H
#define SMOE_WHY_RUN_LOG_H

#include "core/base/text.h"
#include "launcher/why/clues.h"
#include "launcher/why/progress.h"
#include "launcher/why/record.h"

/* A rank that the waiting ones name. */
struct named_rank {
	bool is_named;
	bool disputed;
	long rank;
	bool counts_from_rank; /* that of the one that named it; otherwise see the next */
	bool counts_from_task; /* which is right only if tasks are ranks */
};

/* If a log holds several attempts, this is of the last. */
struct run_log {
	struct arena *arena;
	struct words files;
	struct progress progress;
	struct clues *clues;

	/* These are whole only after run_log_end(). */
	struct log_record record;
	struct variables settings; /* as import/settings.h takes them */
	bool has_all_settings;	   /* Megatron-Bridge lists only some */
	long world;		   /* 0 if unknown */
	bool tasks_are_ranks;
	const char *release; /* of Megatron Core; may be NULL */
	struct named_rank absent;
	long stacks;		  /* that faulthandler printed on SIGABRT */
	long waiting_stacks;	  /* those in a collective */
	struct clue nan_progress; /* the line of progress.nan_since */

	struct reader *reader;
};

#define MAX_RANKS (1L << 18)

/* It tells so many ranks apart, and half as many nodes. */
struct run_log *run_log_new(struct arena *arena, long max_ranks);

/* False, with errno, if reading fails. */
bool run_log_read(struct run_log *log, int descriptor, const char *name);

/* What smoe's own lines have said so far. */
struct log_record run_log_record(const struct run_log *log);

void run_log_end(struct run_log *log);

/* Whether srun has named this node, or else has named none. */
bool run_log_may_be_slurms_node(const struct run_log *log, const char *node);

#endif
