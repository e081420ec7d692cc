#include "launcher/rehearse/certainty.h"

#include <string.h>

#include "launcher/rehearse/start_verdict.h"

#define UNKNOWN_FLAGS UNKNOWN "_ARGS" /* for any number of words */
#define MAX_FAILING_TAKES 16

/* Keeps the name of a NAME=VALUE, and the directories that two paths share. */
static const char *common_text(struct arena *arena, const char *a, const char *b)
{
	size_t shared = 0;

	if (text_equal(a, b))
		return a;
	for (size_t i = 0; b && a[i] && a[i] == b[i]; i++)
		if (a[i] == '=' || a[i] == '/')
			shared = i + 1;
	if (!shared && (*a == '-' || (b && *b == '-')))
		return UNKNOWN_FLAGS;
	return text_format(arena, "%.*s" UNKNOWN, (int)shared, a);
}

static struct words common_words(struct arena *arena, const struct words *a, const struct words *b)
{
	size_t shorter = a->count < b->count ? a->count : b->count;
	struct words common = { 0 };
	size_t end = 0;

	if (a->count == b->count) {
		for (size_t i = 0; i < a->count; i++)
			words_add(arena, &common, common_text(arena, a->items[i], b->items[i]));
		return common;
	}
	while (common.count < shorter && text_equal(a->items[common.count], b->items[common.count]))
		words_add(arena, &common, a->items[common.count]);
	while (common.count + end < shorter &&
	       text_equal(a->items[a->count - 1 - end], b->items[b->count - 1 - end]))
		end++;
	words_add(arena, &common, UNKNOWN_FLAGS);
	words_add_all(arena, &common, words_after(*a, a->count - end));
	return common;
}

static void compare_variables(struct arena *arena, struct variables *ours,
			      const struct variables *theirs)
{
	for (size_t i = 0; i < ours->count; i++) {
		struct variable *variable = &ours->items[i];

		if (!text_equal(variable->name, CONTEXT_LINE))
			variable->value = common_text(arena, variable->value,
						      variables_value(theirs, variable->name));
	}
	for (size_t i = 0; i < theirs->count; i++)
		if (!variables_find(ours, theirs->items[i].name))
			variables_set(arena, ours, theirs->items[i].name, UNKNOWN);
}

static void compare_starts(struct arena *arena, struct start *start, const struct start *other)
{
	start->words = common_words(arena, &start->words, &other->words);
	doubt_add(&start->doubt, other->doubt);
	compare_variables(arena, &start->variables, &other->variables);
	if (start->last.count)
		compare_variables(arena, &start->last, &other->last);
}

/* A take in which the job fails early says nothing against the starts that it never came to. */
static void compare_takes(struct arena *arena, struct outcome *outcome, const struct outcome *other,
			  bool may_fail)
{
	bool agrees = other->start_count == outcome->start_count ||
		      (may_fail && other->status && other->start_count);

	for (size_t i = 0; i < outcome->start_count; i++) {
		if (!agrees)
			doubt_add(&outcome->starts[i].doubt,
				  other->ending == ENDING_CUT ? CUT_SHORT : BY_STAND_INS);
		else if (i < other->start_count)
			compare_starts(arena, &outcome->starts[i], &other->starts[i]);
	}
}

/* The program whose failure ended a take succeeds in the next, so that later ones are tried too. */
static struct outcome failing_take(const struct take_setup *setup)
{
	struct outcome outcome = { 0 };
	struct words spared = { 0 };
	struct error error;

	while (spared.count < MAX_FAILING_TAKES &&
	       take_run(setup, TAKE_FAILING, &spared, &outcome, &error) && !outcome.start_count &&
	       outcome.ran.count)
		words_add(setup->arena, &spared, outcome.ran.items[outcome.ran.count - 1]);
	return outcome;
}

