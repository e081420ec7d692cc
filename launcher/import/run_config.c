#include "launcher/import/run_config.h"

#include "core/base/text.h"
#include "launcher/bridge/as_flags.h"
#include "launcher/bridge/saved.h"
#include "launcher/import/settings.h"

bool run_config_recognised(const struct node *root)
{
	const struct node *model = node_get(root, "model");

	return node_get(root, "_target_") || node_get(model, "_target_") ||
	       node_get(model, "tensor_model_parallel_size") || node_get(model, "hidden_size");
}

static bool has_flag_for_activation(const struct variables *settings)
{
	const char *function = settings_get(settings, "activation_func");

	if (!function || settings_get(settings, "swiglu") || settings_get(settings, "squared_relu"))
		return true;
	if (settings_get(settings, "gated_linear_unit"))
		return text_ends_with(function, "quick_gelu");
	return text_ends_with(function, "gelu");
}

bool run_config_read(struct arena *arena, const struct node *root, struct run_config *config,
		     struct error *error)
{
	struct variables fields = saved_fields(arena, root);
	const struct node *model = node_get(root, "model");

	if (fields_below(&fields, "peft.").count)
		fields_set(arena, &fields, "_adapter_training", "true");
	/* Megatron Core has turned these into cuda_graph_impl, and would refuse them beside it. */
	fields_remove(arena, &fields, "model.enable_cuda_graph");
	fields_remove(arena, &fields, "model.external_cuda_graph");
	config->settings = bridge_settings(arena, &fields);
	if (!settings_get(&config->settings, "hidden_size"))
		return error_set(
			error,
			"%s: its model has no hidden_size, so this is not a whole "
			"run_config.yaml of Megatron-Bridge; take the one beside a checkpoint, "
			"or for a file of overrides, run smoe check BRIDGE_RECIPE -- FILE",
			root->path);
	config->resolved = bridge_as_resolved(arena, &fields);
	config->problem = NULL;
	if (!has_flag_for_activation(&config->settings))
		config->problem = text_format(
			arena,
			"%s: Megatron-LM has no flag for the activation %s; write the model's keys "
			"instead",
			node_location(arena, model ? model : root),
			text_excerpt(arena, settings_get(&config->settings, "activation_func")));
	return true;
}
