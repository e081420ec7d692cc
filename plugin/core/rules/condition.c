/* Reads a condition and answers it in one pass, so that the rows need no preparing at start-up. */
#include "core/rules/condition.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "core/rules/operand.h"

#define MAX_WORD_BYTES 160
#define LARGEST_EXACT 9e15

static const struct term {
	const char *name;
	const char *condition;
} terms[] = {
#define TERM(name, condition) { name, condition },
#include "core/rules/flag_terms.def"
#undef TERM
};

struct reader {
	struct evaluation *evaluation;
	const char *at;
};

static const char *term_find(const char *name)
{
	for (size_t i = 0; *name != '-' && i < COUNT_OF(terms); i++)
		if (*terms[i].name == *name && text_equal(terms[i].name, name))
			return terms[i].condition;
	return NULL;
}

/* Moves past `word` if it comes next. */
static bool take(struct reader *reader, const char *word)
{
	const char *at = reader->at + (*reader->at == ' ');

	if (*at != *word)
		return false;
	const char *rest = text_after(at, word);
	if (!rest || (!strchr("()", *word) && !strchr(" )", *rest)))
		return false;
	reader->at = rest;
	return true;
}

static void take_word(struct reader *reader, char word[MAX_WORD_BYTES])
{
	reader->at += *reader->at == ' ';
	size_t length = strcspn(reader->at, " )");

	reader->evaluation->malformed |= !length || length >= MAX_WORD_BYTES;
	length %= MAX_WORD_BYTES;
	memcpy(word, reader->at, length);
	word[length] = '\0';
	reader->at += length;
}

static struct clue *note(struct reader *reader, const struct operand *operand, const char *name,
			 const char *only)
{
	struct evaluation *evaluation = reader->evaluation;
	struct arena *arena = evaluation->situation->arena;

	if (!evaluation->explains)
		return NULL;
	APPEND(arena, evaluation->clues, evaluation->clue_count,
	       operand_clue(arena, operand, name, only));
	return &evaluation->clues[evaluation->clue_count - 1];
}

/* Lowers `confidence` to that of the number, which is NAN where a flag has no value. */
static double read_number(struct reader *reader, enum confidence *confidence)
{
	bool counted = take(reader, "count");
	char name[MAX_WORD_BYTES];
	double number = 0;
	bool known = false;

	take_word(reader, name);
	struct operand operand = operand_find(reader->evaluation, name);
	if (counted)
		known = operand_count(reader->evaluation->situation->arena, &operand, &number);
	else
		known = operand_number(&operand, &number);
	*confidence = confidence_weaker(*confidence, operand.confidence);
	if (!known)
		*confidence = UNPROVEN;
	note(reader, &operand, name, NULL);
	return number;
}

static bool is_whole(double number)
{
	return number > -LARGEST_EXACT && number < LARGEST_EXACT;
}

static double read_product(struct reader *reader, enum confidence *confidence)
{
	double product = read_number(reader, confidence);

	if (take(reader, "x"))
		return product * read_number(reader, confidence);
	if (!take(reader, "/"))
		return product;
	double divisor = read_number(reader, confidence);
	if (!is_whole(product) || !is_whole(divisor) || !(long)divisor)
		return NAN;
	long quotient = (long)product / (long)divisor;
	return (double)quotient;
}

static enum confidence read_comparison(struct reader *reader, bool wanted)
{
	static const char *const orderings[] = { "<", "<=", "=", ">=", ">", NULL };
	enum confidence confidence = CERTAIN;
	double left = read_product(reader, &confidence);
	char relation[MAX_WORD_BYTES];
	bool holds = false;

	take_word(reader, relation);
	double right = read_product(reader, &confidence);
	if (text_equal(relation, "divides"))
		holds = is_whole(left) && is_whole(right) && (long)left &&
			(long)right % (long)left == 0;
	else if (text_equal(relation, "!="))
		holds = left < right || left > right;
	else if (is_one_of(relation, orderings))
		holds = (*relation == '<' && left < right) || (*relation == '>' && left > right) ||
			(strchr(relation, '=') && left <= right && left >= right);
	else
		reader->evaluation->malformed = true;
	return holds == wanted ? confidence : UNPROVEN;
}

/* The first value that is in the list, or that is not. */
static const char *first_value(const struct operand *operand, const char *list, bool listed)
{
	for (size_t i = 0; i < operand->count; i++)
		if (comma_list_has(list, operand->values[i]) == listed)
			return operand->values[i];
	return NULL;
}

/* What follows a name. Arithmetic is left to read_comparison(). */
static enum confidence read_test(struct reader *reader, const char *name, bool wanted)
{
	struct operand operand = operand_find(reader->evaluation, name);
	enum confidence confidence = operand.confidence;
	char list[MAX_WORD_BYTES];
	bool holds = false;

