#include "launcher/rehearse/marks.h"

#include <ctype.h>
#include <string.h>

#include "core/base/file.h"
#include "core/command/shell.h"
#include "core/flags/flag.h"
#include "launcher/rehearse/common_words.h"

#define DIGITS "0123456789"
#define MARK_DIGITS 3
#define MAX_CAUSES_NAMED 3

struct follower {
	struct arena *arena;
	const struct start *traced;
	struct doubts doubts;
};

const char *mark_text(struct arena *arena, long guess, bool is_open)
{
	return text_format(arena, MARK "%0*ld", MARK_DIGITS, 2 * guess + is_open);
}

long mark_number(struct arena *arena, const char *text)
{
	while (text && (text = strstr(text, MARK))) {
		text += strlen(MARK);
		if (strspn(text, DIGITS) >= MARK_DIGITS)
			return number_or(arena_strndup(arena, text, MARK_DIGITS), 0, LIMIT_SIZE,
					 -1);
	}
	return -1;
}

const char *mark_unset_name(const char *word)
{
	const char *name = text_after(word, UNSET_MARK);

	if (!name || !variable_name_is_valid(name))
		return NULL;
	return name;
}

const char *flag_in_word(struct arena *arena, const char *word)
{
	const char *name = text_before_equals(arena, word);
	const char *letters = name + strspn(name, "-+~");

	if (!isalpha((unsigned char)*letters) || strpbrk(name, " /"))
		return NULL;
	if (*word == '-' || strchr(word, '='))
		return name;
	return NULL;
}

static const struct guess *guess_behind(const struct follower *follower, const char *text)
{
	long number = mark_number(follower->arena, text);

	if (number < 0 || (size_t)number / 2 >= follower->traced->guess_count)
		return NULL;
	return &follower->traced->guesses[number / 2];
}

/* A text tool loses a mark's digits, and then any guess that marked something may be the cause. */
static const char *reason_behind(const struct follower *follower, const char *text)
{
	const struct start *traced = follower->traced;
	const struct guess *guess = guess_behind(follower, text);
	struct words reasons = { 0 };

	/* A guess about a marked path has the cause of that mark. */
	while (guess && guess_behind(follower, guess->reason) &&
	       guess_behind(follower, guess->reason) < guess)
		guess = guess_behind(follower, guess->reason);
	if (guess)
		return guess->reason;
	for (size_t i = 0;
	     traced->guesses && i < traced->guess_count && reasons.count < MAX_CAUSES_NAMED; i++)
		if (traced->guesses[i].marks && !words_contain(&reasons, traced->guesses[i].reason))
			words_add(follower->arena, &reasons, traced->guesses[i].reason);
	if (!reasons.count)
		return start_by_stand_ins(follower->arena, traced);
	return words_join(follower->arena, &reasons, ", and ");
}

static void doubt_name(struct follower *follower, struct variables *names, const char *name,
		       const char *marked_text)
{
	doubt_add_named(follower->arena, names, name, reason_behind(follower, marked_text));
}

/*
 * A mark that is not a flag's first value may stand for more flags. Those could override earlier
 * ones, since the last value of a flag wins.
 */
static void add_loose_mark(struct follower *follower, const char *mark,
			   const struct variables *earlier)
{
	const struct guess *guess = guess_behind(follower, mark);
	bool is_open = !guess || mark_number(follower->arena, mark) % 2;

	if (is_open)
		doubt_add(&follower->doubts.more_flags, reason_behind(follower, mark));
	for (size_t i = 0; is_open && i < earlier->count; i++)
		doubt_name(follower, &follower->doubts.flags, earlier->items[i].name, mark);
	for (size_t i = 0; guess && i < guess->flags.count; i++)
		doubt_name(follower, &follower->doubts.flags, guess->flags.items[i], mark);
}

static bool is_bare_mark(const char *word)
{
	return text_after(word, MARK) && !word[strspn(word, DIGITS)];
}

/*
 * Each flag with the text of its values. For the tracing take, `plain` is this function's result
 * for the first take; otherwise it is NULL.
 */
static struct variables read_flags(struct follower *follower, const struct words *words,
				   const struct variables *plain)
{
	struct arena *arena = follower->arena;
	struct variables flags = { 0 };
	const char *flag = NULL;
	bool wants_value = false;

	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		const char *named = flag_in_word(arena, word);
		bool is_key = named && *word != '-';

		/* The comparison with the marked take has its doubt already. */
		if (!wants_value && mark_unset_name(word))
			continue;
		if (named && !(is_key && wants_value && flag_find(flag, NULL) != FLAG_COUNT)) {
			flag = named;
			wants_value = text_equal(word, flag) && flag_arity(flag);
			/* A flag that smoe does not know may be a switch. */
			if (plain && flag_find(flag, NULL) == FLAG_COUNT)
				wants_value &= !text_equal(variables_value(plain, flag), word);
		} else if (plain && !wants_value && is_bare_mark(word)) {
			add_loose_mark(follower, word, &flags);
			if (!flag || flag_arity(flag) >= 0)
				continue;
		} else {
			wants_value = false;
		}
		if (!flag)
			continue;
		const char *before = variables_value(&flags, flag);
		if (before)
			word = text_format(arena, "%s %s", before, word);
		variables_set(arena, &flags, flag, word);
	}
	return flags;
}

