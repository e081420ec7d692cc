/* What a check found, for its caller to show. rules/rule.h has the function that raises one. */
#ifndef SMOE_FINDING_H
#define SMOE_FINDING_H

#include <stdbool.h>

#include "core/base/words.h"

enum severity {
	SEVERITY_ERROR, /* certain to fail: refuses the job */
	SEVERITY_WARNING,
	SEVERITY_NOTE,
	SEVERITY_COUNT
};

extern const char *const severity_names[SEVERITY_COUNT];

struct finding {
	const char *rule;
	const struct rule *row; /* of the rule, in the table */
	enum severity severity;
	const char *message;  /* printable, on one line */
	const char *cure;     /* a KEY=VALUE that would settle this very case; may be NULL */
	const char *variable; /* the variable that it is about; may be NULL */
	struct words flags;   /* of the trainer's, those without which it would not arise, likeliest
				 culprit first */
};

/* Start a list as `struct findings findings = { .arena = arena };`. */
struct findings {
	struct arena *arena;
	const struct words *skips; /* the rules that the user skips; may be NULL */
	struct finding *items;
	size_t count;
};

/* An empty list with the same arena and skips. */
struct findings findings_like(const struct findings *other);

struct finding *findings_append(struct findings *findings, struct finding finding);

/* Copies those of `from` that are at least as grave as `min`, and not there yet. */
void findings_take(struct findings *findings, const struct findings *from, enum severity min);

/* Copies the warnings and errors of `from` under rules that have none yet. */
void findings_take_other_rules(struct findings *findings, const struct findings *from);

/* Removes the findings that `unwanted` is true of. */
void findings_drop(struct findings *findings, bool (*unwanted)(const struct finding *finding));

/* Turns every error into a warning. */
void findings_soften(struct findings *findings);

/* NULL if there is none. */
const struct finding *findings_first_error(const struct findings *findings);

static inline bool findings_refuse(const struct findings *findings)
{
	return findings_first_error(findings) != NULL;
}

/* Whether there is a warning, or worse. */
bool findings_warn(const struct findings *findings);

/* "message [rule]". */
const char *finding_line(struct arena *arena, const struct finding *finding);

#endif
