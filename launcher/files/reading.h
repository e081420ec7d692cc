/*
 * How the checks of files read a run's flags and raise their findings. A reading gathers the doubts
 * about all that has been read through it. It is passed by value, so a check inherits its caller's
 * doubts and keeps its own to itself.
 */
#ifndef SMOE_FILES_READING_H
#define SMOE_FILES_READING_H

#include "core/job/ties.h"
#include "core/run/run.h"
#include "launcher/files/file_context.h"

/* What all the checks of one run share. */
struct inspection {
	const struct run *run; /* NULL for the job's own files */
	const struct file_context *context;
	unsigned char absences[FLAG_COUNT];
	struct findings findings;
	struct variables unchecked; /* for each reason, the paths */
	const struct ties *ties;
};

struct reading {
	struct arena *arena;
	struct inspection *inspection;
	const struct run *run;
	const char *doubt;	/* about a flag */
	const char *file_doubt; /* why a file may be another by the time that the job runs */
	bool unknown;		/* nothing can be said */
};

/* NULL if it is absent, which is in doubt only if the job may add flags to its command. */
const struct argument *reading_flag(struct reading *reading, enum flag_id id);

/* Its values, or else its default, which an entry script may change. NULL if it has neither. */
const char *reading_text(struct reading *reading, enum flag_id id);

/* 0 if it has none. */
double reading_real(struct reading *reading, enum flag_id id);
long reading_number(struct reading *reading, enum flag_id id);

/* The value of a flag of paths.def, as it is written. NULL if it is absent or unknown. */
const char *reading_path(struct reading *reading, enum flag_id id);

/* The same for a field of Megatron-Bridge's. */
const char *reading_field(struct reading *reading, const char *key);

/* The number that one of the plan's keys has; 0 if it has none. */
long reading_key(struct reading *reading, enum key_id id);

/* How the user writes the flag. */
const char *reading_name(const struct reading *reading, enum flag_id id);

/* The same with a value, or as "no --flag" for NULL. */
const char *reading_spelled(const struct reading *reading, enum flag_id id, const char *value);

/* The samples and the steps of the whole run; 0 if that is not known. */
long reading_samples(struct reading *reading);
long reading_steps(struct reading *reading);

/* For what fails or corrupts. Any doubt makes it a warning. */
void reading_refuse(const struct reading *reading, enum rule_id rule, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* For a warning or a note. It is left unsaid if a flag is in doubt. */
void reading_warn(const struct reading *reading, enum rule_id rule, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Adds to the note on what was left alone. `reason` completes "not checked, since ...". */
void reading_leave(const struct reading *reading, const char *what, const char *reason);

/* As in 20,000. */
const char *number_grouped(struct arena *arena, long number);

#endif
