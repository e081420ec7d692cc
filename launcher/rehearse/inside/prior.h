/* Tells the launcher what the script does to files, or may, so that it does not judge those. */
#ifndef SMOE_REHEARSE_PRIOR_H
#define SMOE_REHEARSE_PRIOR_H

#include "core/base/words.h"

/* In the supervisor. `kind` is the event, and `path` is absolute. */
void prior_note_path(const char *kind, const char *path);

/* In the stand-in for a program that is not run. */
void prior_note_program(struct arena *arena, const struct words *command);

#endif
