/*
 * Writes a plan as Megatron-Bridge's overrides. They go on top of one of Bridge's recipes, which
 * this code cannot see, so they also say what is off, and must fit whatever shape that recipe has.
 */
#include <string.h>

#include "core/base/text.h"
#include "core/plan/features.h"
#include "core/recipe/flag_keys.h"
#include "core/recipe/overrides.h"
#include "core/recipe/recipe_args.h"
#include "core/trainer/bridge_args.h"
#include "core/trainer/flags.h"
#include "core/trainer/spelling.h"

#define PRECISION "++mixed_precision."
#define OVERLAP "++comm_overlap."

/*
 * A recipe may have a name for mixed_precision and null for comm_overlap. These make an object of
 * either, and keep the fields of one that is there. With one key, a shell leaves the braces alone.
 */
#define PRECISION_OBJECT \
	"++mixed_precision={_target_:megatron.bridge.training.mixed_precision." \
	"MixedPrecisionConfig}"
#define OVERLAP_OBJECT \
	"++comm_overlap={_target_:megatron.bridge.training.comm_overlap.CommOverlapConfig}"

/* What some of Bridge's recipes turn on. A whole plan without the flag turns it off again. */
static const enum flag_id reset_flags[] = {
	FLAG_grad_reduce_in_bf16,
	FLAG_fp8_param_gather,
	FLAG_fp4_param_gather,
	FLAG_reuse_grad_buf_for_mxfp8_param_ag,
	FLAG_first_last_layers_bf16,
	FLAG_fp8_output_proj,
	FLAG_overlap_grad_reduce,
	FLAG_overlap_param_gather,
	FLAG_delay_wgrad_compute,
	FLAG_ddp_average_in_collective,
	FLAG_ddp_num_buckets,
	FLAG_outer_dp_sharding_strategy,
	FLAG_init_model_with_meta_device,
	FLAG_optimizer,
	FLAG_main_grads_dtype,
	FLAG_main_params_dtype,
	FLAG_exp_avg_dtype,
	FLAG_exp_avg_sq_dtype,
	FLAG_high_priority_a2a_comm_stream,
	FLAG_moe_expert_capacity_factor,
	FLAG_moe_pad_expert_input_to_capacity,
	FLAG_moe_expert_rank_capacity_factor,
	FLAG_moe_paged_stash,
	FLAG_moe_permute_fusion_into_hybridep,
	FLAG_moe_router_fusion,
	FLAG_moe_router_padding_for_quantization,
	FLAG_moe_mlp_glu_interleave_size,
	FLAG_use_transformer_engine_op_fuser,
};

/* Three names for one count. The recipe's would beat the plan's, or be refused beside it. */
static const enum flag_id sm_flags[] = { FLAG_moe_flex_dispatcher_num_sms, FLAG_moe_deepep_num_sms,
					 FLAG_moe_hybridep_num_sms };

/* A comm_overlap object overwrites these fields, so it has to say the same under their names. */
static const struct {
	const char *field;
	enum flag_id flag;
} overlap_fields[] = {
	{ "model.tp_comm_overlap", FLAG_tp_comm_overlap },
	{ "model.tp_comm_bootstrap_backend", FLAG_tp_comm_bootstrap_backend },
	{ "model.overlap_moe_expert_parallel_comm", FLAG_overlap_moe_expert_parallel_comm },
	{ "model.delay_wgrad_compute", FLAG_delay_wgrad_compute },
	{ "model.overlap_p2p_comm", FLAG_no_overlap_p2p_communication },
	{ "model.batch_p2p_comm", FLAG_no_overlap_p2p_communication },
	{ "model.defer_embedding_wgrad_compute", FLAG_defer_embedding_wgrad_compute },
	{ "model.wgrad_deferral_limit", FLAG_wgrad_deferral_limit },
	{ "ddp.overlap_grad_reduce", FLAG_overlap_grad_reduce },
	{ "ddp.overlap_param_gather", FLAG_overlap_param_gather },
	{ "ddp.align_param_gather", FLAG_no_align_param_gather },
	{ "ddp.bucket_size", FLAG_ddp_bucket_size },
	{ "optimizer.overlap_param_gather_with_optimizer_step",
	  FLAG_overlap_param_gather_with_optimizer_step },
};

struct writer {
	struct arena *arena;
	const struct plan *plan;
	enum key_id only;	  /* the one key to write, or KEY_COUNT for all */
	struct flag_list args;	  /* the plan's, without those that are dropped */
	struct flag_list changes; /* the flags that overrides of `args` name */
	struct words words;
};

