#include "launcher/import/config.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/recipe/flag_keys.h"

struct reader {
	struct arena *arena;
	struct config *config;
	struct error *error;
	struct variables env;
	struct words left_out; /* variables that a recipe cannot hold */
	bool is_modelzoo;
};

bool config_recognised(const struct node *root)
{
	return node_get(root, CONFIG_ARGUMENTS) || node_get(root, CONFIG_ENV) ||
	       node_get(root, "TEST_TYPE") || text_equal(path_base(root->path), CONFIG_FILE);
}

/* ModelZoo's files also have ENV_VARS and MODEL_ARGS, but no TEST_TYPE, and other file names. */
static bool is_modelzoo(const struct node *root)
{
	return node_get(root, CONFIG_ENV) && !node_get(root, "TEST_TYPE") &&
	       !text_equal(path_base(root->path), CONFIG_FILE);
}

/* The value of the $NAME, ${NAME} or ${NAME:-DEFAULT} at *cursor, which moves past it. */
static const char *variable_at(const struct reader *reader, const char **cursor)
{
	bool braced = (*cursor)[1] == '{';
	const char *start = *cursor + 1 + braced;
	const char *end = start;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	const char *name = arena_strndup(reader->arena, start, (size_t)(end - start));
	const struct variable *own = variables_find(&reader->env, name);
	/* The runner substitutes its own environment before it exports the file's. */
	const char *value = environ_get(reader->config->environment, name);
	const char *fallback = NULL;

	if (braced)
		fallback = text_after(end, ":-");
	if (!value && own)
		value = own->value;
	if (fallback)
		end = strchrnul(fallback, '}');
	if (fallback && (!value || !*value))
		value = arena_strndup(reader->arena, fallback, (size_t)(end - fallback));
	*cursor = end + braced;
	if (!*name || (braced && *end != '}'))
		return NULL;
	return value;
}

/* The text as it is, unless every variable in it has a value. */
static const char *substitute(const struct reader *reader, const char *text)
{
	struct text result = { .arena = reader->arena };
	const char *at = text;

	for (const char *dollar = NULL; (dollar = strchr(at, '$'));) {
		text_append(&result, at, (size_t)(dollar - at));
		at = dollar;
		const char *value = variable_at(reader, &at);
		if (!value || result.length + strlen(value) > LIMIT_VALUE_BYTES)
			return text;
		text_append(&result, value, strlen(value));
	}
	if (at == text)
		return text;
	text_append(&result, at, strlen(at));
	return text_string(&result);
}

/* Both runners hand a value to a shell, which takes off its quotes. */
static const char *without_quotes(struct arena *arena, const char *text)
{
	size_t length = strlen(text);

	if (length > 1 && strchr("\"'", *text) && text[length - 1] == *text)
		return arena_strndup(arena, text + 1, length - 2);
	return text;
}

/* One text, even for a YAML list, with its variables filled in. */
static bool value_of(const struct reader *reader, const struct entry *entry, const char **value)
{
	struct arena *arena = reader->arena;
	struct words items;

	*value = "";
	if (node_is_null(entry->value))
		return true;
	if (!entry_words(arena, entry, &items, reader->error))
		return false;
	const char *text;

	if (entry->value->kind == NODE_LIST)
		text = text_format(arena, "[%s]", words_join(arena, &items, ","));
	else
		text = items.items[0];
	*value = without_quotes(arena, text_trim(arena, substitute(reader, text)));
	return true;
}

/* The runner makes separate words of "[a b]". `form` is NULL for a flag that is not Megatron's. */
static struct words split_value(struct arena *arena, const struct flag_form *form, const char *text)
{
	bool bracketed = *text == '[' && strchr(text, ']') == text + strlen(text) - 1;
	bool several = form && form->arity != 1;
	struct words values = { 0 };

	if (bracketed && (several || !form))
		return words_split(arena, text, "[], ");
	if (several)
		return words_split(arena, text, " \t\n");
	if (bracketed && form->kind != KIND_PATTERN)
		text = arena_strndup(arena, text + 1, strlen(text) - 2);
	if (*text)
		words_add(arena, &values, text);
	return values;
}

