/* A finished configuration of Bridge's in Megatron-LM's terms, which are those of the rules. */
#ifndef SMOE_BRIDGE_AS_FLAGS_H
#define SMOE_BRIDGE_AS_FLAGS_H

#include "core/run/resolved.h"

/* As import/settings.h takes them. The location of each is its field. */
struct variables bridge_settings(struct arena *arena, const struct variables *fields);

/* Its fields, flags and variables. The caller knows the rest. */
struct resolved *bridge_as_resolved(struct arena *arena, const struct variables *fields);

#endif
