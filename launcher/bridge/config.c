#include "launcher/bridge/config.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"

/* Under one rule. A recipe of another model may lack every key of a long command. */
#define MAX_OBJECTIONS 3
#define LETTERS_PER_SLIP 8

void config_object(struct bridge_config *config, enum rule_id rule, const char *word,
		   const char *format, ...)
{
	struct text message = { .arena = config->arena };
	struct objections *objections = &config->objections;
	size_t earlier = 0;

	TEXT_ADD_ARGUMENTS(&message, format);
	struct objection objection = { &rules[rule], text_string(&message), .word = word };

	for (size_t i = 0; i < objections->count; i++)
		earlier += objections->items[i].rule == objection.rule;
	if (earlier < MAX_OBJECTIONS)
		APPEND(config->arena, objections->items, objections->count, objection);
}

/* Puts each field under `prefix` where it would stand with `parent` in place of that. */
static void lift(struct bridge_config *config, const char *prefix, const char *parent)
{
	struct variables below = fields_below(&config->fields, prefix);
	struct variables moved = variables_copy(config->arena, &below);

	fields_remove(config->arena, &config->fields,
		      arena_strndup(config->arena, prefix, strlen(prefix) - 1));
	for (size_t i = 0; i < moved.count; i++) {
		struct variable field = moved.items[i];

		field.name =
			text_format(config->arena, "%s%s", parent, field.name + strlen(prefix));
		if (!config_is_overridden(config, field.name))
			fields_put(config->arena, &config->fields, field);
	}
}

long recipe_name_gpus(const char *name)
{
	const char *at = strstr(name, "gpu_");

	if (!at)
		return 0;
	while (at > name && at[-1] != '_')
		at--;
	return number_scan(&at, LIMIT_GPUS);
}

/* An alias has no size in its name, but the function behind it has. */
static void take_named_size(struct bridge_config *config)
{
	const char *name = config->name;

	if (!recipe_name_gpus(name))
		name = text_or_else(config_get(config, "_function"), name);
	struct words parts = words_split(config->arena, strstr(name, "gpu_"), "_");

	config->gpus = first_of(config->gpus, recipe_name_gpus(name));
	if (!config->gpu && parts.count > 1)
		config->gpu = gpu_find(parts.items[1]);
}

/* A user may add recipes to Bridge, so only a name that is nearly a known one gets a warning. */
static void report_unknown(struct bridge_config *config, const char *name)
{
	struct arena *arena = config->arena;
	struct words names = bridge_table_names(arena, config->table, "*_config");
	const char *whole = name;
	enum rule_id rule = RULE_BRIDGE_RECIPE_OWN;

	if (!text_ends_with(name, "_config"))
		whole = text_format(arena, "%s_config", name);
	const char *nearest = words_nearest(&names, whole);

	if (words_distance(whole, nearest) <= strlen(nearest) / LETTERS_PER_SLIP)
		rule = RULE_BRIDGE_RECIPE_UNKNOWN;
	config->is_misspelt = true;
	config_object(
		config, rule, NULL,
		"smoe knows no recipe %s in Megatron-Bridge, and cannot check its settings; the "
		"nearest is %s",
		text_excerpt(arena, name), nearest);
}

bool config_load(struct bridge_config *config, const char *name)
{
	config->name = name;
	if (!text_ends_with(name, "_config") ||
	    !bridge_table_row(config->arena, config->table, name, &config->fields))
		report_unknown(config, name);
	if (config->takes_named_size)
		take_named_size(config);
	if (config_lacks_deepep(config))
		lift(config, "_without_deepep.", "");
	if (!config->fields.count && !config->is_misspelt)
		config_object(config, RULE_BRIDGE_RECIPE_OWN, NULL,
			      "smoe knows the settings of Megatron-Bridge's text models, but not "
			      "those of %s",
			      name);
	config->is_lost |= !config->fields.count;
	return !config->is_lost;
}

bool config_load_section(struct bridge_config *config, const char *section, const char *row)
{
	if (!words_contain(&config->table->names, row))
		return false;
	fields_remove(config->arena, &config->fields, section);
	return bridge_table_row(config->arena, config->table, row, &config->fields);
}

void config_load_dataset(struct bridge_config *config, const char *preset)
{
	config->is_lost |= !config_load_section(config, "dataset",
						text_format(config->arena, "dataset=%s", preset));
	config_set(config, "dataset.seq_length=%ld",
		   first_of(fields_number(&config->fields, "model.seq_length", 0),
			    config_size(config, NESTED_MODEL "seq_length")));
}

void config_unnest(struct bridge_config *config)
{
	if (fields_below(&config->fields, NESTED_MODEL).count)
		fields_set(config->arena, &config->fields, "_nested", "true");
	lift(config, NESTED_MODEL, "model.");
}

static void change(struct bridge_config *config, const char *key, const char *value)
{
	const struct variable *field = fields_find(&config->fields, key);

	if (field && !text_equal(field->value, value))
		fields_set(config->arena, &config->fields, field->name, value);
}

void config_set(struct bridge_config *config, const char *format, ...)
{
	struct text pairs = { .arena = config->arena };

	TEXT_ADD_ARGUMENTS(&pairs, format);
	for (char *rest = pairs.data; rest;) {
		char *value = strsep(&rest, " ");
		const char *key = strsep(&value, "=");

		if (!value)
			continue;
		change(config, key, value);
		if (text_after(key, "model."))
			change(config,
			       text_format(config->arena, NESTED_MODEL "%s",
					   text_after(key, "model.")),
			       value);
	}
}

void config_overwrite(struct bridge_config *config, const char *key, const char *value,
		      const char *cause)
{
	const struct variable *field = fields_find(&config->fields, key);
	struct arena *arena = config->arena;

	if (field && field->location && !text_equal(field->value, value))
		config_object(config, RULE_BRIDGE_DISCARDS, field->location,
			      "Megatron-Bridge discards %s=%s and uses %s, which it takes from %s; "
			      "change that instead",
			      key, text_excerpt(arena, field->value), text_excerpt(arena, value),
			      cause);
	change(config, key, value);
}

void config_export(struct bridge_config *config, const char *name, const char *value)
{
	const char *key = text_format(config->arena, "env_vars.%s", name);

	if (!config_is_overridden(config, key))
		fields_set(config->arena, &config->fields, key, value);
}

bool config_is_overridden(const struct bridge_config *config, const char *key)
{
	const struct variable *field = fields_find(&config->fields, key);

	return field && field->location;
}

long config_replicas(const struct bridge_config *config, long gpus)
{
	static const char *const sizes[] = { TP_FIELD, PP_FIELD, CP_FIELD };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const char *nested = text_format(config->arena, NESTED_MODEL "%s",
						 text_after(sizes[i], "model."));

		gpus = exact_quotient(gpus, fields_number(&config->fields, sizes[i],
							  config_size(config, nested)));
	}
	return gpus;
}

bool config_lacks_deepep(const struct bridge_config *config)
{
	return config->gpu && config->gpu->nvl72;
}
