/* Follows run_script.py, where the options win over KEY=VALUE, and each brings other settings. */
#include <string.h>

#include "core/base/limits.h"
#include "core/base/number.h"
#include "core/trainer/flags.h"
#include "launcher/bridge/hydra.h"
#include "launcher/bridge/runners.h"

#define RNG_TRACKER(on) "rng.te_rng_tracker=" on " model.use_te_rng_tracker=" on
#define NO_BACKEND "model.moe_flex_dispatcher_backend=null model.moe_token_dispatcher_type=alltoall"

/* In the runner's order. An option sets its `key`, and then `more` if its value is `when`. */
static const struct effect {
	const char *option;
	const char *key;
	const char *when; /* NULL for any */
	const char *more;
} effects[] = {
	{ "--use_megatron_fsdp", NULL, "true",
	  "ddp.use_megatron_fsdp=true ddp.data_parallel_sharding_strategy=optim_grads_params "
	  "ddp.average_in_collective=false model.init_model_with_meta_device=true "
	  "model.gradient_accumulation_fusion=true checkpoint.load=null "
	  "comm_overlap.defer_embedding_wgrad_compute=false" },
	{ "--nccl_ub", NULL, "true", "ddp.nccl_ub=true ddp.average_in_collective=false" },
	{ "--cuda_graph_impl", "model.cuda_graph_impl", NULL, RNG_TRACKER("true") },
	{ "--cuda_graph_scope", "model.cuda_graph_modules", NULL, "model.cuda_graph_scope=null" },
	{ "--cuda_graph_scope", NULL, "full_iteration", "model.cuda_graph_modules=[]" },
	{ "--activation_offload_layers", "model.cpu_offloading_num_layers", NULL,
	  "model.cpu_offloading=true" },
	{ "--recompute_num_layers", "model.recompute_num_layers", NULL,
	  "model.recompute_granularity=full model.recompute_method=block" },
	{ "--recompute_modules", "model.recompute_modules", NULL,
	  "model.recompute_granularity=selective" },
	{ "--moe_a2a_overlap", NULL, "true",
	  "comm_overlap.overlap_moe_expert_parallel_comm=true "
	  "comm_overlap.delay_wgrad_compute=true "
	  "model.moe_shared_expert_overlap=false" },
	{ "--use_tokendrop", NULL, "true",
	  "model.moe_expert_capacity_factor=1.0 model.moe_pad_expert_input_to_capacity=true "
	  "model.moe_router_force_load_balancing=false" },
	{ "--use_tokendrop", NULL, "false",
	  "model.moe_expert_capacity_factor=null model.moe_pad_expert_input_to_capacity=false "
	  "model.moe_router_force_load_balancing=true" },
	{ "--max_steps", "train.train_iters", NULL, "" },
	{ "--tensor_model_parallel_size", TP_FIELD, NULL, "model.sequence_parallel=true" },
	{ "--pipeline_model_parallel_size", PP_FIELD, NULL, "" },
	{ "--context_parallel_size", CP_FIELD, NULL, "" },
	{ "--virtual_pipeline_model_parallel_size", VPP_FIELD, NULL, "" },
	{ "--expert_model_parallel_size", EP_FIELD, NULL, "" },
	{ "--expert_tensor_parallel_size", ETP_FIELD, NULL, "" },
	{ "--global_batch_size", GBS_FIELD, NULL, "" },
	{ "--micro_batch_size", "train.micro_batch_size", NULL, "" },
	{ "--pretrained_checkpoint", "checkpoint.pretrained_checkpoint", NULL, "" },
	{ "--save_interval", "checkpoint.save_interval", NULL,
	  "checkpoint.save=/nemo_run/checkpoints" },
	{ "--save_dir", "checkpoint.save", NULL, "" },
	{ "--load_dir", "checkpoint.load", NULL, "" },
	{ "--seq_length", "model.seq_length", NULL, "" },
	{ "--hidden_size", "model.hidden_size", NULL, "" },
	{ "--num_layers", "model.num_layers", NULL, "" },
	{ "--num_moe_experts", "model.num_moe_experts", NULL, "" },
	{ "--pipeline_model_parallel_layout", LAYOUT_FIELD, NULL, "" },
};

const char *perf_runner_option(const char *key, const char *value)
{
	if (!number_or(value, 1, LIMIT_TOKENS, 0) && !text_equal(key, VPP_FIELD))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(effects); i++)
		if (text_equal(effects[i].key, key) && !strstr(key, "recompute"))
			return effects[i].option;
	return NULL;
}

static const char *option_or(const struct bridge_options *options, const char *name,
			     const char *fallback)
{
	return text_or_else(option_value(options, name), fallback);
}

