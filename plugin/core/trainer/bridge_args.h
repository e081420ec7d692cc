/* A plan's `args` as Megatron-Bridge's overrides. */
#ifndef SMOE_BRIDGE_ARGS_H
#define SMOE_BRIDGE_ARGS_H

#include "core/flags/arguments.h"
#include "core/plan/plan.h"

/* NULL if Bridge has no field for it that an override can set. */
const char *bridge_args_override(struct arena *arena, const struct argument *argument);

/* Appends those of the user's own flags. A built-in recipe's are in Bridge's recipe already. */
void bridge_args_write(struct arena *arena, const struct plan *plan, struct words *words);

#endif