	if (take(reader, "is") || take(reader, "has")) {
		take_word(reader, list);
		holds = first_value(&operand, list, true) != NULL;
		note(reader, &operand, name, holds ? list : NULL);
	} else if (take(reader, "within")) {
		take_word(reader, list);
		const char *unlisted = first_value(&operand, list, false);
		struct clue *clue = note(reader, &operand, name, unlisted);

		holds = !unlisted;
		if (clue && unlisted) {
			clue->unlisted = unlisted;
			clue->choices = arena_strdup(reader->evaluation->situation->arena, list);
		}
	} else if (take(reader, "contains")) {
		take_word(reader, list);
		holds = operand.count && strstr(operand.values[0], list);
		note(reader, &operand, name, NULL);
	} else {
		holds = operand.given || (operand.is_number && operand.number);
		operand_ignore_values(reader->evaluation, &operand);
		confidence = operand.confidence;
		note(reader, &operand, name, NULL);
	}
	return holds == wanted ? confidence : UNPROVEN;
}

static bool is_arithmetic(struct reader after_name, const char *name)
{
	return text_equal(name, "count") ||
	       (*after_name.at && strchr("<>=!/", after_name.at[1]) && after_name.at[1]) ||
	       take(&after_name, "x") || take(&after_name, "divides");
}

static enum confidence read_chain(struct reader *reader, bool alternatives, bool wanted);

static enum confidence read_factor(struct reader *reader, bool wanted)
{
	char name[MAX_WORD_BYTES];

	if (take(reader, "no") || take(reader, "not"))
		return read_factor(reader, !wanted);
	if (take(reader, "(")) {
		enum confidence inner = read_chain(reader, true, wanted);

		reader->evaluation->malformed |= !take(reader, ")");
		return inner;
	}
	struct reader start = *reader;
	take_word(reader, name);
	if (is_arithmetic(*reader, name)) {
		*reader = start;
		return read_comparison(reader, wanted);
	}
	const char *term = term_find(name);
	if (term)
		return condition_is(reader->evaluation, term, wanted);
	return read_test(reader, name, wanted);
}

/* To the end of the bracket, or also of the alternative. */
static void skip_rest(struct reader *reader, bool to_bracket)
{
	for (int depth = 0; *(reader->at += strcspn(reader->at, "() ")); reader->at++) {
		if (!depth &&
		    (*reader->at == ')' || (!to_bracket && text_after(reader->at, " or "))))
			return;
		depth += (*reader->at == '(') - (*reader->at == ')');
	}
}

static enum confidence combined(enum confidence so_far, enum confidence part, bool every)
{
	if (every)
		return confidence_weaker(so_far, part);
	return part > so_far ? part : so_far;
}

static void drop_clues(struct evaluation *evaluation, size_t first, size_t end)
{
	if (end <= first)
		return;
	memmove(evaluation->clues + first, evaluation->clues + end,
		(evaluation->clue_count - end) * sizeof(*evaluation->clues));
	evaluation->clue_count -= end - first;
}

/*
 * Parts with `or` between them, or else with `and`. Either every part must be as wanted, or the
 * surest one decides and only its clues are kept.
 */
static enum confidence read_chain(struct reader *reader, bool alternatives, bool wanted)
{
	struct evaluation *evaluation = reader->evaluation;
	bool every = alternatives != wanted;
	const char *joiner = alternatives ? "or" : "and";
	enum confidence result = CERTAIN;
	enum confidence final = UNPROVEN; /* no further part can change this result */
	size_t first = evaluation->clue_count;

	if (!every) {
		result = UNPROVEN;
		final = CERTAIN;
	}
	for (bool exception = false;;) {
		size_t own = evaluation->clue_count;
		enum confidence part = UNPROVEN;

		if (alternatives)
			part = read_chain(reader, false, wanted);
		else
			part = read_factor(reader, wanted != exception);
		if (exception || (!every && part <= result))
			evaluation->clue_count = own;
		if (!every && part > result)
			drop_clues(evaluation, first, own);
		result = combined(result, part, every);
		if (result == final && !evaluation->thorough)
			skip_rest(reader, alternatives);
		exception = !alternatives && take(reader, "unless");
		if (!exception && !take(reader, joiner))
			return result;
	}
}

enum confidence condition_is(struct evaluation *evaluation, const char *condition, bool wanted)
{
	struct reader reader = { evaluation, condition };

	if (!*condition)
		return wanted ? CERTAIN : UNPROVEN;
	enum confidence result = read_chain(&reader, true, wanted);
	evaluation->malformed |= *reader.at != '\0';
	return result;
}

const char *condition_text(struct arena *arena, const char *condition)
{
	static const char *const spoken[][2] = { { "blackwell", "a Blackwell GPU" },
						 { "dense_layers", "a dense layer" },
						 { "divides", "to divide" },
						 { "count", "the count of" },
						 { "has", "with" },
						 { "is", "" } };
	static const char *const before_values[] = { "is", "has", "within", NULL };
	struct words words = words_split(arena, condition, " ");
	struct text text = { .arena = arena };

	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		struct words listed = words_split(arena, word, ",");

		if (term_find(word) && (!i || !is_one_of(words.items[i - 1], before_values)))
			word = condition_text(arena, term_find(word));
		else
			word = words_alternatives(arena, &listed);
		for (size_t j = 0; j < COUNT_OF(spoken); j++)
			if (text_equal(word, spoken[j][0]))
				word = spoken[j][1];
		if (*word)
			text_separate(&text, " ");
		text_add(&text, "%s", word + (*word == '$'));
	}
	return text_string(&text);
}