static struct writer writer_for(struct arena *arena, const struct plan *plan, enum key_id only)
{
	struct writer writer = { .arena = arena, .plan = plan, .only = only };
	struct flag_list stored = spelling_stored(arena, plan, KEY_ARGS);

	flag_list_put_all(arena, &writer.args, &stored);
	writer.changes = overrides_flags(arena, plan->recipe, KEY_ARGS);
	return writer;
}

/* The place of the word for the same field as `word`; the count of the words if there is none. */
static size_t place_of(const struct writer *writer, const char *word)
{
	size_t length = strcspn(word, "=");
	size_t place = 0;

	for (; place < writer->words.count; place++) {
		const char *written = writer->words.items[place];

		if (strncmp(written, word, length) == 0 && written[length] == '=')
			break;
	}
	return place;
}

/* NULL if the field has not been written. */
static const char *written(const struct writer *writer, const char *field)
{
	size_t place = place_of(writer, field);

	if (place == writer->words.count)
		return NULL;
	return strchr(writer->words.items[place], '=') + 1;
}

enum priority {
	REPLACES,
	YIELDS /* to a word that the field has already */
};

static void put_word(struct writer *writer, const char *word, enum priority priority)
{
	size_t place = place_of(writer, word);

	if (text_after(word, PRECISION) && !written(writer, PRECISION_OBJECT))
		return;
	if (place == writer->words.count)
		words_add(writer->arena, &writer->words, word);
	else if (priority == REPLACES)
		writer->words.items[place] = word;
}

static void put_words(struct writer *writer, struct words words, enum priority priority)
{
	for (size_t i = 0; i < words.count; i++)
		put_word(writer, words.items[i], priority);
}

/* A NULL field means that Bridge has none. */
static void put(struct writer *writer, const char *field, const char *value)
{
	if (field && value)
		put_word(writer, text_format(writer->arena, "%s=%s", field, value), REPLACES);
}

static void put_switch(struct writer *writer, const char *field, bool on)
{
	if (on)
		put(writer, field, "true");
	else
		put(writer, field, "false");
}

static void put_list(struct writer *writer, const char *field, const char *list)
{
	put(writer, field, text_format(writer->arena, "[%s]", list));
}

static void put_flags(struct writer *writer, struct flag_list flags)
{
	for (size_t i = 0; i < flags.count; i++)
		put_words(writer, bridge_args_overrides(writer->arena, &flags.items[i]), REPLACES);
}

/* The value of one of the flags that a key is written as; NULL if it has no such flag. */
static const char *flag_value(const struct writer *writer, enum key_id id, enum flag_id flag)
{
	struct flag_list flags = flags_of_key(writer->arena, writer->plan, id);
	const struct argument *argument = flag_list_get(&flags, flag);

	if (!argument)
		return NULL;
	return words_join(writer->arena, &argument->values, ",");
}

/* Whether the key may differ from that of the built-in recipe, which agrees with Bridge's own. */
static bool key_is_changed(const struct writer *writer, enum key_id id)
{
	const struct recipe *recipe = writer->plan->recipe;

	return writer->only == id || recipe->origin != ORIGIN_BUILTIN ||
	       overrides_include(recipe, id);
}

static bool has_builtin_flags(const struct writer *writer)
{
	for (size_t i = 0; i < writer->args.count; i++)
		if (recipe_flag_is_builtin(writer->plan->recipe, writer->args.items[i].id))
			return true;
	return false;
}

/* Whether the user set the flag or took it out, or one of the user's keys left it out. */
static bool flag_is_changed(const struct writer *writer, enum flag_id flag)
{
	const struct recipe *recipe = writer->plan->recipe;

	return flag_set_has(&recipe->own_flags, flag) || flag_set_has(&recipe->left_out, flag) ||
	       flag_list_find(&writer->changes, &(struct argument){ .id = flag });
}

/*
 * Whether a flag that `args` lacks is meant to be off. It is not in a recipe that only states a
 * layout or leaves its optimizer open, nor in a plan frozen before built-in recipes had `args`.
 */
