/* Megatron-LM's flags as Megatron-Bridge's overrides, one at a time. */
#ifndef SMOE_BRIDGE_ARGS_H
#define SMOE_BRIDGE_ARGS_H

#include "core/flags/arguments.h"

/* Empty if Bridge has no field for the flag, or if no override can hold its value. */
struct words bridge_args_overrides(struct arena *arena, const struct argument *argument);

/* Those that give the flag's fields the values that Megatron-LM has without the flag. */
struct words bridge_args_defaults(struct arena *arena, enum flag_id flag);

/* Those that give a field the torch.dtype that a flag calls bf16, fp16 or fp32. */
struct words bridge_args_dtype(struct arena *arena, const char *field, const char *name);

#endif
