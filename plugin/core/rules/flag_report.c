/* Turns what the flag rules find into errors and warnings, by the releases that each holds in. */
#include "core/rules/flag_check.h"

const char *releases_in_words(struct arena *arena, unsigned releases)
{
	unsigned lowest = releases & -releases;
	unsigned later = (releases + lowest) & releases;

	if (!later)
		return releases_text(arena, releases);
	return text_format(arena, "%s, %s", releases_text(arena, releases & ~later),
			   releases_in_words(arena, later));
}

static bool is_same_fault(const struct hit *a, const struct hit *b)
{
	return text_equal(rules[a->rule].name, rules[b->rule].name) &&
	       rules[a->rule].severity == rules[b->rule].severity && !(a->releases & b->releases);
}

void flag_check_add(struct flag_check *check, struct hit hit)
{
	for (size_t i = 0; i < check->hit_count; i++) {
		struct hit *known = &check->hits[i];

		if (!is_same_fault(known, &hit))
			continue;
		unsigned releases = known->releases | hit.releases;
		unsigned certain = known->certain | hit.certain;

		if (hit.releases > known->releases)
			*known = hit;
		known->releases = releases;
		known->certain = certain;
		return;
	}
	APPEND(check->situation.arena, check->hits, check->hit_count, hit);
}

/* The releases that could parse the command. Where none could, it is for a fork of any. */
static unsigned viable(const struct flag_check *check)
{
	unsigned left = check->releases & ~check->lacking;

	return left ? left : check->releases;
}

static bool refuses_everywhere(const struct flag_check *check, unsigned certain)
{
	return !(viable(check) & ~certain);
}

static bool is_worth_saying(const struct flag_check *check, const struct hit *hit)
{
	bool planned = check->start->planned.count > 0;

	for (size_t i = 0; planned && i < hit->flags.count; i++)
		planned = words_contain(&check->start->planned, hit->flags.items[i]);
	if (planned && !check->start->plan->release)
		return hit->releases & NEWEST_RELEASE;
	return hit->names_releases || hit->releases & viable(check);
}

/* Under one of the first `count` findings. */
static bool is_reported(const struct findings *findings, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (findings->items[i].severity != SEVERITY_NOTE &&
		    text_equal(findings->items[i].rule, name))
			return true;
	return false;
}

static void report(const struct flag_check *check, const struct hit *hit, bool fatal,
		   struct findings *findings)
{
	static const char *const remarks[] = {
		[RULE_KIND_FAULT] = " (a fault of Megatron's own)", [RULE_KIND_ADVICE] = NULL
	};
	struct arena *arena = findings->arena;
	const char *remark = remarks[rules[hit->rule].kind];
	bool everywhere = check->start->plan->release ? rules[hit->rule].releases == ALL_RELEASES ||
								!rules[hit->rule].releases
						      : refuses_everywhere(check, hit->releases);
	const char *where = everywhere || hit->names_releases
				    ? ""
				    : text_format(arena, "in Megatron %s, ",
						  releases_in_words(arena, hit->releases));
	const struct words *skips = findings->skips;

	/* What is no error anyway does not say that it is skipped. */
	if (!fatal)
		findings->skips = NULL;
	struct finding *finding = findings_add(findings, hit->rule, "%s%s%s", where, hit->message,
					       remark ? remark : "");
	findings->skips = skips;
	if (!fatal)
		finding->severity = SEVERITY_WARNING;
	finding->flags = hit->flags;
	finding->variable = hit->variable;
}

void flag_check_close(const struct flag_check *check, struct findings *findings)
{
	size_t earlier = findings->count;
	unsigned refusing = 0;
	bool one_suffices = false;

	for (size_t i = 0; i < check->hit_count; i++) {
		refusing |= check->hits[i].certain;
		one_suffices |= refuses_everywhere(check, check->hits[i].certain);
	}
	/* A command that every release refuses is certain to fail, even if their reasons differ. */
	bool together = !one_suffices && refuses_everywhere(check, refusing);

	for (size_t i = 0; i < check->hit_count; i++) {
		const struct hit *hit = &check->hits[i];
		bool fatal = together ? hit->certain & viable(check)
				      : refuses_everywhere(check, hit->certain);

		if ((fatal || is_worth_saying(check, hit)) &&
		    !is_reported(findings, earlier, rules[hit->rule].name))
			report(check, hit, fatal, findings);
	}
}
