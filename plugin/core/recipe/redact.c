#include "core/recipe/redact.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "core/base/text.h"
#include "core/recipe/args_text.h"
#include "core/recipe/recipe_args.h"

#define DASH_START "\xE2\x80" /* of what word processors make of -- */
#define MAX_NUMBER_BYTES 5

/* The settings of the libraries under a trainer, none of which takes a credential. */
static const char *const public_variables[] = {
	"CAUSAL_CONV1D_*",
	"CUBLAS_*",
	"CUDA_*",
	"CUDNN*",
	"FI_*",
	"GLOO_*",
	"MAMBA_DETERMINISTIC",
	"MASTER_ADDR",
	"MASTER_PORT",
	"NCCL_*",
	"NUM_OF_*",
	"NVLINK_DOMAIN_SIZE",
	"NVSHMEM_*",
	"NVTE_*",
	"OMP_*",
	"PYTORCH_*",
	"TORCH_NCCL_*",
	"UCX_*",
	"USE_MNNVL",
};

bool variable_is_public(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(public_variables); i++)
		if (fnmatch(public_variables[i], name, 0) == 0)
			return true;
	return false;
}

/* Megatron-LM's, also with underscores; Bridge's --recipe; and those of an adapter. */
static bool flag_is_public(const char *spelling)
{
	struct arena scratch = { 0 };
	bool is_known = flag_find(text_replace(&scratch, spelling, "_", "-"), NULL) != FLAG_COUNT;

	arena_release(&scratch);
	return is_known || text_equal(spelling, "--recipe") || text_after(spelling, "--lora") ||
	       text_after(spelling, "--peft");
}

/* The parser gives an unknown flag all that follows it, Bridge's overrides too. */
static bool is_own_value(const struct argument *argument, size_t index)
{
	return argument->spelling && (!index || argument->id != FLAG_COUNT);
}

bool argument_is_public(const struct argument *argument)
{
	size_t count = argument->values.count;

	return !count || (is_own_value(argument, count - 1) && flag_is_public(argument->spelling));
}

const char *redact_variable(const char *name, const char *value)
{
	if (!value || variable_is_public(name))
		return value;
	return REDACTED;
}

/* Too plain to be a secret: a variable's name, a truth value or a small number. */
static bool is_plain(const char *word)
{
	static const char *const truths[] = { "true", "false", "yes", "no", "none" };
	size_t letters = 0;

	if (*word == '$' || text_index(truths, COUNT_OF(truths), word) < COUNT_OF(truths))
		return true;
	for (const char *at = word; *at; at++)
		letters += isalpha((unsigned char)*at) != 0;
	return !letters && strlen(word) <= MAX_NUMBER_BYTES;
}

static bool is_bridge_key(const char *name)
{
	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (text_equal(keys[id].bridge, name))
			return true;
	return false;
}

/* NULL unless the word is NAME=VALUE. The = that ends a text in Base64 does not count. */
static const char *redact_assignment(struct arena *arena, const char *word)
{
	const char *equals = strchr(word, '=');

	if (!equals || !equals[strspn(equals, "=")])
		return NULL;
	const char *name = arena_strndup(arena, word, (size_t)(equals - word));
	if (variable_is_public(name) || flag_is_public(name) || is_bridge_key(name))
		return word;
	return text_format(arena, "%s=" REDACTED, name);
}

const char *redact_word(struct arena *arena, const char *word)
{
	const char *assignment = redact_assignment(arena, word);
	bool is_flag = text_after(word, "--") || text_after(word, DASH_START);

	if (assignment)
		return assignment;
	if (is_flag || is_plain(word))
		return word;
	return REDACTED;
}

struct words redact_arguments(struct arena *arena, const struct words *words)
{
	struct arguments arguments = arguments_parse(arena, words, NEWEST_RELEASE);
	struct words shown = { 0 };

	for (size_t i = 0; i < arguments.count; i++) {
		struct argument *argument = &arguments.items[i];

		for (size_t j = 0; j < argument->values.count; j++) {
			const char **value = &argument->values.items[j];

			if (!is_own_value(argument, j))
				*value = redact_word(arena, *value);
			else if (**value && !flag_is_public(argument->spelling))
				*value = REDACTED;
		}
		argument_write(arena, argument, &shown);
	}
	return shown;
}

/* The place of the script or module that Python runs, or 0 if the first word is the program. */
static size_t script_place(const struct words *command)
{
	for (size_t i = 0; i < command->count && !text_after(command->items[i], "--"); i++)
		if (text_ends_with(command->items[i], ".py") ||
		    (i && text_equal(command->items[i - 1], "-m")))
			return i;
	return 0;
}

struct words redact_command(struct arena *arena, const struct words *command)
{
	struct words shown = { 0 };
	size_t script = script_place(command);

	for (size_t i = 0; i <= script && i < command->count; i++)
		words_add(arena, &shown, command->items[i]);
	struct words arguments = words_after(*command, shown.count);
	words_add_all(arena, &shown, redact_arguments(arena, &arguments));
	return shown;
}

const char *redact_args(struct arena *arena, const char *text)
{
	struct flag_list flags;
	struct error error;

	if (text_equal(text, "none") || text_equal(text, "unspecified"))
		return text;
	if (!args_text_parse(arena, text, &flags, &error))
		return REDACTED;
	struct words words = flag_list_words(arena, &flags);
	words = redact_arguments(arena, &words);
	return args_text_write(arena, &words);
}

const char *redact_sentence(struct arena *arena, const char *text)
{
	struct words words = words_split(arena, text, " \t");
	bool is_value = false;

	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		const char *assignment = redact_assignment(arena, word);
		bool is_flag = text_after(word, "--") != NULL;

		if (is_value && !is_flag)
			words.items[i] = REDACTED;
		else if (assignment)
			words.items[i] = assignment;
		is_value = is_flag && !assignment && !flag_is_public(word);
	}
	return words_join(arena, &words, " ");
}

void redact_recipe_flags(struct arena *arena, struct recipe *recipe)
{
	struct flag_list flags = recipe_flags(arena, recipe, KEY_ARGS);

	for (size_t i = 0; i < flags.count; i++) {
		if (argument_is_public(&flags.items[i]))
			continue;
		flags.items[i].values.count = 0;
		flags.items[i].attached = false;
	}
	if (flags.count)
		recipe_put_flags(arena, recipe, KEY_ARGS, &flags);
}

const char *redact_override(struct arena *arena, const char *pair)
{
	const char *equals = strchr(pair, '=');

	if (!equals || !equals[1])
		return pair;
	const char *key = arena_strndup(arena, pair, (size_t)(equals - pair));
	const char *variable = text_after(key, "env.");
	const char *value = equals + 1;

	if (variable)
		value = redact_variable(variable, value);
	else if (key_find(key) == KEY_COUNT)
		value = REDACTED;
	else if (key_holds_flags(key_find(key)))
		value = redact_args(arena, value);
	return text_format(arena, "%s=%s", key, value);
}

const char *redact_overrides(struct arena *arena, const struct words *pairs)
{
	struct words shown = { 0 };

	for (size_t i = 0; i < pairs->count; i++)
		words_add(arena, &shown, redact_override(arena, pairs->items[i]));
	return words_join(arena, &shown, ",");
}
