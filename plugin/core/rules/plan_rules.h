/* The predicates of the rules about keys. They are in this folder, in one file for each subject. */
#ifndef SMOE_PLAN_RULES_H
#define SMOE_PLAN_RULES_H

#include "core/plan/plan.h"
#include "core/rules/rule.h"

#define PLAN_RULE(id, name, predicate, ...) \
	bool predicate(const struct plan *plan, struct text *why);
#include "core/rules/rule_rows.h"

/* For `return condition && because(why, ...)`. Formats nothing while fixes are being searched. */
#define because(why, ...) ((why) ? text_add(why, __VA_ARGS__) : (void)0, true)

#endif