static bool has_whole_args(const struct writer *writer)
{
	const struct recipe *recipe = writer->plan->recipe;

	if (writer->only != KEY_COUNT || recipe_unspecified(recipe, KEY_DISTRIBUTED_OPTIMIZER))
		return false;
	if (recipe->origin == ORIGIN_BUILTIN && overrides_include(recipe, KEY_ARGS))
		return true;
	return recipe->values[KEY_ARGS].state == VALUE_NONE ||
	       plan_on(writer->plan, KEY_WHOLE_COMMAND) || has_builtin_flags(writer);
}

static bool has_precision_flags(const struct writer *writer)
{
	for (size_t i = 0; i < writer->args.count; i++) {
		struct words words = bridge_args_overrides(writer->arena, &writer->args.items[i]);

		if (words.count && text_after(words.items[0], PRECISION))
			return true;
	}
	return false;
}

static void put_dtype(struct writer *writer, const char *field, const char *dtype)
{
	put_words(writer, bridge_args_dtype(writer->arena, field, dtype), REPLACES);
}

static void put_precision(struct writer *writer, const char *text)
{
	const char *fp8 = flag_value(writer, KEY_PRECISION, FLAG_fp8_format);
	const char *fp4 = flag_value(writer, KEY_PRECISION, FLAG_fp4_format);
	const char *dtype = "bf16";
	bool gathers_fp8 = flag_list_get(&writer->args, FLAG_fp8_param_gather);

	if (text_equal(text, "bf16") && has_whole_args(writer) && !has_precision_flags(writer)) {
		put(writer, "mixed_precision", "bf16_mixed");
		return;
	}
	if (text_equal(text, "fp16") || text_equal(text, "fp32"))
		dtype = text;
	put_word(writer, PRECISION_OBJECT, REPLACES);
	put_switch(writer, PRECISION "bf16", text_equal(dtype, "bf16"));
	put_switch(writer, PRECISION "fp16", text_equal(text, "fp16"));
	put_dtype(writer, "mixed_precision.params_dtype", dtype);
	put_dtype(writer, "mixed_precision.pipeline_dtype", dtype);
	put(writer, PRECISION "fp8", text_or_else(fp8, "null"));
	put(writer, PRECISION "fp8_recipe", flag_value(writer, KEY_PRECISION, FLAG_fp8_recipe));
	put(writer, PRECISION "fp4", text_or_else(fp4, "null"));
	if (!fp8)
		put_switch(writer, PRECISION "fp8_param_gather", false);
	if (!fp4)
		put_switch(writer, PRECISION "fp4_param_gather", false);
	if (!text_equal(text, "mxfp8")) {
		/* Bridge's recipes have these two only for MXFP8. */
		put_switch(writer, PRECISION "reuse_grad_buf_for_mxfp8_param_ag", false);
		put_switch(writer, PRECISION "fp8_dot_product_attention", false);
	} else if (gathers_fp8 || has_whole_args(writer)) {
		/* In MXFP8, Bridge refuses either of the gather and this without the other. */
		put_switch(writer, PRECISION "reuse_grad_buf_for_mxfp8_param_ag", gathers_fp8);
	}
}

/* Bridge tunes for the backend that it finds named, whatever the dispatcher. */
static void put_dispatcher(struct writer *writer)
{
	const char *backend = flag_value(writer, KEY_DISPATCHER, FLAG_moe_flex_dispatcher_backend);

	put(writer, "model.moe_token_dispatcher_type",
	    flag_value(writer, KEY_DISPATCHER, FLAG_moe_token_dispatcher_type));
	put(writer, "model.moe_flex_dispatcher_backend", text_or_else(backend, "null"));
}

/* Each part that the recipe has left over is checked, even if nothing is recomputed. */
static void put_recompute(struct writer *writer)
{
	const char *granularity = flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_granularity);
	const char *modules = flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_modules);
	const char *method = flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_method);
	const char *layers = flag_value(writer, KEY_RECOMPUTE, FLAG_recompute_num_layers);

	put(writer, "model.recompute_granularity", text_or_else(granularity, "null"));
	put(writer, "model.recompute_method", text_or_else(method, "null"));
	put(writer, "model.recompute_num_layers", text_or_else(layers, "null"));
	if (modules)
		put_list(writer, "model.recompute_modules", modules);
	else
		put(writer, "model.recompute_modules", "null");
}

/*
 * Megatron-LM takes Muon with the distributed optimizer to mean Muon's own way of sharding. Bridge
 * calls that dist_muon, and fails if the distributed optimizer is on beside it. FSDP always shards.
 */
