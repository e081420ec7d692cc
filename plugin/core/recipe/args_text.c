#include "core/recipe/args_text.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/redact.h"

#define BLANKS " \t\r\n"
#define QUOTES "\"'"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define NO_BREAK_SPACE "\xC2\xA0"
/* Word processors turn -- into one of these. */
#define EN_DASH "\xE2\x80\x93"
#define EM_DASH "\xE2\x80\x94"

/* One of the words as they were typed. Its neighbours tell whether it may be a secret. */
struct typed {
	struct words words;
	size_t at;
};

static const char *shown(struct arena *arena, const struct typed *typed)
{
	return text_excerpt(arena, redact_arguments(arena, &typed->words).items[typed->at]);
}

/* What follows the = of --flag=VALUE, or else the whole word. */
static const char *value_in(const char *word)
{
	size_t name = strcspn(word, "=" BLANKS);

	if (*word == '-' && word[name] == '=')
		return word + name + 1;
	return word;
}

/* A word goes on past a blank only if its value starts with a quote that a later word closes. */
static size_t word_length(const char *word)
{
	const char *value = value_in(word);

	if (!*value || !strchr(QUOTES, *value))
		return strcspn(word, BLANKS);
	for (const char *at = value + 1; (at = strchr(at, *value)); at++)
		if (!at[1] || strchr(BLANKS, at[1]))
			return (size_t)(at + 1 - word);
	return strcspn(word, BLANKS);
}

static struct words typed_words(struct arena *arena, const char *text)
{
	struct words words = { 0 };

	while (*(text += strspn(text, BLANKS))) {
		size_t length = word_length(text);

		words_add(arena, &words, arena_strndup(arena, text, length));
		text += length;
	}
	return words;
}

static bool unquote(struct arena *arena, const char **word, const struct typed *typed,
		    struct error *error)
{
	const char *value = value_in(*word);
	bool is_attached = value != *word;
	size_t length = strlen(value);
	size_t quotes = 0;

	while (2 * quotes + 1 < length && strchr(QUOTES, value[quotes]) &&
	       value[quotes] == value[length - 1 - quotes])
		quotes++;
	if (length && (length == 2 * quotes || strchr(QUOTES, value[quotes])))
		return error_set(error,
				 "%s: a value here cannot be empty, and must end with the quote "
				 "that it starts with",
				 shown(arena, typed));
	if (!quotes)
		return true;
	*word = text_format(arena, "%.*s%.*s", (int)(value - *word), *word,
			    (int)(length - 2 * quotes), value + quotes);
	/* A whole --flag=VALUE may have been quoted, with more quotes around its value. */
	return is_attached || unquote(arena, word, typed, error);
}

static bool check_word(struct arena *arena, const char *word, const struct typed *typed,
		       struct error *error)
{
	if (!text_equal(text_printable(arena, word), word))
		return error_set(error, "'%s' holds a control character or is not UTF-8; retype it",
				 shown(arena, typed));
	if (strstr(word, NO_BREAK_SPACE) || text_after(word, EN_DASH) || text_after(word, EM_DASH))
		return error_set(error,
				 "'%s' holds a no-break space or a long dash; retype it with plain "
				 "spaces and --",
				 shown(arena, typed));
	return *typed->words.items[typed->at] != '#' ||
	       error_set(error,
			 "'%s' would go to the trainer, since YAML has no comments inside a text; "
			 "write the flags as a list",
			 shown(arena, typed));
}

static bool split(struct arena *arena, const char *text, struct words *words, struct error *error)
{
	struct typed typed = { .words = typed_words(arena, text) };

	for (; typed.at < typed.words.count; typed.at++) {
		const char *word = typed.words.items[typed.at];

		if (!unquote(arena, &word, &typed, error) ||
		    !check_word(arena, word, &typed, error))
			return false;
		if (!text_equal(word, "\\"))
			words_add(arena, words, word);
	}
	return true;
}

static bool check_name(struct arena *arena, const char *name, struct error *error)
{
	if (name[strspn(name, "-")] && !name[strspn(name, NAME_CHARACTERS)])
		return true;
	return error_set(error,
			 "'%s' is not a flag; put spaces between flags, as in --lr 1e-4 --bf16",
			 text_excerpt(arena, name));
}

static bool refuse_stray(struct arena *arena, const struct argument *before, const char *word,
			 struct error *error)
{
	word = text_excerpt(arena, redact_word(arena, word));
	if (!before)
		return error_set(error, "'%s' is not a flag; start with one, as in --lr 1e-4",
				 word);
	const char *flag = text_excerpt(arena, before->spelling);
	if (!before->values.count)
		return error_set(
			error,
			"%s takes no value, so '%s' belongs to no flag; to take the switch "
			"out, write %s=",
			flag, word, flag);
	return error_set(error,
			 "'%s' is one value too many for %s; put a value with a space in quotes",
			 word, flag);
}

/* Whether a word that the newest release's parser leaves over is a value to the oldest. */
static bool once_took_more(const struct argument *argument)
{
	if (!argument || argument->attached)
		return false;
	int arity = flag_form(argument->id, RELEASE(OLDEST_MINOR))->arity;
	return arity < 0 || argument->values.count < (size_t)arity;
}

bool args_text_parse(struct arena *arena, const char *text, struct flag_list *list,
		     struct error *error)
{
	struct words words = { 0 };
	struct argument *before = NULL;

	if (strlen(text) > LIMIT_VALUE_BYTES)
		return error_set(error, "the value is over the limit of %d bytes",
				 LIMIT_VALUE_BYTES);
	if (!split(arena, text, &words, error))
		return false;
	struct arguments parsed = arguments_parse(arena, &words, NEWEST_RELEASE);
	*list = (struct flag_list){ 0 };
	for (size_t i = 0; i < parsed.count; i++) {
		const struct argument *argument = &parsed.items[i];

		if (argument->spelling) {
			if (!check_name(arena, argument->spelling, error))
				return false;
			APPEND(arena, list->items, list->count, *argument);
			before = &list->items[list->count - 1];
		} else if (once_took_more(before)) {
			words_add_all(arena, &before->values, argument->values);
		} else {
			return refuse_stray(arena, before, argument->values.items[0], error);
		}
	}
	return list->count <= LIMIT_FLAGS ||
	       error_set(error, "over the limit of %d flags", LIMIT_FLAGS);
}

const char *args_text_write(struct arena *arena, const struct words *words)
{
	struct text text = { .arena = arena };

	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];

		text_separate(&text, " ");
		if (!strpbrk(word, BLANKS) && *word != '#')
			text_append(&text, word, strlen(word));
		else if (strchr(word, '\'') && !strstr(word, "\" "))
			text_add(&text, "\"%s\"", word);
		else
			text_add(&text, "'%s'", word);
	}
	return text_string(&text);
}