/* `size` is a count of GPUs, or a pattern for any. */
static const char *recipe_name(struct arena *arena, const struct bridge_options *options,
			       const char *size)
{
	const char *variant = text_lower(arena, option_or(options, "--config_variant", "v1"));
	const char *precision = option_or(options, "--compute_dtype", "bf16");
	const char *suffix = "";

	if (!comma_list_has("v1,v2", variant))
		suffix = text_format(arena, "_%s", variant);
	return text_format(arena, "%s_%s_%sgpu_%s_%s%s_config",
			   text_lower(arena, option_value(options, "--model_recipe_name")),
			   option_or(options, "--task", "pretrain"), size,
			   option_value(options, "--gpu"), text_replace(arena, precision, "_", ""),
			   suffix);
}

/* The benchmark for --num_gpus, or else the one that the runner scales. */
static const char *selected_recipe(struct bridge_config *config,
				   const struct bridge_options *options, const char *exact)
{
	struct words names = bridge_table_names(config->arena, config->table,
						recipe_name(config->arena, options, "[1-9]*"));
	const char *selected = exact;

	for (size_t i = 0; i < names.count; i++) {
		struct variables fields = { 0 };

		bridge_table_row(config->arena, config->table, names.items[i], &fields);
		if (fields_on(&fields, "_benchmark") && text_equal(names.items[i], exact))
			return exact;
		if (fields_on(&fields, "_default_size"))
			selected = names.items[i];
	}
	return selected;
}

static bool lacks_required(struct bridge_config *config, const struct bridge_options *options)
{
	struct variables required = fields_below(&options->row, "_required.");

	for (size_t i = 0; i < required.count; i++) {
		const char *name = text_after(required.items[i].name, "_required.");

		if (!option_value(options, name)) {
			config_object(config, RULE_BRIDGE_SELECTION, NULL,
				      "run_script.py needs %s; add it", name);
			return true;
		}
	}
	return false;
}

static void apply_effect(struct bridge_config *config, const struct effect *effect,
			 const struct variable *option)
{
	const char *value = option->value;

	if (word_is_unexpanded(value) && !(effect->key && hydra_key_is_the_jobs(effect->key)))
		config->is_lost = true;
	if (text_equal(value, "None"))
		value = "null";
	if (effect->key && text_ends_with(effect->key, "_modules"))
		value = text_format(config->arena, "[%s]", value);
	if (effect->key)
		config_overwrite(config, effect->key, value, option->location);
	if (!effect->when || text_equal(effect->when, value))
		config_set(config, "%s", effect->more);
}

static void follow_graphs(struct bridge_config *config, const struct bridge_options *options)
{
	bool asks_for_whole =
		text_equal(option_value(options, "--cuda_graph_scope"), "full_iteration");

	if (config_is(config, "model.cuda_graph_impl", "none"))
		config_set(config, RNG_TRACKER("false"));
	else if (asks_for_whole && config_is(config, "model.cuda_graph_impl", "transformer_engine"))
		config_object(config, RULE_BRIDGE_SELECTION, "--cuda_graph_scope",
			      "Transformer Engine cannot capture the scope full_iteration; add "
			      "--cuda_graph_impl local");
	else if (asks_for_whole)
		config_set(config, "model.cuda_graph_impl=full_iteration");
	if (config_is(config, "model.cuda_graph_impl", "full_iteration"))
		config_set(config, "rerun_state_machine.check_for_nan_in_loss=false");
}

/* The runner always makes its own dataset. Only the real ones keep the recipe's length. */
static void follow_dataset(struct bridge_config *config, const struct bridge_options *options)
{
	const char *data = option_or(options, "--data", "mock");
	const char *length = config_get(config, "model.seq_length");

	if (comma_list_has("rp2,c4", data))
		length = option_or(options, "--seq_length",
				   config_get(config, "dataset.seq_length"));
	config_overwrite(config, "dataset.seq_length", length, "model.seq_length");
	config_load_dataset(config, text_after(data, "squad") ? "squad" : "mock");
	config_set(config, "dataset.seq_length=%s", length);
	config->is_lost |= text_equal(data, "squad_packed") || word_is_unexpanded(data);
}

/* These keep the leading dense layers, and put experts in the rest. */
static void follow_layers(struct bridge_config *config, const struct bridge_options *options)
{
	struct words kinds = fields_items(config->arena, &config->fields, "model.moe_layer_freq");
	const char *stated = option_value(options, "--first_k_dense_replace");
	long dense = 0;

	if (!stated && !option_value(options, "--num_layers"))
		return;
	for (size_t i = 0; i < kinds.count; i++)
		dense += text_equal(kinds.items[i], "0");
	dense = number_or(stated, 0, LIMIT_LAYERS, dense);
	config_set(config, "model.moe_layer_freq=[0]*%ld+[1]*%ld", dense,
		   number_max(config_size(config, "model.num_layers") - dense, 0));
}

