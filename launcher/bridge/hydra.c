#include "launcher/bridge/hydra.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/rules/operand.h"
#include "core/trainer/flags.h"
#include "launcher/bridge/hydra_value.h"
#include "launcher/bridge/saved.h"

enum mode {
	MODE_CHANGE, /* KEY=VALUE */
	MODE_ADD,    /* +KEY=VALUE */
	MODE_FORCE,  /* ++KEY=VALUE */
	MODE_MERGE   /* from a file */
};

bool hydra_key_is_the_jobs(const char *key)
{
	static const char *const patterns[] = {
		"checkpoint.*",	 "logger.*",	 "tokenizer.*",	      "dataset.*",
		"rng.seed",	 "profiling.*",	 "scheduler.*",	      "validation.eval_i*",
		"train.eval_*",	 "train.exit_*", "train.train_iters", "optimizer.*lr",
		"dist.*_minutes"
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], key, 0) == 0)
			return !text_equal(key, "dataset.seq_length");
	return false;
}

const char *hydra_key(struct arena *arena, const char *word)
{
	word += strspn(word, "+~");
	return text_before_equals(arena, word);
}

static const char *section_of(struct arena *arena, const char *key)
{
	return arena_strndup(arena, key, strcspn(key, "."));
}

static bool is_section(const struct bridge_config *config, const char *key)
{
	return fields_below(&config->fields, text_format(config->arena, "%s.", key)).count > 0;
}

/* A field of the same name in another section is likelier to be meant than a similar one. */
static const char *suggestion(const struct bridge_config *config, const char *key)
{
	struct arena *arena = config->arena;
	const char *ending = text_format(arena, ".%s", text_or_else(strrchr(key, '.'), ".") + 1);
	struct words namesakes = { 0 };
	struct words all = { 0 };

	for (size_t i = 0; i < config->fields.count; i++) {
		const char *name = config->fields.items[i].name;

		if (*name != '_')
			words_add(arena, &all, name);
		if (*name != '_' && text_ends_with(name, ending))
			words_add(arena, &namesakes, name);
	}
	if (namesakes.count)
		return text_format(arena, "; did you mean %s?",
				   words_alternatives(arena, &namesakes));
	return words_suggest(arena, &all, key);
}

/* Bridge gets a bare dict where it expects one of its classes, so even + does not help. */
static bool refuse_below_value(struct bridge_config *config, const char *key, const char *word)
{
	const char *section = section_of(config->arena, key);
	const char *value = config_get(config, section);
	const char *way = "give mixed_precision another name instead";

	if (text_equal(section, "comm_overlap"))
		way = "where the model or ddp has a field of that name, set that instead";
	else if (!text_equal(section, "mixed_precision"))
		return false;
	if (!value)
		return false;
	config_object(config, RULE_BRIDGE_KEY_UNKNOWN, word,
		      "%s has %s=%s, so Megatron-Bridge cannot set %s; %s", config->name, section,
		      text_excerpt(config->arena, value), text_excerpt(config->arena, key), way);
	return true;
}

/* Whether a key that the recipe lacks takes effect all the same. */
static bool may_add(struct bridge_config *config, const char *key, enum mode mode, const char *word)
{
	struct arena *arena = config->arena;
	const char *shown = text_excerpt(arena, key);
	const char *in_model = text_after(key, "model.");

	if (refuse_below_value(config, key, word))
		return false;
	if (mode == MODE_CHANGE) {
		const char *way = suggestion(config, key);

		if (text_after(key, "env_vars."))
			way = "; put + before it to add a variable";
		config->is_misspelt = true;
		config_object(config, RULE_BRIDGE_KEY_UNKNOWN, word, "%s has no key %s%s",
			      config->name, shown, way);
		return false;
	}
	if (in_model && config_get(config, text_format(arena, NESTED_MODEL "%s", in_model)))
		return true;
	/* Deeper keys belong to dicts and to classes that the table does not describe. */
	if (strchr(key, '.') != strrchr(key, '.') || text_after(key, "env_vars.") ||
	    (strchr(key, '.') && config_get(config, section_of(arena, key))))
		return true;
	/* ++ is how one command serves several releases. */
	if (mode != MODE_FORCE)
		config_object(config, RULE_BRIDGE_DISCARDS, word,
			      "Megatron-Bridge passes over %s, since %s has no such field%s", shown,
			      config->name, suggestion(config, key));
	return false;
}

/* Hydra checks no types, and Bridge fails later on a size such as None. */
static bool is_bad_size(const char *key, const char *value)
{
	double number = 0;

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		if (keys[id].type == TYPE_NUMBER && text_equal(keys[id].bridge, key))
			return !text_equal(value, "null") &&
			       !word_is_number(value, KIND_REAL, &number);
	return false;
}

