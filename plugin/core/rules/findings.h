/* What a check found, for its caller to show. */
#ifndef SMOE_FINDINGS_H
#define SMOE_FINDINGS_H

#include "core/rules/rule.h"

struct finding {
	const char *rule;
	enum severity severity;
	const char *message;  /* printable, on one line */
	const char *cure;     /* overrides that would settle it; may be NULL */
	const char *variable; /* the variable that it is about; may be NULL */
};

struct findings {
	struct arena *arena;
	const struct words *skips; /* may be NULL */
	struct finding *items;
	size_t count;
};

/* An empty list that honours the recipe's skips. `recipe` may be NULL. */
struct findings findings_for(struct arena *arena, const struct recipe *recipe);

/*
 * Adds a finding at its rule's severity, which a skip lowers to a warning. The result may be
 * amended until the next one is added.
 */
struct finding *findings_add(struct findings *findings, const char *rule, const char *format, ...)
	PRINTF_LIKE(3, 4);
struct finding *findings_add_rule(struct findings *findings, const struct rule *rule,
				  const char *message);

/* Copies those of `from` that are at least as grave as `least`, and not there yet. */
void findings_take(struct findings *findings, const struct findings *from, enum severity least);

/* Removes the findings whose rule starts so. */
void findings_drop(struct findings *findings, const char *prefix);

/* Turns every error into a warning. */
void findings_soften(struct findings *findings);

bool findings_refuse(const struct findings *findings);

/* The first finding of that rule, or NULL. */
const struct finding *findings_get(const struct findings *findings, const char *rule);

/* "message [rule]". */
const char *finding_line(struct arena *arena, const struct finding *finding);

#endif
