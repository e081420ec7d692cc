/* What Megatron-LM's parser refuses: a flag that it lacks, a word too many, or a bad value. */
#include <string.h>

#include "core/recipe/redact.h"
#include "core/rules/flag_check.h"
#include "core/rules/operand.h"

/* Finding the nearest flag is slow, and a list of faults longer than this helps nobody. */
#define MAX_FAULTS 8
#define MAX_SLIPS 2

/* `format` continues "WORD (argument N)". */
PRINTF_LIKE(6, 7)
static void add_fault(struct flag_check *check, const struct argument *argument, size_t value,
		      struct hit hit, const char *word, const char *format, ...)
{
	struct arena *arena = check->situation.arena;
	struct text message = { .arena = arena };

	text_add(&message, "'%s' ", text_excerpt(arena, word));
	if (check->start->entry == ENTRY_LATER || argument->place < check->start->first_own)
		text_add(&message, "among the recipe's flags ");
	else
		text_add(&message, "(argument %zu) ",
			 argument->place - check->start->first_own + 1 +
				 (argument->attached ? 0 : value));
	TEXT_ADD_ARGUMENTS(&message, format);
	hit.message = text_string(&message);
	if (argument->spelling)
		words_add(arena, &hit.flags, argument->spelling);
	APPEND(arena, check->hits, check->hit_count, hit);
}

/* The user's own script may take other words, or read a flag in its own way. */
static struct hit parser_hit(const struct flag_check *check, enum rule_id rule, bool certain)
{
	certain &= check->start->entry != ENTRY_OWN || check->whole;
	return (struct hit){ .rule = rule,
			     .releases = check->releases,
			     .certain = certain ? check->releases : 0 };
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
		size_t distance = strlen(bare) > 4 && text_after(flag->name, dashed)
					  ? (MAX_SLIPS + 1UL) * !text_equal(flag->name, dashed)
					  : words_distance(flag->name, dashed);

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
	const struct trainer_start *start = check->start;
	unsigned stated = start->plan->release;
	bool slip = false;
	const char *nearest = nearest_flag(check, argument->spelling, &slip);
	struct hit hit =
		parser_hit(check, RULE_FLAG_UNKNOWN, stated && (slip || start->entry < ENTRY_OWN));

	if (start->entry == ENTRY_OWN && !check->whole && !slip)
		return;
	add_fault(check, argument, 0, hit, argument->spelling, "is no flag of Megatron-LM %s; %s",
		  releases_in_words(arena, check->releases),
		  nearest ? text_format(arena, "did you mean %s?", nearest)
			  : "drop it, unless your script adds it");
}

/* Unless a release is stated, what only older ones lack is no fault: it tells which one runs. */
static bool note_lacking(struct flag_check *check, unsigned lacking)
{
	check->lacking |= lacking;
	return lacking & (check->start->plan->release ? check->releases : NEWEST_RELEASE);
}

static void check_release(struct flag_check *check, const struct argument *argument)
{
	struct arena *arena = check->situation.arena;
	unsigned having = flag_table[argument->id].form.releases;
	unsigned lacking = check->releases & ~having;
	struct hit hit = parser_hit(check, RULE_FLAG_UNKNOWN, check->start->plan->release);

	hit.names_releases = true;
	if (note_lacking(check, lacking))
		add_fault(check, argument, 0, hit, argument->spelling,
			  "is no flag of Megatron-LM %s, only of %s; drop it, or use that release",
			  releases_in_words(arena, lacking), releases_in_words(arena, having));
}

/* A fork that adds flags adds choices too. */
static bool seems_a_fork(const struct flag_check *check)
{
	const struct arguments *arguments = &check->situation.arguments;

	for (size_t i = 0; !check->start->plan->release && i < arguments->count; i++)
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
	add_fault(check, argument, at + 1, hit, value, "is no choice of %s%s, which takes %s%s",
		  argument->spelling,
		  taking ? text_format(arena, " in Megatron %s", releases_in_words(arena, lacking))
			 : "",
		  words_alternatives(arena, &choices),
		  taking ? "" : words_suggest(arena, &choices, value));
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
	const struct flag_form *form = flag_form(argument->id, check->start->plan->release);
	const struct words *values = &argument->values;
	size_t least = form->arity < 0 ? form->arity == ONE_OR_MORE : (size_t)form->arity;
	bool expands = false;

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
	bool own = check->start->entry == ENTRY_OWN;

	/* A variable may hold the flag that takes it, and a script may take words of its own. */
	if (word_is_unexpanded(word) || (before && !before->spelling) || (own && !after_flag))
		return;
	const char *why = "";
	if (after_flag)
		why = text_format(arena,
				  flag_table[before->id].form.arity ? ", since %s has its value"
								    : ", since %s is a switch",
				  before->spelling);
	add_fault(check, argument, 0,
		  parser_hit(check, RULE_STRAY_WORD, !own || !flag_table[before->id].form.arity),
		  redact_word(arena, word), "belongs to no flag%s; drop it", why);
}

void flag_check_syntax(struct flag_check *check)
{
	const struct arguments *arguments = &check->situation.arguments;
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
