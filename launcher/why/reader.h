/* What the files that read a log's lines share. run_log.c hands each line to them. */
#ifndef SMOE_WHY_READER_H
#define SMOE_WHY_READER_H

#include "core/base/limits.h"
#include "launcher/why/run_log.h"

struct node_name {
	const char *name;
	bool is_slurms;
};

/* The lines that list a trainer's settings. */
enum listing {
	LISTING_NONE,
	LISTING_MEGATRON,
	LISTING_BRIDGE
};

/* One entry of torchrun's list of failures. */
struct torchrun_failure {
	bool is_root_cause;
	long rank;
	long gpu;
	const char *host;
};

struct reader {
	struct run_log *log;
	const struct matcher *matcher;

	/* Of this line. */
	const struct log_line *line;
	struct speaker speaker;
	bool is_about_tasks; /* it is srun's, and about these: */
	long tasks[LIMIT_GPUS_PER_NODE];
	size_t task_count;
	bool is_explained; /* it counts for no signature */

	/* Of this file. */
	unsigned openings; /* a bit for each kind that has been seen in this attempt */
	bool has_progress;
	bool is_ending; /* Slurm has begun to end the step */
	bool ignores_exception;
	bool in_traceback;
	char frame[FRAME_BYTES];
	long frame_rank;
	long frame_task;
	struct torchrun_failure failure;
	bool is_listing;
	bool is_aborting;
	bool awaits_unlabelled_frame;

	/* Of the job. */
	enum listing listing;
	struct text listed;
	struct record_lines record;
	long step_task; /* the label on the lines of progress, which the last rank prints */
	long microbatches;
	bool has_launcher;
	char release[NODE_BYTES];
	struct node_name *nodes; /* a hash table */
	size_t node_slots;
	size_t node_count;
	bool has_slurms_nodes;
};

/* A fact is any line that is read for more than its signature. */
typedef void fact_taker(struct reader *reader, const struct match *match);

/* The one copy of a node's name. NULL for an empty name, or if there are too many. */
const char *reader_node(struct reader *reader, const char *name, bool is_slurms);

/* failure_lines.c */
fact_taker take_frame, take_ignored_exception, take_tasks, take_torchrun, take_failure_list,
	take_failed_host, take_failed_rank, take_exit_code;
void take_signature(struct reader *reader, const struct signature *row, const struct match *match);

/* hang_lines.c */
fact_taker take_timeout, take_group, take_absent_peer, take_absent_rank, take_abort, take_stack;
void take_stack_frame(struct reader *reader, const char *frame);

/* listing.c */
void listing_start(struct reader *reader, enum listing listing);
void listing_add(struct reader *reader, const char *line);
struct variables listing_settings(const struct reader *reader);

#endif
