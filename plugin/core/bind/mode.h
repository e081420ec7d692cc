/* How tightly a rank is bound: to its share of its GPU's cores, to all of them, or not at all. */
#ifndef SMOE_BIND_MODE_H
#define SMOE_BIND_MODE_H

#include <stdbool.h>

#include "core/base/error.h"

enum bind_mode {
	BIND_CORES,
	BIND_NUMA,
	BIND_NONE,
	BIND_MODE_COUNT
};

extern const char *const bind_mode_names[BIND_MODE_COUNT];

bool bind_mode_parse(const char *text, enum bind_mode *mode, struct error *error);

#endif