void certainty_settle(const struct take_setup *setup, struct outcome *outcome)
{
	struct outcome marked;
	struct error error;

	take_run(setup, TAKE_MARKED, NULL, &marked, &error);
	outcome->guessed |=
		marked.guessed || marked.ending == ENDING_CUT ||
		(!outcome->start_count && (marked.start_count || marked.status != outcome->status));
	compare_takes(setup->arena, outcome, &marked, false);
	if (!outcome->ran.count)
		return;
	struct outcome failing = { 0 };
	if (outcome->start_count)
		failing = failing_take(setup);
	else
		take_run(setup, TAKE_FAILING, NULL, &failing, &error);
	outcome->guessed |= !outcome->start_count && failing.start_count;
	compare_takes(setup->arena, outcome, &failing, true);
}

static const char *line_of(const struct start *start)
{
	return variables_value(&start->variables, CONTEXT_LINE);
}

static bool is_same_start(struct arena *arena, const struct start *a, const struct start *b)
{
	for (size_t i = 0; i < a->variables.count; i++) {
		const struct variable *variable = &a->variables.items[i];

		if (!comma_list_has(CONTEXT_LINE "," CONTEXT_STEP, variable->name) &&
		    !text_equal(variable->value, variables_value(&b->variables, variable->name)))
			return false;
	}
	return a->variables.count == b->variables.count &&
	       text_equal(words_join(arena, &a->words, "\n"), words_join(arena, &b->words, "\n"));
}

/* Trying the same command again is no way out, and neither is going on to the next step. */
static bool falls_back(struct arena *arena, const struct outcome *usual,
		       const struct outcome *failed, size_t index)
{
	if (failed->start_count <= index + 1 || failed->start_count < usual->start_count)
		return false;
	const struct start *first = &failed->starts[index];
	const struct start *next = first + 1;

	if (!start_states_a_job(arena, next) || is_same_start(arena, first, next))
		return false;
	return failed->start_count > usual->start_count ||
	       !text_equal(line_of(next), line_of(&usual->starts[index + 1]));
}

void certainty_try_without(const struct take_setup *setup, struct outcome *outcome, size_t index)
{
	struct take_setup failing = *setup;
	struct outcome failed;
	struct error error;

	failing.failing_start = index + 1;
	take_run(&failing, TAKE_PLAUSIBLE, NULL, &failed, &error);
	if (falls_back(setup->arena, outcome, &failed, index))
		doubt_add(&outcome->starts[index].doubt,
			  "the script starts another trainer if this one fails");
}

static void inherit_variables(struct variables *ours, const struct variables *settled)
{
	for (size_t i = 0; i < ours->count; i++) {
		struct variable *variable = &ours->items[i];

		const char *earlier = variables_value(settled, variable->name);

		if (earlier && strstr(earlier, UNKNOWN))
			variable->value = earlier;
	}
}

static bool differ_only_in_unknowns(const struct words *words, const struct words *settled)
{
	for (size_t i = 0; words->count == settled->count && i < words->count; i++)
		if (!text_equal(words->items[i], settled->items[i]) &&
		    !strstr(settled->items[i], UNKNOWN))
			return false;
	return words->count == settled->count;
}

bool certainty_inherit(struct outcome *outcome, const struct outcome *settled)
{
	if (outcome->start_count != settled->start_count || outcome->status != settled->status)
		return false;
	for (size_t i = 0; i < outcome->start_count; i++)
		if (!differ_only_in_unknowns(&outcome->starts[i].words, &settled->starts[i].words))
			return false;
	outcome->guessed |= settled->guessed;
	for (size_t i = 0; i < outcome->start_count; i++) {
		struct start *start = &outcome->starts[i];

		start->words = settled->starts[i].words;
		doubt_add(&start->doubt, settled->starts[i].doubt);
		inherit_variables(&start->variables, &settled->starts[i].variables);
		inherit_variables(&start->last, &settled->starts[i].last);
	}
	return true;
}
