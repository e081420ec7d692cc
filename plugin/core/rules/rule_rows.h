/*
 * Expands rules.def with whichever of its macros the including file has defined, and passes over
 * the other rows. PLAN_RULE counts as RULE, and NEEDS and EXCLUDES both as FLAG_RULE(excludes,
 * ...).
 */
#ifndef RULE
#define RULE(...)
#endif
#ifndef PLAN_RULE
#define PLAN_RULE(id, name, predicate, ...) RULE(id, name, __VA_ARGS__)
#endif
#ifndef FLAG_RULE
#define FLAG_RULE(...)
#endif
#ifndef SUBJECT
#define SUBJECT(heading)
#endif

/* The last two columns are optional. */
#define NEEDS(...) FLAG_RULE(false, __VA_ARGS__, NONE, NONE, )
#define EXCLUDES(...) FLAG_RULE(true, __VA_ARGS__, NONE, NONE, )

#include "core/rules/rules.def"

#undef RULE
#undef PLAN_RULE
#undef FLAG_RULE
#undef SUBJECT
#undef NEEDS
#undef EXCLUDES
