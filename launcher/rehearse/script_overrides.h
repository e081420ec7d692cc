/* Under --moe-recipe=script, the script's flags are what runs, whatever --moe-set says. */
#ifndef SMOE_REHEARSE_SCRIPT_OVERRIDES_H
#define SMOE_REHEARSE_SCRIPT_OVERRIDES_H

#include "core/rules/judge.h"

/* Refuses each of the recipe's overrides that a trainer's command contradicts. */
void script_overrides_judge(const struct recipe *recipe, const struct run *run,
			    struct findings *findings);

#endif
