/* How sure it is that a flag that the arguments lack will not reach the trainer some other way. */
#include <string.h>

#include "core/recipe/recipe_args.h"
#include "core/rules/flag_check.h"

/* A command may lack this many of the essentials and still be meant as a whole one. */
#define MAX_ESSENTIALS_MISSING 4

/* These lists hold the flags that rows read, and end with FLAG_COUNT. */
static const enum flag_id model_flags[] = { FLAG_add_qkv_bias,
					    FLAG_disable_bias_linear,
					    FLAG_experimental_attention_variant,
					    FLAG_glu_linear_offset,
					    FLAG_hidden_size,
					    FLAG_hybrid_layer_pattern,
					    FLAG_hybrid_override_pattern,
					    FLAG_linear_attention_freq,
					    FLAG_linear_num_key_heads,
					    FLAG_linear_num_value_heads,
					    FLAG_max_position_embeddings,
					    FLAG_moe_aux_loss_coeff,
					    FLAG_moe_layer_freq,
					    FLAG_moe_router_load_balancing_type,
					    FLAG_moe_router_num_groups,
					    FLAG_moe_router_score_function,
					    FLAG_moe_router_topk,
					    FLAG_multi_latent_attention,
					    FLAG_normalization,
					    FLAG_num_attention_heads,
					    FLAG_num_experts,
					    FLAG_num_layers,
					    FLAG_position_embedding_type,
					    FLAG_quick_geglu,
					    FLAG_spec,
					    FLAG_squared_relu,
					    FLAG_swiglu,
					    FLAG_untie_embeddings_and_output_weights,
					    FLAG_use_rotary_position_embeddings,
					    FLAG_COUNT };

/* Data, the schedule and checkpoints, which a recipe leaves to the job script. */
static const enum flag_id script_flags[] = { FLAG_attention_dropout,
					     FLAG_ckpt_format,
					     FLAG_end_weight_decay,
					     FLAG_eval_interval,
					     FLAG_hidden_dropout,
					     FLAG_load,
					     FLAG_log_interval,
					     FLAG_lr,
					     FLAG_lr_decay_iters,
					     FLAG_lr_decay_samples,
					     FLAG_lr_wsd_decay_iters,
					     FLAG_lr_wsd_decay_samples,
					     FLAG_no_load_optim,
					     FLAG_pretrained_checkpoint,
					     FLAG_save,
					     FLAG_save_interval,
					     FLAG_start_weight_decay,
					     FLAG_train_iters,
					     FLAG_train_samples,
					     FLAG_weight_decay_incr_style,
					     FLAG_COUNT };

/* What --use-checkpoint-args takes from the checkpoint, besides the model. */
static const enum flag_id saved_flags[] = { FLAG_attention_dropout,
					    FLAG_hidden_dropout,
					    FLAG_moe_grouped_gemm,
					    FLAG_no_rope_fusion,
					    FLAG_moe_token_dispatcher_type,
					    FLAG_seq_length,
					    FLAG_COUNT };

/* The keys that smoe gives no default, and whose flags a job script must therefore supply. */
static const struct {
	enum key_id key;
	enum flag_id flags[6];
} unsaid[] = {
	{ KEY_PRECISION,
	  { FLAG_bf16, FLAG_fp16, FLAG_fp8_format, FLAG_fp8_recipe, FLAG_fp4_format, FLAG_COUNT } },
	{ KEY_DISPATCHER,
	  { FLAG_moe_token_dispatcher_type, FLAG_moe_flex_dispatcher_backend, FLAG_COUNT } },
	{ KEY_DISTRIBUTED_OPTIMIZER, { FLAG_use_distributed_optimizer, FLAG_COUNT } },
};

static void doubt(struct situation *situation, const enum flag_id *ids)
{
	for (; *ids != FLAG_COUNT; ids++)
		situation->absent[*ids] = UNPROVEN;
}

