/* The table of rules (rules.def), and raising one as a finding. */
#ifndef SMOE_RULE_H
#define SMOE_RULE_H

#include "core/base/finding.h"
#include "core/base/text.h"
#include "core/flags/front_end.h"
#include "core/flags/release.h"
#include "core/recipe/keys.h"

enum rule_id {
#define RULE(id, ...) RULE_##id,
#include "core/rules/rule_rows.h"
	RULE_FIRST_FLAG_ROW,
	/* The rows about flags follow, and have no ids of their own. */
	RULE_COUNT = RULE_FIRST_FLAG_ROW + sizeof((char[]){
#define FLAG_RULE(...) 0,
#include "core/rules/rule_rows.h"
					   })
};

/* Who applies a rule. */
enum rule_kind {
	RULE_KIND_CORE,	   /* Megatron Core or a library below it, so every front end does */
	RULE_KIND_LATE,	   /* the same, but only once training runs on a GPU */
	RULE_KIND_LM,	   /* only Megatron-LM's own check of its arguments */
	RULE_KIND_BOTH,	   /* that check, and Megatron-Bridge's of its configuration */
	RULE_KIND_BRIDGE,  /* only Megatron-Bridge */
	RULE_KIND_MISSING, /* Megatron-LM, but an entry script may supply what is missing */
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

/* A longer list in the table does not compile. */
#define MAX_CURE_SETTINGS 2
#define MAX_RULE_KEYS 10

struct plan;

struct rule {
	const char *name;
	/*
	 * Whether the plan breaks the rule; if so and `why` is not NULL, says how. It is false when
	 * an input is missing, which also keeps one fault from showing up as several.
	 */
	bool (*broken)(const struct plan *plan, struct text *why);
	enum severity severity; /* of a certain fault; findings_raise() decides a finding's */

	/*
	 * The keys that a fault rests on, likeliest culprit first. It holds whatever value an
	 * absent key of `reads` may get, while one of `defaults` can mend it. KEY_GPUS stands for
	 * the job's size, and KEY_ARGS for the flags that have no key. A list ends early with
	 * KEY_MODEL.
	 */
	unsigned char reads[MAX_RULE_KEYS];
	unsigned char defaults[MAX_RULE_KEYS];
	bool reads_all; /* every key, and each flag that shapes the model or the run */

	unsigned front_ends;  /* those that it holds for; 0 stands for all */
	const char *spared;   /* why it does not hold for the others, if not the usual */
	unsigned releases;    /* of Megatron-LM, those that have it; 0 stands for all */
	unsigned tolerated;   /* the releases that start all the same */
	bool spares_admitted; /* it keeps a job out of the queue, but stops no step */
	bool inescapable;     /* it holds for a fork or an older release too */
	bool unskippable;
	bool about_variables;
	bool quiet;    /* it would be said of nearly every job, so only JSON has it */
	bool explains; /* a note that is shown even beside a refusal */
	enum rule_kind kind;

	unsigned knobs;
	struct {
		enum key_id id;
		char value[12];	   /* empty in an unused entry */
	} cure[MAX_CURE_SETTINGS]; /* turns the offending option off */
	bool likely_fatal;	   /* even as a warning, so fixes avoid it */
	bool limits_dispatcher; /* `smoe fit` takes the cure rather than draw this warning anew */
};

/* The rest of a row about flags. */
struct flag_row {
	bool excludes;
	const char *when;
	const char *what;
	const char *way; /* out, where the usual advice would not do; may be empty */
};

extern const struct rule rules[RULE_COUNT];

const struct flag_row *rule_flag_row(const struct rule *rule);

/* For a name that a user typed. NULL if there is no such rule. */
const struct rule *rule_find(const char *name);

struct words rule_names(struct arena *arena);

/* A broken rule, before it has a severity. Everything but the rule may be left out. */
struct fault {
	enum rule_id rule;
	const char *doubt; /* why a value that it read is not certain; see doubts.h */
	bool likely;	   /* it is not certain, and its message says why */
	bool on_trial;	   /* the site only tries its policy out */
	bool unknown;	   /* it rests on a value that only the trainer knows */
	/* These go into the finding. */
	struct place place;
	const char *advice;
	const char *cure;
	const char *variable;
	struct words flags;
};

/*
 * The one place where a finding gets its severity. It is an error only if every value that it read
 * is certain, its rule holds wherever the job may run, and the user does not skip it.
 */
void findings_raise(struct findings *findings, struct fault fault, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The same for a fault that is certain. */
#define findings_add(findings, id, ...) \
	findings_raise(findings, (struct fault){ .rule = (id) }, __VA_ARGS__)

/* Those to show to a person, gravest first. */
struct findings findings_shown(const struct findings *findings, enum severity min);

/* A skip lowers an error to a warning, and so silences what is only a warning. */
void findings_drop_skipped(struct findings *findings, const struct words *skips);

/* Whether a certain fault under the rule would be an error. */
bool rule_refuses(enum rule_id id, const struct circumstances *under);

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
