#include "core/base/finding.h"

#include "core/base/text.h"

const char *const severity_names[SEVERITY_COUNT] = { "error", "warning", "note" };

struct findings findings_like(const struct findings *other)
{
	return (struct findings){ .arena = other->arena, .skips = other->skips };
}

struct finding *findings_append(struct findings *findings, struct finding finding)
{
	APPEND(findings->arena, findings->items, findings->count, finding);
	return &findings->items[findings->count - 1];
}

void findings_take(struct findings *findings, const struct findings *from, enum severity min)
{
	for (size_t i = 0; i < from->count; i++) {
		bool wanted = from->items[i].severity <= min;

		for (size_t j = 0; wanted && j < findings->count; j++)
			wanted = !text_equal(findings->items[j].message, from->items[i].message);
		if (wanted)
			findings_append(findings, from->items[i]);
	}
}

void findings_drop(struct findings *findings, bool (*unwanted)(const struct finding *finding))
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (!unwanted(&findings->items[i]))
			findings->items[kept++] = findings->items[i];
	findings->count = kept;
}

void findings_soften(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == SEVERITY_ERROR)
			findings->items[i].severity = SEVERITY_WARNING;
}

const struct finding *findings_first_error(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == SEVERITY_ERROR)
			return &findings->items[i];
	return NULL;
}

bool findings_warn(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity <= SEVERITY_WARNING)
			return true;
	return false;
}

const char *finding_line(struct arena *arena, const struct finding *finding)
{
	return text_format(arena, "%s [%s]", finding->message, finding->rule);
}

void findings_take_other_rules(struct findings *findings, const struct findings *from)
{
	size_t known = findings->count;

	for (size_t i = 0; i < from->count; i++) {
		size_t at = 0;

		while (at < known && !text_equal(findings->items[at].rule, from->items[i].rule))
			at++;
		if (at == known && from->items[i].severity <= SEVERITY_WARNING)
			findings_append(findings, from->items[i]);
	}
}
