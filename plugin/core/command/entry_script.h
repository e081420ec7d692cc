/* Where a trainer's own arguments begin in a simple command, and what kind of script takes them. */
#ifndef SMOE_ENTRY_SCRIPT_H
#define SMOE_ENTRY_SCRIPT_H

#include "core/command/command.h"

/* False unless it recognisably starts Megatron-LM. `command` starts with its program. */
bool entry_script_find(struct arena *arena, const struct words *command, const struct flags *flags,
		       struct command_start *start);

/* Whether its program or script is named as an evaluation, a conversion or the like. */
bool entry_script_is_auxiliary(const struct words *command);

/* Whether it trains. `launches` is for torchrun, and `sized` if the flags state a parallel size. */
bool entry_script_trains(const struct words *command, const struct flags *flags, bool launches,
			 bool sized);

/* Whether `command` is a script that is one rank in each process, and never forks others. */
bool entry_script_is_one_rank(const struct words *command);

/* Whether it starts Megatron-Bridge, NeMo or ms-swift instead. */
bool entry_script_is_other(const struct words *command, const struct flags *flags);

#endif
