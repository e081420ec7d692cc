#include "launcher/bridge/startup.h"

#include <string.h>

/* If either of two fields is on, Bridge turns the other on too. */
static const char *const twins[][2] = {
	{ "rng.te_rng_tracker", "model.use_te_rng_tracker" },
	{ "dist.use_megatron_fsdp", "ddp.use_megatron_fsdp" },
	{ "optimizer.use_distributed_optimizer", "ddp.use_distributed_optimizer" },
	{ "optimizer.overlap_param_gather", "ddp.overlap_param_gather" },
};

static const char *field_in(const struct bridge_config *config, const char *section,
			    const char *name)
{
	return text_format(config->arena, "%s.%s", section, name);
}

/* Each field of mixed_precision replaces its namesakes. */
static void apply_precision(struct bridge_config *config)
{
	static const char *const sections[] = { "model", "optimizer", "ddp" };
	struct arena *arena = config->arena;
	const char *name = config_get(config, "mixed_precision");

	if (config_on(config, "mixed_precision") &&
	    !config_load_section(config, "mixed_precision",
				 text_format(arena, "mixed_precision=%s", name))) {
		struct words rows = bridge_table_names(arena, config->table, "mixed_precision=*_*");

		config_object(config, RULE_BRIDGE_PRECISION_UNKNOWN, "mixed_precision",
			      "Megatron-Bridge has no precision named '%s'; the nearest is %s",
			      text_excerpt(arena, name),
			      words_nearest(&rows, text_format(arena, "mixed_precision=%s", name)));
		config->is_misspelt = config->is_lost = true;
	}
	config_set(config, "mixed_precision.fp8_param=%s mixed_precision.fp4_param=%s",
		   text_or_else(config_get(config, "mixed_precision.fp8_param_gather"), ""),
		   text_or_else(config_get(config, "mixed_precision.fp4_param_gather"), ""));
	struct variables precision = fields_below(&config->fields, "mixed_precision.");

	for (size_t i = 0; i < precision.count; i++)
		for (size_t j = 0; j < COUNT_OF(sections); j++)
			config_overwrite(config,
					 field_in(config, sections[j],
						  strchr(precision.items[i].name, '.') + 1),
					 precision.items[i].value, precision.items[i].name);
}

/* A field of comm_overlap replaces its namesake, even where it is null and Bridge has to choose. */
static void take_overlap(struct bridge_config *config, const char *section, const char *name,
			 bool chosen)
{
	const char *cause = field_in(config, "comm_overlap", name);
	const char *value = config_get(config, cause);

	if (!value || text_equal(value, "null"))
		value = chosen ? "true" : "false";
	config_overwrite(config, field_in(config, section, name), value, cause);
}

static void apply_overlap(struct bridge_config *config)
{
	bool has_stages = config_size(config, PP_FIELD) > 1;
	bool interleaves = has_stages && config_size(config, VPP_FIELD) > 1;
	bool has_replicas = config_replicas(config, config->gpus) != 1;

	if (!config_get(config, "comm_overlap.tp_comm_overlap"))
		return;
	if (config_size(config, TP_FIELD) == 1 || !config_on(config, "model.sequence_parallel"))
		config_set(config, "comm_overlap.tp_comm_overlap=false");
	take_overlap(config, "model", "tp_comm_overlap", false);
	take_overlap(config, "model", "overlap_moe_expert_parallel_comm", false);
	take_overlap(config, "model", "delay_wgrad_compute", false);
	take_overlap(config, "model", "defer_embedding_wgrad_compute", false);
	take_overlap(config, "model", "overlap_p2p_comm", interleaves);
	take_overlap(config, "model", "batch_p2p_comm", has_stages && !interleaves);
	if (!config_on(config, "ddp.use_distributed_optimizer"))
		return;
	take_overlap(config, "ddp", "overlap_grad_reduce", has_replicas);
	take_overlap(config, "ddp", "overlap_param_gather", has_replicas);
	take_overlap(config, "optimizer", "overlap_param_gather", has_replicas);
	take_overlap(config, "optimizer", "overlap_param_gather_with_optimizer_step", false);
}

static void finish_model(struct bridge_config *config)
{
	if (config_size(config, TP_FIELD) == 1)
		config_set(config, "model.sequence_parallel=false");
	if (!config_on(config, ETP_FIELD) && config_size(config, EP_FIELD) > 1)
		config_set(config, ETP_FIELD "=1");
	/* A hybrid model is split by its pattern alone. */
	if (config_on(config, "model.hybrid_layer_pattern"))
		config_set(config, "model.account_for_embedding_in_pipeline_split=false "
				   "model.account_for_loss_in_pipeline_split=false");
	if (config_is(config, "model.cuda_graph_impl", "none"))
		config_set(config, "model.cuda_graph_modules=[] model.cuda_graph_scope=null");
	if (config_is(config, "model.cuda_graph_modules", "full"))
		config_set(config, "model.cuda_graph_modules=[]");
	if (config->table->release > BRIDGE_RELEASE(6) &&
	    config_is(config, "model.moe_token_dispatcher_type", "flex") &&
	    config_is(config, "model.moe_flex_dispatcher_backend", "null"))
		config_overwrite(config, "model.moe_token_dispatcher_type", "alltoall",
				 "model.moe_flex_dispatcher_backend=null");
}

/* Where Megatron Core would refuse a schedule, Bridge mends it. */
static void finish_schedule(struct bridge_config *config)
{
	long decay = fields_number(&config->fields, "scheduler.lr_decay_iters",
				   fields_number(&config->fields, "train.train_iters", 0));

	decay = fields_number(&config->fields, "scheduler.max_steps", decay);
	if (decay && fields_number(&config->fields, "scheduler.lr_warmup_iters", 0) >= decay)
		config_set(config, "scheduler.lr_warmup_iters=%ld", decay - 1);
	if (decay && config_is(config, "scheduler.lr_decay_style", "WSD") &&
	    !config_on(config, "scheduler.lr_wsd_decay_iters"))
		config_set(config, "scheduler.lr_wsd_decay_iters=%ld", decay);
}

/* The optimizer checks its own fields before its twin can turn this one on. */
static void check_optimizer(struct bridge_config *config)
{
	static const char distributed[] = "optimizer.use_distributed_optimizer";

	if (config_on(config, "optimizer.use_precision_aware_optimizer") &&
	    config_is(config, distributed, "false"))
		config_object(
			config, RULE_BRIDGE_PRECISION_AWARE, distributed,
			"optimizer.use_precision_aware_optimizer needs %s; turn both on or off",
			distributed);
}

void startup_follow(struct bridge_config *config)
{
	check_optimizer(config);
	apply_precision(config);
	apply_overlap(config);
	finish_model(config);
	finish_schedule(config);
	if (config_on(config, "ddp.use_megatron_fsdp") ||
	    config_on(config, "dist.use_megatron_fsdp"))
		config_set(config, "ddp.use_distributed_optimizer=true "
				   "ddp.reuse_grad_buf_for_mxfp8_param_ag=false "
				   "optimizer.reuse_grad_buf_for_mxfp8_param_ag=false");
	for (size_t i = 0; i < COUNT_OF(twins); i++)
		for (size_t side = 0; side < 2; side++)
			if (config_on(config, twins[i][side]))
				config_overwrite(config, twins[i][!side], "true", twins[i][side]);
}
