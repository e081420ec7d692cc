/* A rule is a row in one of this folder's tables. docs/rules.md explains each to users. */
#ifndef SMOE_RULE_H
#define SMOE_RULE_H

#include "core/base/text.h"
#include "core/plan/plan.h"

enum severity {
	SEVERITY_ERROR, /* certain to fail: refuses the job */
	SEVERITY_WARNING,
	SEVERITY_NOTE,
	SEVERITY_COUNT
};

extern const char *const severity_names[SEVERITY_COUNT];

/* What a fix may change to satisfy a rule, in the order that fixes are offered. */
enum knob {
	KNOB_GPUS = 1 << 0,
	KNOB_OPTION = 1 << 1, /* the rule's own `cure` */
	KNOB_EP = 1 << 2,
	KNOB_ETP = 1 << 3,
	KNOB_VPP = 1 << 4,
	KNOB_TP = 1 << 5,
	KNOB_CP = 1 << 6,
	KNOB_PP = 1 << 7,
	KNOB_STAGES = 1 << 8, /* first and last stage layers, and the two split switches */
	KNOB_LAYOUT = 1 << 9,
	KNOB_MBS = 1 << 10,
	KNOB_GBS = 1 << 11
};

struct rule {
	const char *name;
	enum severity severity;
	/*
	 * Whether the plan breaks the rule; if so and `why` is not NULL, says how. It is false when
	 * an input is unknown, which also keeps one fault from showing up as several. NULL for a
	 * rule that needs more than a plan, and is raised by name where that is known.
	 */
	bool (*broken)(const struct plan *plan, struct text *why);
	unsigned knobs;
	const char *cure; /* overrides that turn the offending option off; may be NULL */
};

/* For `return condition && because(why, ...)`. Formats nothing while fixes are being searched. */
#define because(why, ...) ((why) ? text_add(why, __VA_ARGS__) : (void)0, true)

/* Each ends with a row without a name. */
extern const struct rule grid_rules[];
extern const struct rule pipeline_rules[];
extern const struct rule layout_rules[];
extern const struct rule model_rules[];
extern const struct rule runtime_rules[];

const struct rule *rule_find(const char *name);
struct words rule_names(struct arena *arena);

/* The first rule that refuses the plan and that its recipe does not skip, or NULL. */
const struct rule *rules_first_error(const struct plan *plan);

struct findings;

/* Adds a finding for every broken rule. */
void rules_apply(const struct plan *plan, struct findings *findings);

#endif
