/* The entry point of each subcommand in commands.def. */
#ifndef SMOE_COMMANDS_H
#define SMOE_COMMANDS_H

#include "launcher/cli.h"

#define COMMAND(name) extern const struct command name##_command;
#include "launcher/commands.def"
#undef COMMAND

#endif