static bool differs(const char *ours, const char *theirs)
{
	return !(ours && strstr(ours, UNKNOWN)) && !text_equal(ours, theirs);
}

static void compare_flags(struct follower *follower, const struct start *start)
{
	struct variables ours = read_flags(follower, &start->words, NULL);
	struct variables theirs = read_flags(follower, &follower->traced->words, &ours);

	for (size_t i = 0; i < ours.count; i++) {
		const char *value = variables_value(&theirs, ours.items[i].name);

		if (differs(ours.items[i].value, value))
			doubt_name(follower, &follower->doubts.flags, ours.items[i].name, value);
	}
	for (size_t i = 0; i < theirs.count; i++)
		if (!variables_find(&ours, theirs.items[i].name))
			doubt_name(follower, &follower->doubts.flags, theirs.items[i].name,
				   theirs.items[i].value);
}

static void compare_variable(struct follower *follower, const char *name,
			     const struct variables *ours, const struct variables *theirs)
{
	static const char *const bookkeeping[] = {
		CONTEXT_STEP,	    CONTEXT_MARK,    CONTEXT_TEST,
		CONTEXT_TRACED,	    CONTEXT_UNSET,   CONTEXT_OPTIONS,
		CONTEXT_CWD,	    CONTEXT_DECIDED, CONTEXT_SCRIPT,
		CONTEXT_PYTHONPATH, CONTEXT_PYTHON,  CONTEXT_PATCHED,
		CONTEXT_LINE,	    CONTEXT_ENTERED, NULL
	};
	const char *value = variables_value(theirs, name);

	/* An image may set one that is unset here, which no guess of the script's causes. */
	if (!variables_find(ours, name) && text_equal(value, MARK))
		return;
	if (!is_one_of(name, bookkeeping) && differs(variables_value(ours, name), value))
		doubt_name(follower, &follower->doubts.variables, name, value);
}

static void compare_variables(struct follower *follower, const struct variables *ours,
			      const struct variables *theirs)
{
	for (size_t i = 0; i < ours->count; i++)
		compare_variable(follower, ours->items[i].name, ours, theirs);
	for (size_t i = 0; i < theirs->count; i++)
		compare_variable(follower, theirs->items[i].name, ours, theirs);
}

/* Compares the words before the first flag, but not their directories. */
static bool runs_same_program(struct arena *arena, const struct words *ours,
			      const struct words *theirs)
{
	for (size_t i = 0; i < ours->count; i++) {
		const char *word = ours->items[i];

		if (flag_in_word(arena, word) && (text_after(word, "--") || *word != '-'))
			break;
		if (i == theirs->count || differs(path_base(word), path_base(theirs->items[i])))
			return false;
	}
	return true;
}

/* Whether this option of a launcher's may change how many tasks start, where, or with what. */
static bool shapes_step(const char *option)
{
	static const char *const parts[] = { "chdir", "container", "env", "export", "gpu",  "gres",
					     "het",   "job",	   "moe", "multi",  "node", "task",
					     "host",  "map",	   "ppn", NULL };

	return text_has_any(option, parts) || !text_after(option, "--");
}

static bool has_same_step(const struct follower *follower)
{
	struct words marks =
		words_split(follower->arena,
			    variables_value(&follower->traced->variables, CONTEXT_OPTIONS), " ");

	for (size_t i = 0; i < marks.count; i++) {
		const struct guess *guess = guess_behind(follower, marks.items[i]);

		if (!guess || !guess->flags.count)
			return false;
		for (size_t j = 0; j < guess->flags.count; j++)
			if (shapes_step(guess->flags.items[j]))
				return false;
	}
	return true;
}

/* Why the tracing take could not bound its guesses, or one decides on this start; else NULL. */
static const char *whole_doubt(const struct follower *follower)
{
	const struct start *traced = follower->traced;
	const char *reason = traced->doubts.whole;
	const char *numbers =
		text_format(follower->arena, "%s%s",
			    text_or_else(variables_value(&traced->variables, CONTEXT_DECIDED), ""),
			    text_or_else(variables_value(&traced->last, CONTEXT_DECIDED), ""));
	struct words deciding = words_split(follower->arena, numbers, " ,");

	if (!traced->is_untraceable && !deciding.count)
		return NULL;
	if (!traced->is_untraceable)
		reason = mark_text(follower->arena, number_or(deciding.items[0], 0, MAX_GUESSES, 0),
				   false);
	if (mark_number(follower->arena, reason) >= 0)
		return reason_behind(follower, reason);
	return reason;
}

struct doubts marks_follow(struct arena *arena, const struct start *start,
			   const struct start *traced)
{
	struct follower follower = { .arena = arena, .traced = traced };
	struct doubts untraced = start->doubts;

	untraced.whole = whole_doubt(&follower);
	if (untraced.whole)
		return untraced;
	if (!runs_same_program(arena, &start->words, &traced->words) || !has_same_step(&follower) ||
	    !start->last.count != !traced->last.count)
		return start->doubts;
	follower.doubts.flags = variables_copy(arena, &start->doubts.flags);
	follower.doubts.more_flags = start->doubts.more_flags;
	follower.doubts.environment = traced->doubts.environment;
	compare_flags(&follower, start);
	compare_variables(&follower, &start->variables, &traced->variables);
	compare_variables(&follower, &start->last, &traced->last);
	return follower.doubts;
}
