/* The table of arguments that Megatron-LM prints as it starts. */
#ifndef SMOE_LOG_H
#define SMOE_LOG_H

#include "core/base/error.h"
#include "core/base/variables.h"

/*
 * The first table near the top of a file of any size, as settings.h takes them. There are none if
 * the file cannot be read or has no such table. False for one that is cut short.
 */
bool log_read_settings(struct arena *arena, const char *path, struct variables *settings,
		       struct error *error);

/* The same for text, which it changes. It adds to `settings`. */
bool log_parse_settings(struct arena *arena, char *bytes, size_t length,
			struct variables *settings);

#endif
