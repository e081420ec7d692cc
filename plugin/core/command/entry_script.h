/* What kind of script takes the arguments of a simple command. */
#ifndef SMOE_ENTRY_SCRIPT_H
#define SMOE_ENTRY_SCRIPT_H

#include "core/command/command.h"

/* ENTRY_OTHER unless it recognisably starts Megatron-LM. `command` starts with its program. */
enum entry_script entry_script_of(const struct words *command, const struct flags *flags);

/* Whether a shell script or a launcher stands between the command and its Python script. */
bool entry_script_is_hidden(const struct words *command);

/* Whether its program or script is named as an evaluation, a conversion or the like. */
bool entry_script_is_auxiliary(const struct words *command);

/* Whether it trains. `launches`: it is torchrun. `sized`: its flags state a parallel size. */
bool entry_script_trains(const struct words *command, const struct flags *flags, bool launches,
			 bool sized);

/* Whether `command` is a script that is one rank in each process, and never forks others. */
bool entry_script_is_one_rank(const struct words *command);

/* Where the options start if it runs one of ms-swift's Megatron trainers; else 0. */
size_t entry_script_swift_options(const struct words *command);

/* Whether it does so as `megatron sft` does, which starts torchrun itself. */
bool entry_script_is_swift(const struct words *command);

#endif
