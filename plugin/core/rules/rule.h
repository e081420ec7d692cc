/* The table of rules (rules.def), and raising one as a finding. */
#ifndef SMOE_RULE_H
#define SMOE_RULE_H

#include "core/base/finding.h"
#include "core/base/text.h"
#include "core/flags/release.h"
#include "core/recipe/keys.h"

enum rule_id {
#define RULE(id, ...) RULE_##id,
#define PLAN_RULE RULE
#include "core/rules/rules.def"
#undef RULE
#undef PLAN_RULE
	RULE_FIRST_FLAG_ROW,
	/* The rows of flag_rules.def follow, and have no ids of their own. */
	RULE_COUNT = RULE_FIRST_FLAG_ROW + sizeof((char[]){
#define NEEDS(...) 0,
#define EXCLUDES NEEDS
#define SUBJECT(heading)
#include "core/rules/flag_rules.def"
#undef NEEDS
#undef EXCLUDES
#undef SUBJECT
					   })
};

/* Who applies a rule. */
enum rule_kind {
	RULE_KIND_CORE,	   /* Megatron Core or a library below it, so every front end does */
	RULE_KIND_LM,	   /* only Megatron-LM's own check of its arguments */
	RULE_KIND_MISSING, /* the same, but an entry script may supply what is missing */
	RULE_KIND_FAULT,   /* nobody: it is a fault of Megatron's, which may be mended */
	RULE_KIND_ADVICE   /* nobody: the job runs, but badly */
};

/* What a search may change to satisfy a rule, in the order that fixes are offered. */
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

#define KNOBS_DENSE_GRID (KNOB_GPUS | KNOB_TP | KNOB_CP | KNOB_PP)
#define KNOBS_EXPERT_GRID (KNOB_GPUS | KNOB_EP | KNOB_ETP | KNOB_TP | KNOB_PP)
#define KNOBS_BATCH (KNOBS_DENSE_GRID | KNOB_MBS | KNOB_GBS)
#define KNOBS_PIPELINE (KNOB_PP | KNOB_VPP | KNOB_STAGES)
#define KNOBS_SPLIT (KNOB_VPP | KNOB_STAGES | KNOB_LAYOUT)

/* A longer cure in the table does not compile. */
#define MAX_CURE_SETTINGS 2

struct plan;

struct rule {
	char name[40];
	/*
	 * Whether the plan breaks the rule; if so and `why` is not NULL, says how. It is false when
	 * an input is unknown, which also keeps one fault from showing up as several.
	 */
	bool (*broken)(const struct plan *plan, struct text *why);
	enum severity severity;
	unsigned knobs;
	struct {
		enum key_id id;
		char value[12];	   /* empty in an unused entry */
	} cure[MAX_CURE_SETTINGS]; /* turns the offending option off */
	bool unskippable;
	bool about_variables;
	bool likely_fatal;	/* even as a warning, so fixes avoid it */
	bool limits_dispatcher; /* `smoe fit` takes the cure rather than draw this warning anew */
	bool survives_hidden_sizes; /* no value of a size that a command hides would satisfy it */
	bool tolerated; /* Megatron starts, so it is only a warning where a release is stated */
	enum rule_kind kind;
	const char *spared; /* why a rule of the kind LM spares another trainer, if not the usual */
	unsigned releases;  /* of Megatron-LM, those that have the rule; 0 stands for all */
};

/* The rest of a row of flag_rules.def. Its texts are arrays for the reason given in flag.h. */
struct flag_row {
	bool excludes;
	char when[224];
	char what[288];
	char way[128]; /* out, where the usual advice would not do; may be empty */
};

extern const struct rule rules[RULE_COUNT];

const struct flag_row *rule_flag_row(const struct rule *rule);

/* For a name that a user typed. NULL if there is no such rule. */
const struct rule *rule_find(const char *name);

struct words rule_names(struct arena *arena);

/*
 * Adds a finding at its rule's severity, which a skip lowers to a warning. The result may be
 * amended until the next one is added.
 */
struct finding *findings_add(struct findings *findings, enum rule_id id, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* For a trainer that is not Megatron-LM: what only that one's check refuses becomes a warning. */
void findings_spare_other_trainer(struct findings *findings);

static inline bool finding_is(const struct finding *finding, enum rule_id id)
{
	return finding->row == &rules[id];
}

static inline bool finding_is_memory_floor(const struct finding *finding)
{
	return finding->row >= &rules[RULE_MEMORY_FLOOR] &&
	       finding->row <= &rules[RULE_MEMORY_FLOOR_LIKELY];
}

static inline bool finding_is_memory_peak(const struct finding *finding)
{
	return finding_is(finding, RULE_MEMORY_PEAK) ||
	       finding_is(finding, RULE_MEMORY_PEAK_CERTAIN);
}

#endif
