/* Which client this is and how it was called, which SPANK does not tell a plugin. */
#ifndef SMOE_SPANK_COMMAND_LINE_H
#define SMOE_SPANK_COMMAND_LINE_H

#include "core/base/words.h"

/* Whether this is sbatch, salloc or srun. */
bool client_is(const char *program);

struct words client_command_line(struct arena *arena);

/* What follows the options. A client parses its command line last, and stops at the first. */
struct words client_operands(struct arena *arena);

#endif
