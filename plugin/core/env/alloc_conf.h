/* PyTorch's allocator settings: key:value options, with commas between them and inside [...]. */
#ifndef SMOE_ALLOC_CONF_H
#define SMOE_ALLOC_CONF_H

#include <stdbool.h>

#include "core/base/arena.h"

/* `weaker` with each option of `stronger` replacing or following. Either may be NULL. */
const char *alloc_conf_merge(struct arena *arena, const char *weaker, const char *stronger);

/* Whether `stronger` gives one of the options in `weaker` another value. */
bool alloc_conf_conflicts(struct arena *arena, const char *weaker, const char *stronger);

/* One option's value, or NULL. */
const char *alloc_conf_option(struct arena *arena, const char *options, const char *key);

#endif
