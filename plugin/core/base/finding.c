#include "core/base/finding.h"

#include <limits.h>
#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"

const char *const severity_names[SEVERITY_COUNT] = { "error", "warning", "note" };

struct place place_parse(struct arena *arena, const char *text)
{
	struct place place = { .file = text };

	if (!text || !strchr(text, ':'))
		return place;
	const char *colon = strrchr(text, ':');
	place.line = number_or(colon + 1, 1, INT_MAX, 0);
	if (place.line)
		place.file = arena_strndup(arena, text, (size_t)(colon - text));
	return place;
}

struct findings findings_like(const struct findings *other)
{
	return (struct findings){ .arena = other->arena, .under = other->under };
}

/* Only this file changes a list's findings, so that none is altered after it was raised. */
static struct finding *own_items(struct findings *findings)
{
	return (struct finding *)findings->items;
}

void findings_append(struct findings *findings, struct finding finding)
{
	struct finding *items = own_items(findings);

	APPEND(findings->arena, items, findings->count, finding);
	findings->items = items;
}

/* Of two findings with the same message, the graver one stays. */
static void take(struct findings *findings, const struct finding *found)
{
	for (size_t i = 0; i < findings->count; i++) {
		if (!text_equal(findings->items[i].message, found->message))
			continue;
		if (found->severity < findings->items[i].severity)
			own_items(findings)[i] = *found;
		return;
	}
	findings_append(findings, *found);
}

void findings_take(struct findings *findings, const struct findings *from, enum severity min)
{
	for (size_t i = 0; i < from->count; i++)
		if (from->items[i].severity <= min)
			take(findings, &from->items[i]);
}

bool findings_include(const struct findings *findings, const char *rule, enum severity min)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity <= min && text_equal(findings->items[i].rule, rule))
			return true;
	return false;
}

void findings_take_news(struct findings *findings, const struct findings *from, enum severity min)
{
	struct findings news = findings_like(findings);
	size_t kept = 0;

	for (size_t i = 0; i < from->count; i++) {
		const struct finding *found = &from->items[i];

		if (found->severity <= min &&
		    !findings_include(findings, found->rule, found->severity))
			findings_append(&news, *found);
	}
	/* A graver finding takes the place of a milder one under its rule. */
	for (size_t i = 0; i < findings->count; i++)
		if (!findings_include(&news, findings->items[i].rule, SEVERITY_NOTE))
			own_items(findings)[kept++] = findings->items[i];
	findings->count = kept;
	findings_take(findings, &news, min);
}

void findings_drop(struct findings *findings, bool (*unwanted)(const struct finding *finding))
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (!unwanted(&findings->items[i]))
			own_items(findings)[kept++] = findings->items[i];
	findings->count = kept;
}

void findings_advise(struct findings *findings, const struct finding *finding, const char *advice)
{
	own_items(findings)[finding - findings->items].advice =
		text_printable(findings->arena, advice);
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

const char *finding_text(struct arena *arena, const struct finding *finding)
{
	struct text text = { .arena = arena };

	if (finding->place.file)
		text_add(&text, "%s:", text_printable(arena, finding->place.file));
	if (finding->place.line)
		text_add(&text, "%ld:", finding->place.line);
	text_separate(&text, " ");
	text_add(&text, "%s", finding->message);
	if (finding->advice)
		text_add(&text, "; %s", finding->advice);
	return text_string(&text);
}

const char *finding_line(struct arena *arena, const struct finding *finding)
{
	return text_format(arena, "%s [%s]", finding_text(arena, finding), finding->rule);
}
