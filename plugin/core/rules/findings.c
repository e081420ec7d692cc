#include "core/rules/findings.h"

struct findings findings_for(struct arena *arena, const struct recipe *recipe)
{
	return (struct findings){ .arena = arena, .skips = recipe ? &recipe->skips : NULL };
}

static struct finding *append(struct findings *findings, struct finding finding)
{
	findings->items =
		arena_grow(findings->arena, findings->items, findings->count, sizeof(finding));
	findings->items[findings->count] = finding;
	return &findings->items[findings->count++];
}

/* Policy is not the user's to waive, and without one size there is no job to fill in. */
static bool may_be_skipped(const char *rule)
{
	return !text_after(rule, "policy-") && !text_after(rule, "size-") &&
	       !comma_list_has("heterogeneous-job,spare-nodes", rule);
}

struct finding *findings_add_rule(struct findings *findings, const struct rule *rule,
				  const char *message)
{
	struct finding finding = { .rule = rule->name,
				   .severity = rule->severity,
				   .message = text_printable(findings->arena, message),
				   .cure = rule->cure };

	if (finding.severity == SEVERITY_ERROR && findings->skips &&
	    words_contain(findings->skips, rule->name) && may_be_skipped(rule->name)) {
		finding.severity = SEVERITY_WARNING;
		finding.message = text_format(findings->arena, "%s (skipped)", finding.message);
	}
	return append(findings, finding);
}

struct finding *findings_add(struct findings *findings, const char *rule, const char *format, ...)
{
	const struct rule unlisted = { .name = rule, .severity = SEVERITY_ERROR };
	const struct rule *row = rule_find(rule);
	struct text message = { .arena = findings->arena };
	va_list args;

	va_start(args, format);
	text_addv(&message, format, args);
	va_end(args);
	return findings_add_rule(findings, row ? row : &unlisted, text_string(&message));
}

void findings_take(struct findings *findings, const struct findings *from, enum severity least)
{
	for (size_t i = 0; i < from->count; i++) {
		bool wanted = from->items[i].severity <= least;

		for (size_t j = 0; wanted && j < findings->count; j++)
			wanted = !text_equal(findings->items[j].message, from->items[i].message);
		if (wanted)
			append(findings, from->items[i]);
	}
}

void findings_drop(struct findings *findings, const char *prefix)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (!text_after(findings->items[i].rule, prefix))
			findings->items[kept++] = findings->items[i];
	findings->count = kept;
}

void findings_soften(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == SEVERITY_ERROR)
			findings->items[i].severity = SEVERITY_WARNING;
}

bool findings_refuse(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == SEVERITY_ERROR)
			return true;
	return false;
}

const struct finding *findings_get(const struct findings *findings, const char *rule)
{
	for (size_t i = 0; i < findings->count; i++)
		if (text_equal(findings->items[i].rule, rule))
			return &findings->items[i];
	return NULL;
}

const char *finding_line(struct arena *arena, const struct finding *finding)
{
	return text_format(arena, "%s [%s]", finding->message, finding->rule);
}
