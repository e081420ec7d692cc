#include "core/command/expansion.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "core/command/shell.h"
#include "core/env/derive.h"

/* A variable that is doubled on each line must not fill the memory. */
#define MAX_BYTES (16UL << 20)
#define MAX_NAMES 20000

/* Slurm, smoe or the shell sets these in each task, so srun's own values say nothing. */
#define OF_EACH_TASK \
	"SLURM* SMOE_* PMI* OMPI_* BASH* CUDA_VISIBLE_DEVICES HOSTNAME RANDOM PWD UID EUID PPID " \
	"SECONDS"
#define OF_THE_JOB "SLURM_ARRAY_* SLURM_JOB* SLURM_SUBMIT_DIR SLURM_GPUS_PER_NODE"

/* Whether the name at `at` is only read there, as in $NAME or ${NAME:-1}. */
static bool is_read(const char *text, const char *at, size_t length)
{
	if (at > text && at[-1] == '$')
		return true;
	return at > text + 1 && at[-2] == '$' && at[-1] == '{' && at[length] != '=' &&
	       !text_after(at + length, ":=");
}

void expansion_enter(struct expansion *expansion, const char *text)
{
	for (const char *at = text; *at && !expansion->blind;) {
		size_t length = shell_name_length(at);
		bool is_option = at > text && at[-1] == '-';

		if (length && !is_option && !is_read(text, at, length))
			words_add(expansion->arena, &expansion->unsettled,
				  arena_strndup(expansion->arena, at, length));
		expansion->blind = expansion->unsettled.count > MAX_NAMES;
		at += length ? length : 1;
	}
}

void expansion_assign(struct expansion *expansion, const char *assignment)
{
	size_t length = shell_name_length(assignment);
	const char *name = arena_strndup(expansion->arena, assignment, length);
	struct words *unsettled = &expansion->unsettled;

	variables_set(expansion->arena, &expansion->assigned, name, assignment + length + 1);
	for (size_t i = 0; i < unsettled->count; i++) {
		if (text_equal(unsettled->items[i], name)) {
			unsettled->items[i] = unsettled->items[--unsettled->count];
			return;
		}
	}
}

static bool matches(const struct expansion *expansion, const char *patterns, const char *name)
{
	struct words each = words_split(expansion->arena, patterns, " ");

	return words_match(&each, name);
}

static size_t places_that_may_set(const struct expansion *expansion, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < expansion->unsettled.count; i++)
		count += text_equal(expansion->unsettled.items[i], name);
	return count;
}

static const char *argument(const struct expansion *expansion, const char *name)
{
	const struct words *arguments = &expansion->arguments;
	size_t position = (size_t)(*name - '0');

	if (!expansion->has_arguments || places_that_may_set(expansion, "shift"))
		return NULL;
	if (*name == '@' || *name == '*')
		return words_join(expansion->arena, arguments, " ");
	if (!position || name[1])
		return NULL;
	if (position > arguments->count)
		return "";
	return arguments->items[position - 1];
}

/* NULL if it is not known, and "" if it is unset. `word` is the one that reads it. */
static const char *value_of(const struct expansion *expansion, const char *name, const char *word)
{
	bool sets_itself = shell_is_assignment(word) && shell_name_length(word) == strlen(name) &&
			   text_after(word, name);
	const char *assigned = variables_value(&expansion->assigned, name);
	const char *inherited = environ_get(expansion->environment, name);

	if (!isalpha((unsigned char)*name) && *name != '_')
		return argument(expansion, name);
	if (expansion->blind || places_that_may_set(expansion, name) > sets_itself)
		return NULL;
	if (assigned)
		return assigned;
	if (matches(expansion, OF_EACH_TASK, name) && !matches(expansion, OF_THE_JOB, name))
		return NULL;
	if (inherited)
		return inherited;
	if (is_one_of(name, rank_variable_names))
		return NULL;
	return "";
}

/* Reads $NAME, ${NAME} or ${NAME:-TEXT} at `*at`. NULL, with `*at` as it was, for anything else. */
static const char *expand_one(const struct expansion *expansion, const char **at, const char *word)
{
	bool braced = (*at)[1] == '{';
	const char *name = *at + 1 + braced;
	size_t length = shell_name_length(name);
	const char *fallback = NULL;

	if (*name == '@' || *name == '*')
		length = 1;
	const char *end = name + length;
	if (braced)
		fallback = text_after(end, ":-");
	if (fallback)
		end = fallback + strcspn(fallback, "$`}");
	if (!length || (braced && *end != '}'))
		return NULL;
	const char *value =
		value_of(expansion, arena_strndup(expansion->arena, name, length), word);
	if (!value)
		return NULL;
	*at = end + braced;
	if (fallback && !*value)
		return arena_strndup(expansion->arena, fallback, (size_t)(end - fallback));
	return value;
}

static const char *expand_word(struct expansion *expansion, const char *word)
{
	struct text text = { .arena = expansion->arena };

	for (const char *at = word; *at;) {
		const char *value = NULL;
		size_t length = 1;

		if (*at == '$')
			value = expand_one(expansion, &at, word);
		if (value)
			length = strlen(value);
		else
			value = at++;
		expansion->bytes += length;
		if (expansion->bytes > MAX_BYTES)
			return word;
		text_append(&text, value, length);
	}
	return text_string(&text);
}

struct words expansion_apply(struct expansion *expansion, const struct words *command)
{
	struct arena *arena = expansion->arena;
	struct words expanded = { 0 };

	for (size_t i = 0; i < command->count; i++) {
		const char *word = command->items[i];
		bool is_script = i && text_equal(command->items[i - 1], "-c");
		bool is_quoted = strpbrk(word, " \t\n") && !shell_is_assignment(word);

		if (is_quoted || !strchr(word, '$'))
			words_add(arena, &expanded, word);
		else if (is_script || shell_is_assignment(word))
			words_add(arena, &expanded, expand_word(expansion, word));
		else
			words_add_all(arena, &expanded,
				      words_split(arena, expand_word(expansion, word), " \t\n"));
	}
	return expanded;
}
