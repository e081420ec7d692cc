#include "core/rules/rule.h"

#include "core/rules/plan_rules.h"

const struct rule rules[RULE_COUNT] = {
#define RULE(id, title, ...) { .name = title "\0", .severity = SEVERITY_##__VA_ARGS__ },
#define PLAN_RULE(id, title, predicate, ...) RULE(id, title, __VA_ARGS__, .broken = (predicate))
#include "core/rules/rules.def"
#undef RULE
#undef PLAN_RULE

/* A row's last two columns are optional, and each table takes one of them. */
#define NEEDS(...) ROW(false, __VA_ARGS__, NONE, NONE, )
#define EXCLUDES(...) ROW(true, __VA_ARGS__, NONE, NONE, )
#define SUBJECT(heading)

#define CURE_OF_NONE
#define CURE_OF_WAY(text)
#define CURE_OF_CURE(...) .cure = { __VA_ARGS__ }
#define ROW(negative, title, in, who, a, b, first, second, ...) \
	{ .name = title "\0", \
	  .releases = (in), \
	  .kind = RULE_KIND_##who, \
	  .severity = RULE_KIND_##who >= RULE_KIND_FAULT ? SEVERITY_WARNING : SEVERITY_ERROR, \
	  CURE_OF_##first CURE_OF_##second },
#include "core/rules/flag_rules.def"
#undef ROW
};

static const struct flag_row flag_rows[] = {
#define WAY_OF_NONE
#define WAY_OF_WAY(text) text "\0"
#define WAY_OF_CURE(...)
#define ROW(negative, title, in, who, a, b, first, ...) \
	{ negative, a "\0", b "\0", "" WAY_OF_##first },
#include "core/rules/flag_rules.def"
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

static bool is_skipped(const struct rule *rule, const struct words *skips)
{
	return skips && !rule->unskippable && words_contain(skips, rule->name);
}

struct finding *findings_add(struct findings *findings, enum rule_id id, const char *format, ...)
{
	const struct rule *rule = &rules[id];
	struct finding finding = { .rule = rule->name, .row = rule, .severity = rule->severity };
	struct text message = { .arena = findings->arena };

	TEXT_ADD_ARGUMENTS(&message, format);
	if (rule->severity == SEVERITY_ERROR && is_skipped(rule, findings->skips)) {
		finding.severity = SEVERITY_WARNING;
		text_add(&message, " (skipped)");
	}
	finding.message = text_printable(findings->arena, text_string(&message));
	return findings_append(findings, finding);
}

void findings_spare_other_trainer(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];

		if (finding->severity != SEVERITY_ERROR || finding->row->kind != RULE_KIND_LM)
			continue;
		finding->severity = SEVERITY_WARNING;
		finding->message =
			text_format(findings->arena, "%s (%s)", finding->message,
				    finding->row->spared ? finding->row->spared
							 : "only Megatron-LM checks this");
	}
}

static bool is_broken(const struct rule *rule, const struct plan *plan, struct text *why)
{
	return rule->broken &&
	       (!plan->release || !rule->releases || rule->releases & plan->release) &&
	       rule->broken(plan, why);
}

const struct rule *rules_first_error(const struct plan *plan)
{
	for (const struct rule *rule = rules; rule < rules + RULE_FIRST_FLAG_ROW; rule++)
		if (rule->severity == SEVERITY_ERROR && is_broken(rule, plan, NULL) &&
		    !is_skipped(rule, &plan->recipe->skips) && !(rule->tolerated && plan->release))
			return rule;
	return NULL;
}

void rules_apply(const struct plan *plan, struct findings *findings)
{
	for (enum rule_id id = 0; id < RULE_FIRST_FLAG_ROW; id++) {
		struct text why = { .arena = findings->arena };

		if (!is_broken(&rules[id], plan, &why))
			continue;
		struct finding *finding = findings_add(findings, id, "%s", text_string(&why));
		if (rules[id].tolerated && plan->release)
			finding->severity = SEVERITY_WARNING;
	}
}
