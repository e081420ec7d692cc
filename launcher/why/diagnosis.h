/* Picks a job's first cause from among its clues, or finds that there is none. */
#ifndef SMOE_WHY_DIAGNOSIS_H
#define SMOE_WHY_DIAGNOSIS_H

#include "launcher/why/blame.h"

/* What is known besides the log's text. A zeroed one knows nothing. */
struct circumstance {
	const char *state; /* Slurm's, such as RUNNING */
	long ended;	   /* times are as log_time() gives them, in this machine's zone */
	long now;
	long written; /* when a log was last written to */
};

struct diagnosis {
	enum cause cause;
	const char *headline;
	const struct clue *clue; /* the line that shows it; may be NULL */
	struct blame blame;
	bool excludes_node;
	enum retry retry;
	const char *next;
	long seconds_since_step; /* if the log has no end; else UNKNOWN */
};

struct diagnosis diagnose(const struct run_log *log, const struct circumstance *known);

/* "45 seconds", "12 minutes" or "3 hours". */
const char *duration_text(struct arena *arena, long seconds);

#endif