static void put(struct bridge_config *config, const char *key, const char *value, enum mode mode,
		const char *word)
{
	struct arena *arena = config->arena;
	bool exists = config_get(config, key) || is_section(config, key);

	if (word_is_unexpanded(value) && (!hydra_key_is_the_jobs(key) || is_section(config, key))) {
		config->is_lost = true;
	} else if (exists && mode == MODE_ADD && *value != '[') {
		config_object(config, RULE_BRIDGE_SYNTAX, word,
			      "%s has %s already, and Hydra refuses to add it; drop the +",
			      config->name, key);
	} else if (is_bad_size(key, value)) {
		config_object(config, RULE_BRIDGE_SYNTAX, word,
			      "%s takes a number or null, not '%s'", key,
			      text_excerpt(arena, value));
	} else if (exists || may_add(config, key, mode, word)) {
		if (!config_get(config, key))
			fields_remove(arena, &config->fields, key);
		fields_put(arena, &config->fields, (struct variable){ key, value, word });
	}
}

void hydra_assign(struct bridge_config *config, const char *key, const char *value,
		  const char *word)
{
	put(config, key, value, MODE_CHANGE, word);
}

/* A dict merges into a section. With a _target_, Bridge makes a new section of it. */
static void put_dict(struct bridge_config *config, const char *key, const struct variables *dict,
		     enum mode mode, const char *word)
{
	bool is_made = variables_find(dict, "_target_") != NULL;

	if (is_made && !is_section(config, key) && config_load_section(config, key, key))
		mode = MODE_FORCE;
	if (is_made && !words_contain(&config->table->names, key)) {
		config->is_lost = true;
		return;
	}
	if (mode == MODE_ADD || config_get(config, key))
		mode = MODE_FORCE;
	for (size_t i = 0; i < dict->count; i++)
		if (*dict->items[i].name != '_')
			put(config, text_format(config->arena, "%s.%s", key, dict->items[i].name),
			    dict->items[i].value, mode, word);
}

/* FIELD._target_=PATH makes a value that no scalar can be, such as a torch.dtype or an enum's. */
static void put_object(struct bridge_config *config, const char *key, const char *path,
		       const char *word)
{
	const char *field = arena_strndup(config->arena, key, (size_t)(strstr(key, "._") - key));

	if (!text_ends_with(key, "._target_"))
		return;
	if (is_section(config, field))
		config->is_lost = true;
	else
		put(config, field, text_or_else(strstr(path, "AttnBackend."), path), MODE_FORCE,
		    word);
}

void hydra_apply(struct bridge_config *config, const char *word)
{
	struct arena *arena = config->arena;
	const char *key = hydra_key(arena, word);
	const char *written = text_before_equals(arena, word);
	enum mode mode = (enum mode)strspn(word, "+");

	/* Bridge copies back only the keys that are left, so a deletion changes nothing. */
	if (*word == '~' && !text_after(key, "env_vars.")) {
		config_object(
			config, RULE_BRIDGE_DISCARDS, written,
			"Megatron-Bridge keeps the recipe's %s in spite of the ~; write %s=null",
			text_excerpt(arena, key), text_excerpt(arena, key));
		return;
	}
	if (*word == '~') {
		fields_remove(arena, &config->fields, key);
		return;
	}
	struct hydra_value value = hydra_value_parse(arena, word + strlen(written) + 1);

	if (value.problem)
		config_object(config, RULE_BRIDGE_SYNTAX, written,
			      "Hydra cannot read the value of %s, since %s",
			      text_excerpt(arena, key), value.problem);
	else if (mode > MODE_FORCE || strpbrk(key, "@[/") || fnmatch("*.[0-9]*", key, 0) == 0)
		config->is_lost = true;
	else if (value.text && strstr(key, "._"))
		put_object(config, key, value.text, written);
	else if (value.text)
		put(config, key, value.text, mode, written);
	else
		put_dict(config, key, &value.dict, mode, written);
}

void hydra_merge(struct bridge_config *config, const struct node *file)
{
	struct arena *arena = config->arena;
	struct variables given = saved_fields(arena, file);

	config->is_lost |= file->kind != NODE_MAP || given.count > LIMIT_YAML_KEYS;
	for (size_t i = 0; !config->is_lost && i < given.count; i++) {
		const struct variable *field = &given.items[i];
		const char *section = section_of(arena, field->name);

		if (node_get(node_get(file, section), "_target_") && !is_section(config, section))
			config->is_lost |= !config_load_section(config, section, section) &&
					   !hydra_key_is_the_jobs(field->name);
		/* An empty section is null, which OmegaConf merges into nothing. */
		if (!is_section(config, field->name) || text_equal(field->name, "mixed_precision"))
			put(config, field->name, field->value, MODE_MERGE, file->path);
	}
}
