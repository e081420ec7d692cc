/* Follows run_recipe.py, in the order of its steps. */
#include <string.h>

#include "core/base/number.h"
#include "core/trainer/flags.h"
#include "launcher/bridge/hydra.h"
#include "launcher/bridge/runners.h"

#define FIRST_STAGE "model.num_layers_in_first_pipeline_stage"
#define LAST_STAGE "model.num_layers_in_last_pipeline_stage"

/* A recipe's task is a part of its name, and the first of these counts. NULL if it has none. */
static const char *task_of(const char *name)
{
	static const char *const tasks[][2] = {
		{ "_pretrain_", "pretrain" }, { "_sft_", "sft" },   { "_finetune_", "sft" },
		{ "_dora_", "peft" },	      { "_peft_", "peft" }, { "_lora_", "peft" }
	};

	for (size_t i = 0; i < COUNT_OF(tasks); i++)
		if (strstr(name, tasks[i][0]))
			return tasks[i][1];
	return NULL;
}

/* NULL if the options name none. */
static const char *selected_recipe(struct bridge_config *config,
				   const struct bridge_options *options)
{
	const char *name = option_value(options, "--recipe");
	const char *model = option_value(options, "--model");
	const char *mode = option_value(options, "--mode");
	const char *task = NULL;

	if (word_is_unexpanded(text_format(config->arena, "%s%s%s", text_or_else(name, ""),
					   text_or_else(model, ""), text_or_else(mode, ""))))
		return NULL;
	if (mode)
		task = task_of(text_format(config->arena, "_%s_", mode));
	if (!name == !model || (model && !mode)) {
		config_object(config, RULE_BRIDGE_SELECTION, NULL,
			      "run_recipe.py needs either --recipe, or --model with --mode");
		return NULL;
	}
	if (model)
		return text_format(config->arena, "%s_%s_config", model, task);
	if (task && task_of(name) && !text_equal(task, task_of(name)))
		config_object(config, RULE_BRIDGE_SELECTION, "--mode",
			      "--mode %s contradicts the name %s; drop it, or name another recipe",
			      mode, text_excerpt(config->arena, name));
	return name;
}

static void select_dataset(struct bridge_config *config, const char *preset, bool pretrains)
{
	if (config_on(config, "_benchmark")) {
		if (preset)
			config_object(config, RULE_BRIDGE_SELECTION, "--dataset",
				      "%s is a benchmark, which takes no --dataset; drop that, or "
				      "name a recipe of the library",
				      config->name);
		if (!pretrains)
			config_load_dataset(config, "mock");
		return;
	}
	if (!preset)
		return;
	config_load_dataset(config, preset);
	bool is_for_pretraining =
		text_ends_with(config_get(config, "_dataset"), "GPTDatasetConfig");

	if (!config->is_lost && is_for_pretraining != pretrains)
		config_object(config, RULE_BRIDGE_SELECTION, "--dataset",
			      "--dataset %s does not suit the task of %s; name another", preset,
			      config->name);
}

/* The options go first, so that KEY=VALUE wins wherever it stands. */
static void apply_overrides(struct bridge_config *config, const struct bridge_options *options)
{
	for (size_t i = 0; i < options->given.count; i++) {
		const struct variable *option = &options->given.items[i];
		const char *key = fields_get(&options->row,
					     text_format(config->arena, "_sets.%s", option->name));

		if (key)
			hydra_assign(config, key, option->value, option->location);
	}
	for (size_t i = 0; i < options->overrides.count; i++)
		hydra_apply(config, options->overrides.items[i]);
	config_unnest(config);
}

/* From 0.7 on, the recipe's first and last stages go if they do not suit the new PP. */
static void drop_unfit_stages(struct bridge_config *config)
{
	long first = fields_number(&config->fields, FIRST_STAGE, 0);
	long last = fields_number(&config->fields, LAST_STAGE, 0);
	long stages = config_size(config, PP_FIELD) - (first > 0) - (last > 0);
	long layers = config_size(config, "model.num_layers") - first - last;
	bool fits = (!stages && !layers) || (stages > 0 && layers > 0 && divides(stages, layers));

	if (fits || config->table->release == BRIDGE_RELEASE(6) ||
	    !config_is_overridden(config, PP_FIELD) || config_on(config, LAYOUT_FIELD))
		return;
	if (!config_is_overridden(config, FIRST_STAGE))
		config_set(config, FIRST_STAGE "=null");
	if (!config_is_overridden(config, LAST_STAGE))
		config_set(config, LAST_STAGE "=null");
}

