/* The rules that need only a plan. Their predicates are in this folder, one file for each subject.
 */
#ifndef SMOE_PLAN_RULES_H
#define SMOE_PLAN_RULES_H

#include "core/plan/plan.h"
#include "core/rules/rule.h"

#define RULE(...)
#define PLAN_RULE(id, name, predicate, ...) \
	bool predicate(const struct plan *plan, struct text *why);
#include "core/rules/rules.def"
#undef RULE
#undef PLAN_RULE

/* For `return condition && because(why, ...)`. Formats nothing while fixes are being searched. */
#define because(why, ...) ((why) ? text_add(why, __VA_ARGS__) : (void)0, true)

/* The first rule that refuses the plan and that its recipe does not skip, or NULL. */
const struct rule *rules_first_error(const struct plan *plan);

/* Adds a finding for every broken rule. */
void rules_apply(const struct plan *plan, struct findings *findings);

#endif
