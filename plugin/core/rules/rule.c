#include "core/rules/rule.h"

#include "core/rules/plan_rules.h"

#define READS(...) .reads = { __VA_ARGS__ }
#define DEFAULTS(...) .defaults = { __VA_ARGS__ }
#define KEYS_OF_DP KEY_TP, KEY_CP, KEY_PP, KEY_WEIGHT_SHARDS
#define KEYS_OF_EDP KEY_EP, KEY_ETP, KEY_EXPERT_WEIGHT_SHARDS
#define KEYS_OF_INTERLEAVING KEY_VPP, KEY_LAYERS_PER_VIRTUAL_STAGE, KEY_LAYOUT, KEY_HYBRID_PATTERN
#define KEYS_OF_ENDS KEY_FIRST_STAGE_LAYERS, KEY_LAST_STAGE_LAYERS
#define KEYS_OF_SPLIT \
	KEYS_OF_ENDS, KEY_EMBEDDING_IN_SPLIT, KEY_LOSS_IN_SPLIT, KEY_LAYERS_PER_VIRTUAL_STAGE, \
		KEY_LAYOUT, KEY_HYBRID_PATTERN

/* What each kind of row about flags comes to. */
#define FIELDS_OF_CORE .severity = SEVERITY_ERROR
#define FIELDS_OF_LATE FIELDS_OF_CORE
#define FIELDS_OF_LM .severity = SEVERITY_ERROR, .front_ends = MEGATRON_LM
#define FIELDS_OF_BOTH .severity = SEVERITY_ERROR, .front_ends = MEGATRON_LM | MEGATRON_BRIDGE
#define FIELDS_OF_BRIDGE .severity = SEVERITY_ERROR, .front_ends = MEGATRON_BRIDGE
#define FIELDS_OF_MISSING FIELDS_OF_LM
#define FIELDS_OF_FAULT .severity = SEVERITY_WARNING
#define FIELDS_OF_ADVICE FIELDS_OF_FAULT

/* Each table takes one of a row's two optional columns. */
#define CURE_OF_NONE
#define CURE_OF_WAY(text)
#define CURE_OF_CURE(...) .cure = { __VA_ARGS__ }
#define WAY_OF_NONE
#define WAY_OF_WAY(text) text
#define WAY_OF_CURE(...)