static void put_optimizer(struct writer *writer, bool sharded)
{
	const struct recipe *recipe = writer->plan->recipe;
	bool muon = text_ends_with(recipe_flag_text(recipe, FLAG_optimizer), "muon");
	bool may_hide_muon = recipe->values[KEY_ARGS].state == VALUE_UNSET &&
			     !key_is_changed(writer, KEY_DISTRIBUTED_OPTIMIZER);

	if (sharded && may_hide_muon)
		return;
	if (sharded && muon)
		put(writer, "optimizer.optimizer", "dist_muon");
	/* Bridge turns it on if either field is. */
	put_switch(writer, "optimizer.use_distributed_optimizer", sharded && !muon);
	put_switch(writer, "ddp.use_distributed_optimizer", sharded && !muon);
	/* Bridge adds this to its BF16 benchmarks, and then demands the distributed optimizer. */
	if (!sharded)
		put_switch(writer, "optimizer.use_precision_aware_optimizer", false);
}

/* Megatron-LM overlaps only an interleaved pipeline, and batches the transfers of any other. */
static void put_p2p_overlap(struct writer *writer, bool wanted)
{
	bool on = wanted && writer->plan->vpp > 1;

	put_switch(writer, "model.overlap_p2p_comm", on);
	put_switch(writer, "model.batch_p2p_comm", !on);
}

/* Bridge's models hold these patterns as lists, with an entry for each layer. */
static void put_layer_patterns(struct writer *writer)
{
	const struct plan *plan = writer->plan;
	const struct argument *linear =
		recipe_stored_flag(plan->recipe, FLAG_linear_attention_freq);
	struct text list = { .arena = writer->arena };

	if (linear)
		put_words(writer, bridge_args_overrides(writer->arena, linear), REPLACES);
	if (!flags_written_value(writer->arena, plan, KEY_MOE_LAYER_FREQ) || !plan->layers)
		return;
	for (long layer = 0; layer < plan->layers; layer++) {
		text_separate(&list, ",");
		text_add(&list, "%d", plan_mlp_symbol(plan, layer) == 'E');
	}
	put_list(writer, "model.moe_layer_freq", text_string(&list));
}

static void put_none(struct writer *writer, enum key_id id)
{
	static const char *const nothing[] = { [TYPE_NUMBER] = "null",
					       [TYPE_SWITCH] = "false",
					       [TYPE_CHOICE] = "null",
					       [TYPE_LIST] = "[]",
					       [TYPE_TEXT] = "null" };

	if (id == KEY_OFFLOAD)
		put(writer, "model.fine_grained_activation_offloading", "false");
	if (id == KEY_RECOMPUTE)
		put_recompute(writer);
	else if (id == KEY_CUDA_GRAPH)
		put(writer, keys[id].bridge, "none");
	else if (id == KEY_OPTIMIZER_INSTANCES)
		put(writer, keys[id].bridge, "1");
	else if (keys[id].section != SECTION_BATCH)
		put(writer, keys[id].bridge, nothing[keys[id].type]);
}

static void put_given(struct writer *writer, enum key_id id, const char *text)
{
	const char *field = keys[id].bridge;
	bool on = text_equal(text, "yes");

	if (id == KEY_OFFLOAD)
		put_switch(writer, "model.fine_grained_activation_offloading", true);
	if (id == KEY_PRECISION)
		put_precision(writer, text);
	else if (id == KEY_DISPATCHER)
		put_dispatcher(writer);
	else if (id == KEY_RECOMPUTE)
		put_recompute(writer);
	else if (id == KEY_DISTRIBUTED_OPTIMIZER)
		put_optimizer(writer, on || plan_on(writer->plan, KEY_FSDP));
	else if (id == KEY_ROUTING)
		put_switch(writer, "model.moe_router_force_load_balancing",
			   text_equal(text, "forced-balance"));
	else if (id == KEY_EP_OVERLAP)
		put_switch(writer, "model.overlap_moe_expert_parallel_comm", on);
	else if (id == KEY_TP_OVERLAP)
		put_switch(writer, "model.tp_comm_overlap", on);
	else if (id == KEY_P2P_OVERLAP)
		put_p2p_overlap(writer, on);
	else if (id == KEY_LAYOUT)
		put(writer, field,
		    text_format(writer->arena, "\"%s\"", spelling_one_word(writer->arena, text)));
	else if (!field || text_equal(text, "mla"))
		put_flags(writer, flags_of_key(writer->arena, writer->plan, id));
	else if (keys[id].type == TYPE_SWITCH)
		put_switch(writer, field, on);
	else if (keys[id].type == TYPE_LIST)
		put_list(writer, field, text);
	else
		put(writer, field, text);
	if (id == KEY_SEQ)
		put(writer, "dataset.seq_length", text);
	if (id == KEY_EP_OVERLAP && !on)
		put_switch(writer, "model.delay_wgrad_compute", false);
}