static void add_flag(struct arena *arena, const char *flag, const struct flag_form *form,
		     const char *value, struct words *words)
{
	struct argument argument = { .spelling = flag };

	if (strcasecmp(value, "true") != 0)
		argument.values = split_value(arena, form, value);
	argument.attached = argument.values.count == 1 && *argument.values.items[0] == '-';
	argument_write(arena, &argument, words);
}

static bool is_one_ascii_word(const char *flag)
{
	while (*flag > ' ' && *flag <= '~' && *flag != '=')
		flag++;
	return !*flag;
}

static bool read_argument(const struct reader *reader, const struct entry *entry,
			  struct words *words)
{
	const char *flag = entry->key->text;
	const char *value = NULL;

	if (!text_after(flag, "--") && strchr(flag, '-') && !strchr(flag, '.'))
		return entry_error(entry, reader->error, "a flag starts with --");
	if (!is_one_ascii_word(flag))
		return entry_error(entry, reader->error,
				   "write one flag to a line, in ASCII, as --flag: value");
	if (!value_of(reader, entry, &value))
		return false;
	if (!text_after(flag, "--")) {
		words_add(reader->arena, words, text_format(reader->arena, "%s=%s", flag, value));
		return true;
	}
	enum flag_id id = flag_find(flag, NULL);
	const struct flag_form *form = id == FLAG_COUNT ? NULL : &flag_table[id].form;
	bool is_switch = form && form->kind == KIND_SWITCH;
	const char *whose = reader->is_modelzoo ? "ModelZoo's" : "Megatron-LM's";

	if (reader->is_modelzoo && strcasecmp(value, "false") == 0)
		return true;
	/* A variable may yet turn out to be true; import then leaves the switch to the user. */
	if (is_switch && strcasecmp(value, "true") != 0 &&
	    (flag_key(id) != KEY_COUNT || (*value && !strchr(value, '$'))))
		return entry_error(entry, reader->error,
				   "%s runner would pass the switch on with '%s' after it; write "
				   "true, or remove the line to turn it off",
				   whose, text_excerpt(reader->arena, value));
	if (is_switch && strchr(value, '$'))
		words_add(reader->arena, words, text_format(reader->arena, "%s=%s", flag, value));
	else
		add_flag(reader->arena, flag, form, value, words);
	return true;
}

/* A recipe's values are verbatim, so one that the runner would fill in is left out. */
static bool read_variable(struct reader *reader, const struct entry *entry)
{
	struct variable variable = { entry->key->text, "",
				     node_location(reader->arena, entry->key) };
	struct error refusal;

	if (!node_is_null(entry->value) && !entry_text(entry, &variable.value, reader->error))
		return false;
	if (!variable_name_is_valid(variable.name))
		return entry_error(entry, reader->error,
				   "not a variable name; use letters, digits and _");
	words_remove(&reader->left_out, variable.name);
	if (strchr(variable.value, '$') ||
	    !variables_accept(reader->arena, &reader->env, variable, &refusal)) {
		variables_remove(&reader->env, variable.name);
		words_add(reader->arena, &reader->left_out, variable.name);
	}
	return true;
}

static void complete_recipe(const struct reader *reader, const struct config_run *run)
{
	struct arena *arena = reader->arena;
	struct recipe *recipe = run->imported.run.flags.recipe;
	const struct node *root = reader->config->source.root;
	const struct node *mode = node_get(root, "MODE");
	struct error error;

	recipe->from_flags = true; /* with NeMo's keys too: the file is no recipe */
	recipe->name = import_name(arena, root->path, (const char *const[]){ CONFIG_FILE, NULL });
	recipe->env = variables_copy(arena, &reader->env);
	words_add(arena, &recipe->files, root->path);
	if (reader->left_out.count)
		words_add(arena, &recipe->notes,
			  text_format(arena,
				      "Left out of env, as they are set when the job runs: %s.",
				      words_join(arena, &reader->left_out, ", ")));
	if (!mode || !text_equal(mode->text, "inference"))
		return;
	recipe_assign(arena, recipe, KEY_FROZEN_WEIGHTS, "yes", node_location(arena, mode), &error);
	/* Only training needs sequence parallelism for experts under TP. */
	if (recipe_has(recipe, KEY_EXPERTS) && !recipe_has(recipe, KEY_SP))
		recipe_assign(arena, recipe, KEY_SP, "unspecified", node_location(arena, mode),
			      &error);
}