const struct rule rules[RULE_COUNT] = {
#define RULE(id, title, ...) { .name = (title), .severity = SEVERITY_##__VA_ARGS__ },
#define PLAN_RULE(id, title, predicate, ...) RULE(id, title, __VA_ARGS__, .broken = (predicate))
#include "core/rules/rule_rows.h"

#define FLAG_RULE(excludes, title, in, who, when, what, first, second, ...) \
	{ .name = (title), \
	  .releases = (in), \
	  .kind = RULE_KIND_##who, \
	  FIELDS_OF_##who, \
	  CURE_OF_##first CURE_OF_##second },
#include "core/rules/rule_rows.h"
};

/* Apart from the table above, so that the controller's module does without these texts. */
static const struct flag_row flag_rows[] = {
#define FLAG_RULE(excludes, title, in, who, when, what, first, ...) \
	{ excludes, when, what, "" WAY_OF_##first },
#include "core/rules/rule_rows.h"
};

const struct flag_row *rule_flag_row(const struct rule *rule)
{
	return &flag_rows[rule - rules - RULE_FIRST_FLAG_ROW];
}

const struct rule *rule_find(const char *name)
{
	for (enum rule_id id = 0; id < RULE_COUNT; id++)
		if (text_equal(rules[id].name, name))
			return &rules[id];
	return NULL;
}

struct words rule_names(struct arena *arena)
{
	struct words names = { 0 };

	for (enum rule_id id = 0; id < RULE_COUNT; id++)
		if (!words_contain(&names, rules[id].name))
			words_add(arena, &names, rules[id].name);
	return names;
}

/* A severity, and what the message says if that is less than the rule's. */
struct grade {
	enum severity severity;
	const char *remark;
	const char *doubt;
};

static bool is_skipped(const struct rule *rule, const struct words *skips)
{
	return skips && !rule->unskippable && words_contain(skips, rule->name);
}

static bool is_anothers(const struct rule *rule, const struct circumstances *under)
{
	return under->knows_front_end && rule->front_ends && !rule->spared &&
	       !(rule->front_ends & under->front_ends);
}

static const char *why_spared(const struct rule *rule)
{
	if (rule->spared)
		return rule->spared;
	return "only Megatron-LM checks this";
}

static struct grade grade_of(const struct fault *fault, const struct circumstances *under)
{
	const struct rule *rule = &rules[fault->rule];

	if (fault->unknown)
		return (struct grade){ SEVERITY_NOTE,
				       .remark = "unless the trainer's own recipe sets the sizes "
						 "that the command leaves out" };
	if (rule->severity != SEVERITY_ERROR)
		return (struct grade){ .severity = rule->severity };
	if (fault->likely || rule->tolerated & under->releases ||
	    (rule->spares_admitted && under->admitted) || fault->on_trial)
		return (struct grade){ .severity = SEVERITY_WARNING };
	if (is_skipped(rule, under->skips))
		return (struct grade){ SEVERITY_WARNING, .remark = "skipped" };
	if (rule->front_ends && under->front_ends & ~rule->front_ends)
		return (struct grade){ SEVERITY_WARNING, .remark = why_spared(rule) };
	if (under->is_fork && !rule->inescapable)
		return (struct grade){ SEVERITY_WARNING, .remark = "your Megatron may differ" };
	/* Bridge ships recipes that break these, and no run on a GPU has shown who is right. */
	if (rule->kind == RULE_KIND_LATE && under->knows_front_end)
		return (struct grade){ SEVERITY_WARNING, .remark = "Megatron-Bridge would start" };
	if (fault->doubt)
		return (struct grade){ SEVERITY_WARNING, .doubt = fault->doubt };
	if (under->doubt || under->may_not_train)
		return (struct grade){ SEVERITY_WARNING, .doubt = under->doubt };
	return (struct grade){ .severity = SEVERITY_ERROR };
}

bool rule_refuses(enum rule_id id, const struct circumstances *under)
{
	return grade_of(&(struct fault){ .rule = id }, under).severity == SEVERITY_ERROR;
}

void findings_raise(struct findings *findings, struct fault fault, const char *format, ...)
{
	const struct rule *rule = &rules[fault.rule];
	const struct circumstances *under = &findings->under;
	struct grade grade = grade_of(&fault, under);
	struct text message = { .arena = findings->arena };

	if (is_anothers(rule, under))
		return;
	if (under->prefix && rule->broken && rule->severity == SEVERITY_ERROR)
		text_add(&message, "%s", under->prefix);
	TEXT_ADD_ARGUMENTS(&message, format);
	if (grade.remark)
		text_add(&message, " (%s)", grade.remark);
	if (grade.doubt)
		text_add(&message, " (not certain, since %s)", grade.doubt);
	if (under->remark)
		text_add(&message, " (%s)", under->remark);
	if (under->place.file)
		fault.place = under->place;
	findings_append(findings, (struct finding){ .rule = rule->name,
						    .row = rule,
						    .severity = grade.severity,
						    .message = text_printable(
							    findings->arena, text_string(&message)),
						    .advice = fault.advice,
						    .place = fault.place,
						    .cure = fault.cure,
						    .variable = fault.variable,
						    .flags = fault.flags });
}

struct findings findings_shown(const struct findings *findings, enum severity min)
{
	struct findings shown = findings_like(findings);

	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct finding *finding = &findings->items[i];

			if (finding->severity != severity || finding->row->quiet)
				continue;
			if (severity <= min || finding->row->explains)
				findings_append(&shown, *finding);
		}
	}
	return shown;
}

void findings_drop_skipped(struct findings *findings, const struct words *skips)
{
	struct findings kept = findings_like(findings);

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].row->severity == SEVERITY_ERROR ||
		    !words_contain(skips, findings->items[i].rule))
			findings_append(&kept, findings->items[i]);
	*findings = kept;
}
