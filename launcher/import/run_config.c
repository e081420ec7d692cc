#include "launcher/import/run_config.h"

#include <string.h>

#include "core/base/number.h"
#include "core/base/text.h"
#include "launcher/import/settings.h"

bool run_config_recognised(const struct node *root)
{
	const struct node *model = node_get(root, "model");

	return node_get(root, "_target_") || node_get(model, "_target_") ||
	       node_get(model, "tensor_model_parallel_size") || node_get(model, "hidden_size");
}

/* A type or a function is a map with its path, and an enum one with its name or its number. */
static const char *item_text(const struct node *node)
{
	static const char *const backends[] = {
		"None", "flash", "fused", "unfused", "local", "auto"
	};
	static const char *const yaml_true[] = { "true", "True", "TRUE", NULL };
	static const char *const yaml_false[] = { "false", "False", "FALSE", NULL };
	const struct node *target = node_get(node, "_target_");
	const struct node *name = node_get(node, "_name_");
	const struct node *arguments = node_get(node, "_args_");

	if (name)
		return name->text;
	if (target && text_ends_with(target->text, "AttnBackend") && arguments && arguments->count)
		return backends[number_or(arguments->entries[0].value->text, 1,
					  COUNT_OF(backends) - 1, 0)];
	if (target && !arguments)
		return target->text;
	if (node->kind != NODE_SCALAR || node_is_null(node))
		return "None";
	if (node->plain && is_one_of(node->text, yaml_true))
		return "True";
	if (node->plain && is_one_of(node->text, yaml_false))
		return "False";
	return node->text;
}

/* Bridge keeps a layout as a list of stages, each a list of its layers' kinds. */
static const char *layout_text(struct arena *arena, const struct node *stages)
{
	static const char *const kinds[] = { "embedding", "decoder", "mtp", "loss" };
	struct text layout = { .arena = arena };

	for (size_t i = 0; i < stages->count; i++) {
		const struct node *stage = stages->entries[i].value;

		text_append(&layout, "|", i > 0);
		for (size_t j = 0; j < stage->count; j++)
			text_append(&layout,
				    &"EtmL?"[text_index(kinds, COUNT_OF(kinds),
							item_text(stage->entries[j].value))],
				    1);
	}
	return text_string(&layout);
}

static const char *value_text(struct arena *arena, const struct entry *entry)
{
	const struct node *node = entry->value;
	struct words items = { 0 };

	if (text_equal(entry->key->text, "pipeline_model_parallel_layout") &&
	    node->kind == NODE_MAP) {
		node = node_get(entry->value, "input_data");
		if (!node)
			node = node_get(entry->value, "layout");
		if (!node)
			return "?";
	}
	if (node->kind != NODE_LIST)
		return item_text(node);
	if (text_equal(entry->key->text, "pipeline_model_parallel_layout"))
		return layout_text(arena, node);
	for (size_t i = 0; i < node->count; i++)
		if (!text_equal(item_text(node->entries[i].value), "None"))
			words_add(arena, &items, item_text(node->entries[i].value));
	return text_format(arena, "[%s]", words_join(arena, &items, ", "));
}

/* Several sections repeat a setting. The first value stands, unless a later one turns it on. */
static void read_section(struct arena *arena, const struct node *section,
			 struct variables *settings)
{
	for (size_t i = 0; section && section->kind == NODE_MAP && i < section->count; i++) {
		const char *name = section->entries[i].key->text;
		const char *value = value_text(arena, &section->entries[i]);

		if (text_equal(name, "sequence_length"))
			name = "seq_length";
		if (!text_equal(value, "None") &&
		    (!variables_find(settings, name) || text_equal(value, "True")))
			variables_set(arena, settings, name, value);
	}
}

/* Megatron-LM has one switch for a function and its gate. */
static bool read_activation(struct arena *arena, struct variables *settings)
{
	const char *function = settings_get(settings, "activation_func");
	bool gated = settings_get(settings, "gated_linear_unit") != NULL;
	const char *name = NULL;

	if (gated && (!function || text_ends_with(function, "silu")))
		name = "swiglu";
	else if (gated && text_ends_with(function, "quick_gelu"))
		name = "quick_geglu";
	else if (!gated && function && text_ends_with(function, "squared_relu"))
		name = "squared_relu";
	if (name)
		variables_set(arena, settings, name, "True");
	return name || (!gated && (!function || text_ends_with(function, "gelu")));
}

bool run_config_read_settings(struct arena *arena, const struct node *root,
			      struct variables *settings, struct error *error)
{
	static const char *const sections[] = { "dataset",	"model", "mixed_precision",
						"optimizer",	"ddp",	 "dist",
						"comm_overlap", "train", "checkpoint" };
	const struct node *model = node_get(root, "model");
	const struct node *peft = node_get(root, "peft");

	*settings = (struct variables){ 0 };
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		read_section(arena, node_get(root, sections[i]), settings);
	if (!settings_get(settings, "hidden_size"))
		return error_set(
			error,
			"%s: its model has no hidden_size, so this is not a whole run_config.yaml "
			"of Megatron-Bridge; take the one beside a checkpoint",
			root->path);
	if (!read_activation(arena, settings))
		return error_set(error,
				 "%s: Megatron-LM has no flag for the activation %s; write the "
				 "model's keys instead",
				 node_location(arena, model ? model : root),
				 text_excerpt(arena, settings_get(settings, "activation_func")));
	const char *groups = settings_get(settings, "num_query_groups");
	if (groups && !text_equal(groups, settings_get(settings, "num_attention_heads")) &&
	    !settings_get(settings, "multi_latent_attention"))
		variables_set(arena, settings, "group_query_attention", "True");
	if (settings_get(settings, "skip_getting_attention_mask_from_dataset"))
		variables_set(arena, settings, "create_attention_mask", "False");
	if (peft && !node_is_null(peft))
		variables_set(arena, settings, "frozen_weights", "True");
	return true;
}