/* The runner looks for a run's own GPU count in one type of test only. */
static struct entry fixed_size(const struct node *root, const char *run)
{
	const struct node *type = node_get(root, "TEST_TYPE");

	if (!type || !text_equal(type->text, "checkpoint-consistency"))
		return (struct entry){ 0 };
	return node_entry(node_get(node_get(root, "MODEL_ENV_VARS"), run), "GPUS_PER_NODE");
}

static bool read_run(const struct reader *reader, const struct entry *entry)
{
	struct config *config = reader->config;
	struct config_run run = { .name = entry->key->text, .arguments = entry->value };
	struct entry size = fixed_size(config->source.root, run.name);
	struct words words = { 0 };

	if (config->count == CONFIG_MAX_RUNS)
		return entry_error(entry, reader->error, "over the limit of %d runs",
				   CONFIG_MAX_RUNS);
	if (entry->value->kind != NODE_MAP || !entry->value->count)
		return entry_error(
			entry, reader->error,
			"holds no flags, so there is no layout to read; they go below it, "
			"indented, as in '--num-layers: 12'");
	if (size.key &&
	    !entry_number(&size, 1, LIMIT_GPUS_PER_NODE, &run.gpus_per_node, reader->error))
		return false;
	for (size_t i = 0; i < entry->value->count; i++)
		if (!read_argument(reader, &entry->value->entries[i], &words))
			return false;
	run.imported = import_flags(reader->arena, &words, entry->value);
	if (reader->is_modelzoo && run.imported.run.flags.front_end == FRONT_END_MEGATRON)
		run.imported.run.flags.front_end = FRONT_END_MODELZOO;
	complete_recipe(reader, &run);
	APPEND(reader->arena, config->runs, config->count, run);
	return true;
}

static bool read_further_run(const struct reader *reader, const struct entry *entry)
{
	const char *name = entry->key->text;
	const char *number = text_after(name, CONFIG_ARGUMENTS "_");

	if (strstr(name, "--"))
		return entry_error(entry, reader->error,
				   "with plain spaces, indent this flag under " CONFIG_ARGUMENTS);
	if (!number || !*number || number[strspn(number, "0123456789")] ||
	    node_entry(reader->config->source.root, name).key != entry->key)
		return true;
	return read_run(reader, entry);
}

bool config_from_source(struct arena *arena, const struct source *source,
			const char *const *environment, struct config *config, struct error *error)
{
	struct reader reader = { .arena = arena, .config = config, .error = error };
	const struct node *root = source->root;
	struct entry arguments = node_entry(root, CONFIG_ARGUMENTS);
	struct entry env = node_entry(root, CONFIG_ENV);

	reader.is_modelzoo = is_modelzoo(root);
	*config = (struct config){ .source = *source, .environment = environment };
	if (!arguments.key)
		return error_set(error,
				 "%s: no " CONFIG_ARGUMENTS " at the top level, so this is not "
				 "Megatron-LM's " CONFIG_FILE,
				 root->path);
	if (env.key && !entry_is_map(&env, error))
		return false;
	for (size_t i = 0; env.key && i < env.value->count; i++)
		if (!read_variable(&reader, &env.value->entries[i]))
			return false;
	if (!read_run(&reader, &arguments))
		return false;
	for (size_t i = 0; i < root->count; i++)
		if (!read_further_run(&reader, &root->entries[i]))
			return false;
	if (config->count > 1)
		words_add(arena, &config->runs[0].imported.run.flags.recipe->notes,
			  text_format(arena, "This is " CONFIG_ARGUMENTS ", the first of %zu runs.",
				      config->count));
	return true;
}