/* A plan that takes the layout away also takes away the virtual stages that it implied. */
static bool vpp_follows_from_layout(const struct plan *plan)
{
	const struct value *values = plan->recipe->values;

	return plan_implies_vpp(plan) ||
	       (values[KEY_VPP].state == VALUE_UNSET && values[KEY_LAYOUT].state == VALUE_NONE);
}

static void put_key(struct writer *writer, enum key_id id, unsigned features)
{
	const struct plan *plan = writer->plan;
	const char *text = flags_written_value(writer->arena, plan, id);
	bool is_none = plan->recipe->values[id].state == VALUE_NONE || plan_is(plan, id, "0");
	bool implied_vpp = id == KEY_VPP && vpp_follows_from_layout(plan);

	/* The model is that of Bridge's recipe, but for what the user changes. */
	if (keys[id].section == SECTION_MODEL && !key_is_changed(writer, id))
		return;
	/* Bridge wants the count of virtual stages to agree with what implies it. */
	if (implied_vpp && plan->vpp > 1)
		put(writer, keys[id].bridge, text_format(writer->arena, "%ld", plan->vpp));
	else if (text && !implied_vpp)
		put_given(writer, id, text);
	else if (is_none || implied_vpp)
		put_none(writer, id);
	if (id == KEY_LAYERS || id == KEY_DENSE_LAYERS || id == KEY_MOE_LAYER_FREQ)
		put_layer_patterns(writer);
	if (id == KEY_FSDP && recipe_off(plan->recipe, id) && key_is_changed(writer, id))
		put(writer, "checkpoint.ckpt_format", "torch_dist");

	struct words companions = flags_companions(writer->arena, features, id, false);
	put_flags(writer, flag_list_of(writer->arena, &companions));
	put_words(writer, flags_companions(writer->arena, features, id, true), REPLACES);
}

/* A built-in flag gives way to what a key needs, unless it refines the key, like --fp8-format. */
static void put_args(struct writer *writer)
{
	const struct recipe *recipe = writer->plan->recipe;
	struct flag_list model_args = spelling_stored(writer->arena, writer->plan, KEY_MODEL_ARGS);

	for (size_t i = 0; i < model_args.count; i++)
		if (!recipe_flag_is_builtin(recipe, model_args.items[i].id))
			put_flags(writer, (struct flag_list){ &model_args.items[i], 1 });
	for (size_t i = 0; i < writer->args.count; i++) {
		const struct argument *flag = &writer->args.items[i];
		enum priority priority = REPLACES;

		if (flag->id == FLAG_optimizer ||
		    (recipe_flag_is_builtin(recipe, flag->id) && flag_key(flag->id) == KEY_COUNT))
			priority = YIELDS;
		put_words(writer, bridge_args_overrides(writer->arena, flag), priority);
	}
}

static void put_default(struct writer *writer, enum flag_id flag)
{
	put_words(writer, bridge_args_defaults(writer->arena, flag), YIELDS);
}

static bool sets_dispatcher_sms(const struct writer *writer)
{
	for (size_t i = 0; i < COUNT_OF(sm_flags); i++)
		if (flag_list_get(&writer->args, sm_flags[i]))
			return true;
	return false;
}

static void put_absent_flags(struct writer *writer)
{
	bool whole = has_whole_args(writer);

	for (size_t i = 0; sets_dispatcher_sms(writer) && i < COUNT_OF(sm_flags); i++)
		put_default(writer, sm_flags[i]);
	for (size_t i = 0; whole && i < COUNT_OF(reset_flags); i++)
		put_default(writer, reset_flags[i]);
	/* Bridge runs its benchmarks in BF16 with this, although their functions lack it. */
	if (whole && !plan_is(writer->plan, KEY_PRECISION, "bf16"))
		put_default(writer, FLAG_use_precision_aware_optimizer);
	if (text_equal(written(writer, "ddp.overlap_param_gather"), "false"))
		put_default(writer, FLAG_overlap_param_gather_with_optimizer_step);
	/* Megatron-LM's FSDP shards everything by default, and some of Bridge's recipes nothing. */
	if (plan_on(writer->plan, KEY_FSDP))
		put_default(writer, FLAG_data_parallel_sharding_strategy);
	/* Bridge's recipe may have any flag that was taken out. A value without a default stays. */
	for (enum flag_id flag = 0; flag < FLAG_COUNT; flag++) {
		if (!flag_is_changed(writer, flag) || recipe_uses_flag(writer->plan->recipe, flag))
			continue;
		if (!flag_table[flag].form.arity || flag_default(flag, 0))
			put_default(writer, flag);
	}
}

