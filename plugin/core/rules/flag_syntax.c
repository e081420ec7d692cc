/* What Megatron-LM's parser refuses: a flag that it lacks, a word too many, or a bad value. */
#include <string.h>

#include "core/recipe/redact.h"
#include "core/rules/flag_check.h"
#include "core/rules/operand.h"

/* Finding the nearest flag is slow, and a list of faults longer than this helps nobody. */
#define MAX_FAULTS 8
#define MAX_SLIPS 2
#define MIN_ABBREVIATION_BYTES 7 /* with its dashes */

/* `format` continues "WORD (argument N)". */
PRINTF_LIKE(6, 7)
static void add_fault(struct flag_check *check, const struct argument *argument, size_t value,
		      struct hit hit, const char *word, const char *format, ...)
{
	struct arena *arena = check->situation.arena;
	struct text message = { .arena = arena };

	/* In --flag=VALUE the value has the flag's place. */
	if (argument->attached)
		value = 0;
	text_add(&message, "'%s' ", text_excerpt(arena, word));
	if (argument->place < check->run->first_own)
		text_add(&message, "among the recipe's flags ");
	else
		text_add(&message, "(argument %zu) ",
			 argument->place - check->run->first_own + 1 + value);
	TEXT_ADD_ARGUMENTS(&message, format);
	hit.message = text_string(&message);
	if (argument->spelling) {
		words_add(arena, &hit.flags, argument->spelling);
		hit.doubt = run_presence_doubt(check->run, argument->spelling);
	} else {
		hit.doubt = run_any_doubt(arena, check->run);
	}
	if (!hit.certain)
		hit.doubt = NULL;
	if (hit.doubt)
		hit.certain = 0;
	APPEND(arena, check->hits, check->hit_count, hit);
}

/* The user's own script may take other words, or read a flag in its own way. */
static struct hit parser_hit(const struct flag_check *check, enum rule_id rule, bool certain)
{
	struct hit hit = { .rule = rule, .releases = check->releases };

	if (certain && !check->keys_alone && (check->run->entry != ENTRY_OWN || check->whole))
		hit.certain = check->releases;
	return hit;
}

/* An abbreviation is near its flag however much it leaves off, but is no slip. */
static size_t distance_to(const char *flag, const char *typed)
{
	const char *left_off = text_after(flag, typed);

	if (left_off && *left_off && strlen(typed) >= MIN_ABBREVIATION_BYTES)
		return MAX_SLIPS + 1;
	return words_distance(flag, typed);
}

/* The flag that was most likely meant: with dashes, in full, or a few slips away. */
static const char *nearest_flag(const struct flag_check *check, const char *spelling, bool *slip)
{
	struct arena *arena = check->situation.arena;
	const char *bare = text_lower(arena, text_excerpt(arena, spelling + strspn(spelling, "-")));
	char *dashed = arena_strdup(arena, text_format(arena, "--%s", bare));
	const char *nearest = NULL;
	size_t least = strlen(dashed) / 3;

	for (char *at = dashed; (at = strchr(at, '_'));)
		*at = '-';
	for (const struct flag *flag = flag_table; flag < flag_table + FLAG_COUNT; flag++) {
		if (!(flag->form.releases & check->releases))
			continue;
		size_t distance = distance_to(flag->name, dashed);

		if (distance <= least && (!nearest || distance < least)) {
			nearest = flag->name;
			least = distance;
		}
	}
	*slip = nearest && least <= MAX_SLIPS;
	return nearest;
}

static void check_unknown(struct flag_check *check, const struct argument *argument)
{
	struct arena *arena = check->situation.arena;
	const struct run *run = check->run;
	unsigned stated = run->plan.release;
	bool slip = false;
	const char *nearest = nearest_flag(check, argument->spelling, &slip);
	struct hit hit = parser_hit(check, RULE_FLAG_UNKNOWN,
				    stated && (slip || entry_adds_no_flags(run->entry)));

	if (run->entry == ENTRY_OWN && !check->whole && !slip)
		return;
	const char *way = "drop it, unless your script adds it";
	if (nearest)
		way = text_format(arena, "did you mean %s?", nearest);
	add_fault(check, argument, 0, hit, argument->spelling, "is no flag of Megatron-LM %s; %s",
		  releases_in_words(arena, check->releases), way);
}

/* Unless a release is stated, what only older ones lack is no fault: it tells which one runs. */
static bool note_lacking(struct flag_check *check, unsigned lacking)
{
	check->lacking |= lacking;
	if (check->run->plan.release)
		return lacking & check->releases;
	return lacking & NEWEST_RELEASE;
}

static void check_release(struct flag_check *check, const struct argument *argument)
{
	struct arena *arena = check->situation.arena;
	unsigned having = flag_table[argument->id].form.releases;
	unsigned lacking = check->releases & ~having;
	struct hit hit = parser_hit(check, RULE_FLAG_UNKNOWN, check->run->plan.release);

	hit.names_releases = true;
	if (note_lacking(check, lacking))
		add_fault(check, argument, 0, hit, argument->spelling,
			  "is no flag of Megatron-LM %s, only of %s; drop it, or use that release",
			  releases_in_words(arena, lacking), releases_in_words(arena, having));
}

