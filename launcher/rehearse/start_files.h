/* Where a start's files are, as its rehearsal has told it. */
#ifndef SMOE_REHEARSE_START_FILES_H
#define SMOE_REHEARSE_START_FILES_H

#include "launcher/files/file_context.h"
#include "launcher/rehearse/take.h"

/* The part that is the whole job's. */
struct file_context script_file_context(struct arena *arena, const struct script *script);

/* That, with what holds for one start. */
struct file_context start_file_context(struct file_context job, const struct start *start);

#endif
