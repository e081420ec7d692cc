/* Where a trainer's own arguments begin in a simple command, and what kind of script takes them. */
#ifndef SMOE_ENTRY_SCRIPT_H
#define SMOE_ENTRY_SCRIPT_H

#include "core/command/command.h"

/* False unless it recognisably starts Megatron-LM. `command` starts with its program. */
bool entry_script_find(struct arena *arena, const struct words *command, const struct flags *flags,
		       struct command_start *start);

/* Whether it starts Megatron-Bridge, NeMo or ms-swift instead. */
bool entry_script_is_other(const struct words *command, const struct flags *flags);

#endif
