/* How a command's sizes and settings differ from those of its job's plan. */
#ifndef SMOE_DIFFERENCES_H
#define SMOE_DIFFERENCES_H

#include "core/rules/rule.h"
#include "core/run/run.h"

/* Warns of them. Returns whether a size is among them, so that the plan cannot speak for the run.
 */
bool differences_report(const struct run *run, const struct plan *plan, struct findings *findings);

/* Whether the flags state a setting that is no size, but that is compared too. */
bool command_states_a_setting(const struct flags *flags, bool uses_plan);

#endif
