/*
 * What a checkpoint demands of the layout that loads it. Only the smoe command reads checkpoints
 * (launcher/files). It hands this to the search, which then offers no layout that breaks a tie.
 */
#ifndef SMOE_TIES_H
#define SMOE_TIES_H

#include "core/plan/plan.h"
#include "core/rules/rule.h"

enum tie {
	TIE_TP,
	TIE_PP,
	TIE_EP,
	TIE_ETP,
	TIE_VPP,
	TIE_SPLIT, /* which layers each stage has */
	TIE_DP,
	/* Whether the experts have an optimizer of their own, which releases decide differently. */
	TIE_EXPERTS_APART_UNTIL_018,
	TIE_EXPERTS_APART_SINCE_019,
	TIE_GBS, /* the saved schedule counts samples */
	TIE_COUNT
};

#define TIE_BIT(tie) (1U << (tie))

struct ties {
	long values[TIE_COUNT]; /* as tie_value() gives them; 0 where any will do */
};

/* Positive, or 0 if the plan does not tell. */
long tie_value(const struct plan *plan, enum tie tie);

/* Whether there is any on the layout. */
bool ties_bind(const struct ties *ties);

/* The bits of those that the plan breaks. */
unsigned ties_broken(const struct ties *ties, const struct plan *plan);

/* For the search: a rule with the knobs for the first of those, or NULL. `ties` may be NULL. */
const struct rule *ties_object(const struct ties *ties, const struct plan *plan);

/* As the fields of a record. Reading gives NULL for any other fields. */
struct words ties_write(struct arena *arena, const struct ties *ties);
const struct ties *ties_read(struct arena *arena, struct words fields);

#endif