static void follow_pipeline(struct bridge_config *config)
{
	struct variables listed = fields_below(&config->fields, "_layout.");
	struct words pairs = { 0 };

	if (config_is_overridden(config, LAYOUT_FIELD) ||
	    (!config_is_overridden(config, PP_FIELD) && !config_is_overridden(config, VPP_FIELD)))
		return;
	if (!listed.count) {
		drop_unfit_stages(config);
		return;
	}
	if (runner_rebuild_layout(config))
		return;
	for (size_t i = 0; i < listed.count; i++)
		words_add(config->arena, &pairs, text_after(listed.items[i].name, "_layout."));
	words_sort_unique(&pairs);
	config_object(config, RULE_BRIDGE_LAYOUTS, NULL,
		      "%s has no pipeline layout for PP %ld and VPP %ld; make PP x VPP %s, or give "
		      "%s too",
		      config->name, config_size(config, PP_FIELD), config_size(config, VPP_FIELD),
		      words_alternatives(config->arena, &pairs), LAYOUT_FIELD);
	config->is_lost = true;
}

static void follow_benchmark(struct bridge_config *config, const struct bridge_config *base)
{
	static const char precision_aware[] = "optimizer.use_precision_aware_optimizer";

	if (strstr(config->name, "_bf16_") && config_is(config, "optimizer.optimizer", "adam") &&
	    !config_is_overridden(config, precision_aware))
		config_set(config, "%s=true", precision_aware);
	if (!divides(config_size(base, EP_FIELD) * config_size(base, PP_FIELD),
		     recipe_name_gpus(base->name)))
		config_object(
			config, RULE_BRIDGE_WEAK_SCALING, NULL,
			"run_recipe.py refuses %s at any size, since its EP x PP does not divide "
			"the GPUs in its name; name another recipe",
			base->name);
	if (config_is_overridden(config, GBS_FIELD))
		return;
	if (config->gpus)
		runner_scale_batch(config, base, config->gpus);
	else
		config_set(config, GBS_FIELD "=$");
}

static void follow_dataset(struct bridge_config *config, bool pretrains)
{
	const char *length = config_get(config, "dataset.seq_length");

	if (!pretrains && config_get(config, "dataset.enable_offline_packing") &&
	    config_size(config, CP_FIELD) > 1)
		config_set(config,
			   "model.calculate_per_token_loss=true ddp.average_in_collective=false");
	if (config_on(config, "dataset.enable_offline_packing") &&
	    config_is(config, "dataset.offline_packing_specs", "null"))
		config_set(config, "dataset.offline_packing_specs={}");
	if (config_on(config, "dataset.seq_length"))
		config_overwrite(config, "model.seq_length", length, "dataset.seq_length");
}

void recipe_runner_follow(struct bridge_config *config, const struct bridge_options *options,
			  const struct node *file)
{
	const char *name = selected_recipe(config, options);

	config->is_lost |= !name;
	if (!name || !config_load(config, name))
		return;
	bool pretrains = text_equal(task_of(name), "pretrain");
	bool is_benchmark = config_on(config, "_benchmark");
	struct bridge_config base = *config;

	base.fields = variables_copy(config->arena, &config->fields);
	select_dataset(config, option_value(options, "--dataset"), pretrains);
	if (option_value(options, "--deterministic"))
		runner_make_deterministic(config);
	if (file)
		hydra_merge(config, file);
	apply_overrides(config, options);
	if (config->is_lost)
		return;
	follow_pipeline(config);
	if (is_benchmark)
		follow_benchmark(config, &base);
	follow_dataset(config, pretrains);
	if (!is_benchmark && !pretrains && !option_value(options, "--dry_run"))
		fields_set(config->arena, &config->fields, "_fine_tuning", "true");
}
