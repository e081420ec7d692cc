/* The rules about variables. They judge each final value, whoever set it. */
#ifndef SMOE_ENV_RULES_H
#define SMOE_ENV_RULES_H

#include "core/env/env.h"
#include "core/rules/rule.h"

/* Says whose value has replaced whose. judge.h has the other rules. */
void env_report_replacements(const struct plan *plan, const struct env *env,
			     struct findings *findings);

/* The names of the recipe's stored variables whose values would stop it from running. */
struct words env_fatal_stored(struct arena *arena, const struct recipe *recipe);

#endif