static bool is_whole(const struct arguments *arguments)
{
	static const enum flag_id essentials[][3] = {
		{ FLAG_micro_batch_size, FLAG_COUNT, FLAG_COUNT },
		{ FLAG_num_layers, FLAG_hybrid_layer_pattern, FLAG_hybrid_override_pattern },
		{ FLAG_hidden_size, FLAG_COUNT, FLAG_COUNT },
		{ FLAG_num_attention_heads, FLAG_COUNT, FLAG_COUNT },
		{ FLAG_seq_length, FLAG_encoder_seq_length, FLAG_COUNT },
		{ FLAG_max_position_embeddings, FLAG_COUNT, FLAG_COUNT },
		{ FLAG_tokenizer_type, FLAG_tokenizer_model, FLAG_vocab_file },
		{ FLAG_mock_data, FLAG_data_path, FLAG_train_data_path },
		{ FLAG_train_iters, FLAG_train_samples, FLAG_COUNT },
		{ FLAG_lr, FLAG_COUNT, FLAG_COUNT },
	};
	size_t missing = 0;

	for (size_t i = 0; i < COUNT_OF(essentials); i++) {
		bool given = false;

		for (size_t j = 0; j < COUNT_OF(essentials[i]); j++)
			given |= essentials[i][j] != FLAG_COUNT &&
				 arguments_get(arguments, essentials[i][j]);
		missing += !given;
	}
	return missing < MAX_ESSENTIALS_MISSING;
}

bool flag_rules_is_whole(struct arena *arena, const struct words *words)
{
	struct arguments arguments = arguments_parse(arena, words, NEWEST_RELEASE);

	return is_whole(&arguments);
}

static void know_plan(struct flag_check *check)
{
	struct situation *situation = &check->situation;
	const struct recipe *recipe = situation->plan->recipe;

	check->own = recipe_args(situation->arena, recipe, KEY_ARGS);
	memset(situation->absent, check->own.count ? IF_WHOLE : UNPROVEN, FLAG_COUNT);
	doubt(situation, script_flags);
	/* The key's nvfp4 is this flag's default. */
	situation->absent[FLAG_fp4_recipe] = CERTAIN;
	if (!recipe_has(recipe, KEY_MODEL_ARGS))
		doubt(situation, model_flags);
	for (size_t i = 0; i < COUNT_OF(unsaid); i++)
		if (!recipe_has(recipe, unsaid[i].key) && !recipe_off(recipe, unsaid[i].key))
			doubt(situation, unsaid[i].flags);
	for (enum key_id id = 0; id < KEY_COUNT; id++) {
		if (!recipe_unspecified(recipe, id) || !keys[id].megatron)
			continue;
		doubt(situation,
		      (enum flag_id[]){ flag_find(keys[id].megatron, NULL), FLAG_COUNT });
	}
}

static void know_command(struct flag_check *check)
{
	struct situation *situation = &check->situation;
	enum entry_script entry = check->start->entry;

	memset(situation->absent, entry == ENTRY_OWN && !check->whole ? PERHAPS : CERTAIN,
	       FLAG_COUNT);
	/* Megatron-LM takes a script's own defaults only for the flags that have none. */
	for (enum flag_id id = 0; entry == ENTRY_OWN && id < FLAG_COUNT; id++)
		if (flag_table[id].form.arity && !*form_fallback(&flag_table[id].form))
			situation->absent[id] = PERHAPS;
	if (arguments_get(&situation->arguments, FLAG_use_checkpoint_args)) {
		doubt(situation, model_flags);
		doubt(situation, saved_flags);
	}
	if (!check->whole && entry == ENTRY_OWN)
		doubt(situation, model_flags);
}

struct flag_check flag_check_open(struct arena *arena, const struct trainer_start *start)
{
	unsigned stated = start->plan->release;
	struct flag_check check = {
		.start = start,
		.releases = stated ? stated : ALL_RELEASES,
		.situation = { .arena = arena,
			       .arguments = arguments_parse(arena, &start->words,
							    stated ? stated : NEWEST_RELEASE),
			       .plan = start->plan,
			       .env = start->env,
			       .values = start->open ? PERHAPS : CERTAIN,
			       .unset = start->env_is_final ? CERTAIN : PERHAPS },
	};

	check.whole = is_whole(&check.situation.arguments);
	if (start->entry == ENTRY_LATER)
		know_plan(&check);
	else if (!start->open)
		know_command(&check);
	/* These only lift rules, and a job that trains has neither. */
	check.situation.absent[FLAG_skip_train] = start->open ? PERHAPS : CERTAIN;
	check.situation.absent[FLAG_recompute_activations] = start->open ? PERHAPS : CERTAIN;
	return check;
}
