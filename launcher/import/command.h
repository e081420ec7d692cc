/* A trainer's command line as a job of its own, without a recipe. */
#ifndef SMOE_IMPORT_COMMAND_H
#define SMOE_IMPORT_COMMAND_H

#include "core/job/verdict.h"
#include "launcher/import/import.h"

/* Whether it has flags that some trainer is known by. */
bool command_shows_trainer(const struct invocation *command);

/* Megatron-Bridge and NeMo take the sizes that a command leaves out from a recipe of their own. */
bool command_leaves_sizes(const struct flags *flags);

/* Marks each parallel size that the flags do not state as unknown, in their recipe. */
void command_leave_sizes_open(struct arena *arena, const struct flags *flags);

/* Completes a job whose recipe is the one that was imported from this command. */
void command_stands_alone(struct arena *arena, const struct invocation *command,
			  const struct imported *imported, struct job *job);

#endif
