/* Writing a file so that a reader, or a crash, meets either all of it or none. */
#ifndef SMOE_SAVE_H
#define SMOE_SAVE_H

#include "core/base/error.h"

/* Makes the file's own directory if need be. Fails if the file exists. */
bool save_new(struct arena *arena, const char *path, const char *bytes, size_t length,
	      struct error *error);

/*
 * Creates or replaces the file, keeping its mode and following symbolic links. What cannot be
 * replaced is written in place: a device, a pipe, or a file in a directory that is not writable.
 */
bool save_over(struct arena *arena, const char *path, const char *bytes, size_t length,
	       struct error *error);

#endif