/* Whether the overlaps may differ from those of the recipe that `smoe show` names. */
static bool changes_overlaps(const struct writer *writer)
{
	/* An object that does not say otherwise overlaps the gradients and the gather. */
	bool overlaps_nothing = text_equal(written(writer, "ddp.overlap_grad_reduce"), "false");

	if (writer->plan->recipe->origin != ORIGIN_BUILTIN || overlaps_nothing ||
	    plan_on(writer->plan, KEY_EP_OVERLAP) || flag_is_changed(writer, FLAG_optimizer))
		return true;
	for (size_t i = 0; i < COUNT_OF(overlap_fields); i++) {
		enum flag_id flag = overlap_fields[i].flag;
		bool is_keys = flag_key(flag) != KEY_COUNT;

		if (!written(writer, overlap_fields[i].field))
			continue;
		if (flag_is_changed(writer, flag) ||
		    (is_keys && key_is_changed(writer, flag_key(flag))))
			return true;
	}
	return false;
}

/*
 * A comm_overlap object always sets a size for the gradients' buckets. So a count of buckets needs
 * the object gone, and a recipe that has none gets one only if the plan calls for it.
 */
static void put_overlaps(struct writer *writer)
{
	struct words words = { 0 };

	for (size_t i = 0; i < COUNT_OF(overlap_fields); i++) {
		const char *field = overlap_fields[i].field;
		const char *value = written(writer, field);

		if (value)
			words_add(writer->arena, &words,
				  text_format(writer->arena, OVERLAP "%s=%s",
					      strchr(field, '.') + 1, value));
	}
	if (!words.count && !written(writer, "ddp.num_buckets"))
		return;
	if (flag_list_get(&writer->args, FLAG_ddp_num_buckets)) {
		put(writer, "comm_overlap", "null");
		return;
	}
	if (!words.count || !changes_overlaps(writer))
		return;
	put(writer, "ddp.num_buckets", "null");
	put_word(writer, OVERLAP_OBJECT, REPLACES);
	/* The class has no default for this, and cannot take a tuning table back from Hydra. */
	put_switch(writer, OVERLAP "tp_comm_overlap", plan_on(writer->plan, KEY_TP_OVERLAP));
	if (plan_on(writer->plan, KEY_TP_OVERLAP))
		put(writer, OVERLAP "tp_comm_overlap_cfg", "null");
	put_words(writer, words, REPLACES);
}

struct words flags_write_bridge(struct arena *arena, const struct plan *plan)
{
	struct writer writer = writer_for(arena, plan, KEY_COUNT);
	unsigned features = plan_features(plan);

	for (enum key_id id = 0; id < KEY_COUNT; id++)
		put_key(&writer, id, features);
	put_args(&writer);
	put_absent_flags(&writer);
	put_overlaps(&writer);
	return writer.words;
}

struct words bridge_write_key(struct arena *arena, const struct plan *plan, enum key_id id)
{
	struct writer writer = writer_for(arena, plan, id);

	put_key(&writer, id, plan_features(plan));
	if (id == KEY_ARGS)
		put_args(&writer);
	if (id == KEY_LAYOUT)
		put_key(&writer, KEY_VPP, 0);
	put_overlaps(&writer);
	return writer.words;
}

struct words bridge_lost_flags(struct arena *arena, const struct plan *plan)
{
	struct writer writer = writer_for(arena, plan, KEY_COUNT);
	struct words lost = { 0 };

	for (size_t i = 0; i < writer.args.count; i++) {
		const struct argument *flag = &writer.args.items[i];
		struct words words = bridge_args_overrides(arena, flag);
		bool lacks_section = words.count && text_after(words.items[0], PRECISION) &&
				     !plan_has(plan, KEY_PRECISION);

		if (flag->spelling && (!words.count || lacks_section))
			words_add(arena, &lost, flag->spelling);
	}
	return lost;
}