/* A fork that adds flags adds choices too. */
static bool seems_a_fork(const struct flag_check *check)
{
	const struct arguments *arguments = &check->run->flags.arguments;

	for (size_t i = 0; !check->run->plan.release && i < arguments->count; i++)
		if (arguments->items[i].id == FLAG_COUNT && arguments->items[i].spelling)
			return true;
	return false;
}

static void check_choice(struct flag_check *check, const struct argument *argument, size_t at)
{
	struct arena *arena = check->situation.arena;
	const char *value = argument->values.items[at];
	unsigned having = flag_table[argument->id].form.releases;
	unsigned taking = 0;

	for (unsigned release = 1; release & ALL_RELEASES; release <<= 1) {
		const char *choices = form_choices(flag_form(argument->id, release));

		if (release & having && (!*choices || comma_list_has(choices, value)))
			taking |= release;
	}
	unsigned lacking = check->releases & having & ~taking;
	if (!lacking || (taking && !note_lacking(check, lacking)))
		return;
	unsigned newest = 1U << (31 - __builtin_clz(lacking));
	struct words choices =
		words_split(arena, form_choices(flag_form(argument->id, newest)), ",");
	struct hit hit = parser_hit(check, RULE_VALUE_CHOICE,
				    !(taking & check->releases) && !seems_a_fork(check));

	hit.names_releases = true;
	if (taking)
		add_fault(check, argument, at + 1, hit, value,
			  "is no choice of %s in Megatron %s, which takes %s", argument->spelling,
			  releases_in_words(arena, lacking), words_alternatives(arena, &choices));
	else
		add_fault(check, argument, at + 1, hit, value,
			  "is no choice of %s, which takes %s%s", argument->spelling,
			  words_alternatives(arena, &choices),
			  words_suggest(arena, &choices, value));
}

/* What the value should be, if it is not. */
static const char *wanted_type(enum flag_kind kind, const char *value)
{
	double number = 0;

	if (kind == KIND_INTEGER && !word_is_number(value, kind, &number))
		return "a whole number";
	if (kind == KIND_REAL && !word_is_number(value, kind, &number))
		return "a number";
	if (kind == KIND_PATTERN && !word_is_number(value, KIND_INTEGER, &number) &&
	    (!strchr(value, '[') || value[strspn(value, "0123456789,[]()*+")]))
		return "a whole number, or a list such as [0]*3+[1]*58 without spaces";
	if (kind == KIND_PAIR && value[strspn(value, "0123456789,+-() ")])
		return "whole numbers with commas between them";
	return NULL;
}

static void check_values(struct flag_check *check, const struct argument *argument)
{
	const struct flag_form *form = flag_form(argument->id, check->run->plan.release);
	const struct words *values = &argument->values;
	size_t least = form->arity == ONE_OR_MORE;
	bool expands = false;

	if (form->arity > 0)
		least = (size_t)form->arity;
	for (size_t i = 0; i < values->count; i++)
		expands |= word_is_unexpanded(values->items[i]);
	if (!form->arity && values->count)
		add_fault(check, argument, 0, parser_hit(check, RULE_VALUE_MISSING, true),
			  argument->spelling,
			  "is a switch, and takes no =VALUE; give it alone, or drop it");
	else if (values->count < least && !expands)
		add_fault(check, argument, 0, parser_hit(check, RULE_VALUE_MISSING, true),
			  argument->spelling, "needs %zu value%s after it", least,
			  plural((long)least));
	for (size_t i = 0; form->arity && i < values->count && check->hit_count < MAX_FAULTS; i++) {
		const char *wanted = wanted_type(form->kind, values->items[i]);

		if (word_is_unexpanded(values->items[i]))
			continue;
		if (wanted)
			add_fault(check, argument, i + 1, parser_hit(check, RULE_VALUE_TYPE, true),
				  values->items[i], "is no value for %s; give %s",
				  argument->spelling, wanted);
		else if (*form_choices(form))
			check_choice(check, argument, i);
	}
}

static void check_stray(struct flag_check *check, const struct argument *argument,
			const struct argument *before)
{
	struct arena *arena = check->situation.arena;
	const char *word = argument->values.items[0];
	bool after_flag = before && before->id != FLAG_COUNT;
	bool own = check->run->entry == ENTRY_OWN;

	/* A variable may hold the flag that takes it, and a script may take words of its own. */
	if (word_is_unexpanded(word) || (before && !before->spelling) || (own && !after_flag))
		return;
	const char *why = "";
	if (after_flag && flag_table[before->id].form.arity)
		why = text_format(arena, ", since %s has its value", before->spelling);
	else if (after_flag)
		why = text_format(arena, ", since %s is a switch", before->spelling);
	add_fault(check, argument, 0,
		  parser_hit(check, RULE_STRAY_WORD, !own || !flag_table[before->id].form.arity),
		  redact_word(arena, word), "belongs to no flag%s; drop it", why);
}

void flag_check_syntax(struct flag_check *check)
{
	const struct arguments *arguments = &check->run->flags.arguments;
	size_t unknown = 0;

	for (size_t i = 0; i < arguments->count && check->hit_count < MAX_FAULTS; i++) {
		const struct argument *argument = &arguments->items[i];

		if (!argument->spelling) {
			check_stray(check, argument, i ? argument - 1 : NULL);
		} else if (argument->id != FLAG_COUNT) {
			check_release(check, argument);
			check_values(check, argument);
		} else if (!word_is_unexpanded(argument->spelling) && unknown++ < MAX_FAULTS) {
			check_unknown(check, argument);
		}
	}
}
