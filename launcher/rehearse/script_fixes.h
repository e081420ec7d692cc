/* Ways out of a refusal, as changes to make in the script. */
#ifndef SMOE_REHEARSE_SCRIPT_FIXES_H
#define SMOE_REHEARSE_SCRIPT_FIXES_H

#include "core/job/fixes.h"
#include "launcher/rehearse/start_verdict.h"

struct fixes script_fixes_find(struct arena *arena, const struct lone_start *lone);

/* `nodes_option` is such as "--nodes=". */
const char *script_fix_text(struct arena *arena, const struct lone_start *lone,
			    const struct fix *fix, const char *nodes_option);

#endif
