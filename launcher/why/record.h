/* What smoe itself wrote into a job's log (core/step/job_record.h). Any text may be NULL. */
#ifndef SMOE_WHY_RECORD_H
#define SMOE_WHY_RECORD_H

#include "core/base/variables.h"
#include "launcher/why/lines.h"

enum record_line {
	LINE_RECIPE,
	LINE_STEP,
	LINE_SET,
	LINE_ADDS,
	LINE_OWN,
	LINE_COUNT
};

/* The last of each kind, after its opening words. */
struct record_lines {
	char text[LINE_COUNT][MAX_LINE_BYTES + 1];
};

struct log_record {
	const char *recipe; /* its name, unless it is a script's or a file of the user's */
	const char *label;
	const char *overrides;
	long ranks; /* 0 if unknown */
	const char *node_list;
	struct words nodes;
	long ranks_each;
	bool has_launcher;
	const char *gpu;
	const char *release;
	const char *image;
	struct words outputs; /* of srun's own, as patterns */
	const char *step;     /* "12.0" */
	struct variables variables;
};

struct log_record record_read(struct arena *arena, const struct record_lines *lines);

#endif
