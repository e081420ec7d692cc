/* How a command's sizes and settings differ from those of its job's plan. */
#ifndef SMOE_DIFFERENCES_H
#define SMOE_DIFFERENCES_H

#include "core/rules/rule.h"
#include "core/run/run.h"

/*
 * Warns of the differences. Returns whether a size differs, in which case the checks of the plan
 * say nothing about the run.
 */
bool differences_report(const struct run *run, const struct plan *plan, struct findings *findings);

/* Whether the flags state a precision, a dispatcher, a routing or determinism. */
bool command_states_a_setting(const struct flags *flags, bool uses_plan);

#endif