/* Without a listed layout for the new sizes, DeepSeek-V3 keeps the old and Kimi K2 has none. */
static void follow_layout(struct bridge_config *config, const struct bridge_options *options)
{
	const char *layout = text_or_else(config_get(config, LAYOUT_FIELD), "");

	if (option_value(options, "--pipeline_model_parallel_layout") ||
	    (!option_value(options, "--pipeline_model_parallel_size") &&
	     !option_value(options, "--virtual_pipeline_model_parallel_size")))
		return;
	if (text_after(config->name, "deepseek_v3_"))
		runner_rebuild_layout(config);
	else if (text_after(config->name, "kimi_k2_") && !strchr(layout, '*') &&
		 !runner_rebuild_layout(config))
		config_set(config, LAYOUT_FIELD "=null");
}

static void follow_dispatcher(struct bridge_config *config, const char *backend)
{
	if (text_equal(backend, "None") ||
	    (text_equal(backend, "deepep") && config_lacks_deepep(config)))
		config_set(config, NO_BACKEND);
	else if (backend && config_on(config, "model.num_moe_experts"))
		config_set(
			config,
			"model.moe_token_dispatcher_type=flex model.moe_flex_dispatcher_backend=%s "
			"model.moe_shared_expert_overlap=false",
			backend);
}

/* Of the variables that the runner adjusts to its options, those that a rule reads. */
static void follow_variables(struct bridge_config *config, const struct bridge_options *options,
			     const struct bridge_config *base)
{
	const struct gpu *gpu = gpu_find(option_value(options, "--gpu"));
	bool has_backend = config_on(base, "model.moe_flex_dispatcher_backend");
	bool overlaps = config_on(config, "comm_overlap.overlap_moe_expert_parallel_comm");
	const char *connections = has_backend ? "32" : "8";
	long ranks = config_size(config, EP_FIELD);

	if (!gpu || gpu->blackwell)
		connections = "32";
	else if (config_size(config, TP_FIELD) * config_size(config, CP_FIELD) > 1 && !overlaps)
		connections = "1";
	if (option_value(options, "--tensor_model_parallel_size") ||
	    option_value(options, "--context_parallel_size") ||
	    option_value(options, "--moe_a2a_overlap"))
		config_export(config, "CUDA_DEVICE_MAX_CONNECTIONS", connections);
	if (gpu && !gpu->nvl72)
		ranks = number_min(ranks, gpu->domain_gpus);
	if (option_value(options, "--expert_model_parallel_size") &&
	    config_is(base, "model.moe_flex_dispatcher_backend", "hybridep"))
		config_export(config, "NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN",
			      text_format(config->arena, "%ld", ranks));
}

static void apply_options(struct bridge_config *config, const struct bridge_options *options)
{
	if (text_equal(option_value(options, "--moe_a2a_overlap"), "true") &&
	    config_is(config, "comm_overlap", "null")) {
		config_load_section(config, "comm_overlap", "comm_overlap");
		if (config_size(config, TP_FIELD) > 1)
			config_set(config, "comm_overlap.tp_comm_overlap=true");
	}
	for (size_t i = 0; i < COUNT_OF(effects); i++) {
		const struct variable *option = variables_find(&options->given, effects[i].option);

		if (option)
			apply_effect(config, &effects[i], option);
	}
	follow_graphs(config, options);
	follow_dataset(config, options);
	follow_layers(config, options);
	follow_layout(config, options);
	follow_dispatcher(config, option_value(options, "--moe_flex_dispatcher_backend"));
	if (strstr(config->name, "_peft_") && config_size(config, PP_FIELD) > 1 &&
	    !config_on(config, "ddp.use_megatron_fsdp"))
		config_set(config, "dist.use_tp_pp_dp_mapping=true");
	if (option_value(options, "--deterministic"))
		runner_make_deterministic(config);
	if (strstr(config->name, "_bf16_") && config_is(config, "optimizer.optimizer", "adam"))
		config_set(config, "optimizer.use_precision_aware_optimizer=true");
}

void perf_runner_follow(struct bridge_config *config, const struct bridge_options *options)
{
	config->is_lost |=
		option_value(options, "--use_recipes") || lacks_required(config, options);
	if (config->is_lost)
		return;
	const char *gpus = option_value(options, "--num_gpus");
	const char *exact = recipe_name(config->arena, options, gpus);

	config->gpus = first_of(config->gpus, number_or(gpus, 1, LIMIT_GPUS, 0));
	if (!config->gpu)
		config->gpu = gpu_find(option_value(options, "--gpu"));
	config->is_lost |= word_is_unexpanded(exact);
	if (config->is_lost || !config_load(config, selected_recipe(config, options, exact)))
		return;
	struct bridge_config base = *config;

	base.fields = variables_copy(config->arena, &config->fields);
	config->is_lost |= !config_on(config, "_benchmark");
	for (size_t i = 0; i < options->overrides.count; i++)
		hydra_apply(config, options->overrides.items[i]);
	config_unnest(config);
	apply_options(config, options);
	follow_variables(config, options, &base);
	if (!text_equal(config->name, exact) && !option_value(options, "--global_batch_size") &&
	    config_size(config, GBS_FIELD) == config_size(&base, GBS_FIELD))
		runner_scale_batch(config, &base, number_or(gpus, 1, LIMIT_GPUS, 0));
}
