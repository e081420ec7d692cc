#include "core/flags/arguments.h"

#include <string.h>

#include "core/base/text.h"

bool word_is_unexpanded(const char *word)
{
	return strpbrk(word, "$`") != NULL;
}

/* To Python's argparse, -1 and -.5 are values, and so is a word with a space; -1e-3 is a flag. */
static bool looks_like_flag(const char *word)
{
	const char *digits = "0123456789";

	if (word[0] != '-' || !word[1] || strcspn(word, " ") < strcspn(word, "="))
		return false;
	const char *rest = word + 1 + strspn(word + 1, digits);
	if (*rest == '.' && strspn(rest + 1, digits))
		rest += 1 + strspn(rest + 1, digits);
	return *rest != '\0';
}

static struct argument read_flag(struct arena *arena, const struct words *words, size_t *next,
				 unsigned release)
{
	struct argument argument = { .place = *next };
	const char *word = words->items[(*next)++];
	const char *equals = strchr(word, '=');

	argument.spelling = equals ? arena_strndup(arena, word, (size_t)(equals - word)) : word;
	argument.id = flag_find(argument.spelling, &argument.negated);
	argument.attached = equals != NULL;
	if (equals) {
		words_add(arena, &argument.values, equals + 1);
		return argument;
	}
	int arity = argument.id == FLAG_COUNT ? ANY_NUMBER : flag_form(argument.id, release)->arity;
	while (*next < words->count && !looks_like_flag(words->items[*next]) &&
	       (arity < 0 || argument.values.count < (size_t)arity))
		words_add(arena, &argument.values, words->items[(*next)++]);
	return argument;
}

struct arguments arguments_parse(struct arena *arena, const struct words *words, unsigned release)
{
	struct arguments arguments = { .last = arena_alloc(arena, FLAG_COUNT,
							   sizeof(*arguments.last)) };

	for (size_t next = 0; next < words->count;) {
		struct argument argument = { .id = FLAG_COUNT, .place = next };

		if (looks_like_flag(words->items[next]))
			argument = read_flag(arena, words, &next, release);
		else
			words_add(arena, &argument.values, words->items[next++]);
		APPEND(arena, arguments.items, arguments.count, argument);
		if (argument.id != FLAG_COUNT)
			arguments.last[argument.id] = (unsigned)arguments.count;
	}
	return arguments;
}

const struct argument *arguments_get(const struct arguments *arguments, enum flag_id id)
{
	size_t place = arguments->last[id];

	if (!place || arguments->items[place - 1].negated)
		return NULL;
	return &arguments->items[place - 1];
}

const struct argument *arguments_get_any(const struct arguments *arguments, const enum flag_id *ids,
					 size_t count)
{
	const struct argument *argument = NULL;

	for (size_t i = 0; !argument && i < count; i++)
		argument = arguments_get(arguments, ids[i]);
	return argument;
}

const struct argument *arguments_training_data(const struct arguments *arguments)
{
	static const enum flag_id sources[] = { FLAG_data_path, FLAG_train_data_path,
						FLAG_data_args_path,
						FLAG_per_split_data_args_path };

	return arguments_get_any(arguments, sources, COUNT_OF(sources));
}

const char *arguments_value(const struct arguments *arguments, enum flag_id id)
{
	const struct argument *argument = arguments_get(arguments, id);

	if (!argument)
		return NULL;
	return argument->values.count ? argument->values.items[0] : "";
}

void argument_write(struct arena *arena, const struct argument *argument, struct words *words)
{
	if (argument->attached) {
		words_add(
			arena, words,
			text_format(arena, "%s=%s", argument->spelling, argument->values.items[0]));
		return;
	}
	if (argument->spelling)
		words_add(arena, words, argument->spelling);
	words_add_all(arena, words, argument->values);
}
