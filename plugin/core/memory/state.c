/* Follows Megatron Core's distributed/param_and_grad_buffer.py and optimizer/. */
#include "core/memory/state.h"

#include <string.h>

#include "core/base/number.h"
#include "core/memory/bytes.h"
#include "core/plan/features.h"
#include "core/recipe/recipe_args.h"

/* Forks and other front ends have many spellings for an adapter, and all hold one of these. */
static bool is_frozen(const struct recipe *recipe)
{
	const char *args = recipe_text(recipe, KEY_ARGS);

	/* Where it is unknown what trains, only the weights are certain. */
	if (recipe_unspecified(recipe, KEY_FROZEN_WEIGHTS))
		return true;
	if (recipe->values[KEY_FROZEN_WEIGHTS].state != VALUE_UNSET)
		return recipe_on(recipe, KEY_FROZEN_WEIGHTS);
	return recipe_uses_flag(recipe, FLAG_freeze_all_layers) ||
	       recipe_uses_flag(recipe, FLAG_skip_train) ||
	       (args && (strstr(args, "--lora") || strstr(args, "--peft")));
}

static double type_bytes(const struct recipe *recipe, enum flag_id flag)
{
	if (recipe_flag_is(recipe, flag, "fp8"))
		return 1;
	if (recipe_flag_is(recipe, flag, "bf16") || recipe_flag_is(recipe, flag, "fp16"))
		return BF16_BYTES;
	return FP32_BYTES;
}

static bool uses_muon(const struct recipe *recipe)
{
	return recipe_flag_is(recipe, FLAG_optimizer, "muon") ||
	       recipe_flag_is(recipe, FLAG_optimizer, "dist_muon") ||
	       recipe_flag_is(recipe, FLAG_optimizer, "adaptive_muon");
}

/* Megatron-LM had another name for its FSDP before 0.16. */
static bool uses_fsdp(const struct recipe *recipe)
{
	const char *args = recipe_text(recipe, KEY_ARGS);

	return recipe_on(recipe, KEY_FSDP) || (args && strstr(args, "--use-custom-fsdp"));
}

static enum sharding sharding_of(const struct recipe *recipe)
{
	static const char *const strategies[] = { "no_shard", "optim", "optim_grads" };

	if (recipe_uses_flag(recipe, FLAG_use_torch_fsdp2))
		return SHARDS_WEIGHTS;
	if (!uses_fsdp(recipe)) {
		bool undistributed = recipe_off(recipe, KEY_DISTRIBUTED_OPTIMIZER);

		if (recipe->from_flags)
			undistributed = !recipe_on(recipe, KEY_DISTRIBUTED_OPTIMIZER);
		bool whole = undistributed && !recipe_is_open(recipe) &&
			     !recipe_flag_is(recipe, FLAG_optimizer, "dist_muon");

		if (whole)
			return SHARDS_NOTHING;
		return SHARDS_OPTIMIZER;
	}
	for (enum sharding level = 0; level < SHARDS_WEIGHTS; level++)
		if (recipe_flag_is(recipe, FLAG_data_parallel_sharding_strategy, strategies[level]))
			return level;
	return SHARDS_WEIGHTS;
}

static double gradient_bytes(const struct recipe *recipe, const struct formats *formats)
{
	if (recipe_on(recipe, KEY_FSDP) &&
	    !recipe_flag_is(recipe, FLAG_megatron_fsdp_main_grads_dtype, "auto"))
		return type_bytes(recipe, FLAG_megatron_fsdp_main_grads_dtype);
	if (recipe_uses_flag(recipe, FLAG_use_torch_fsdp2))
		return formats->plain;
	if (recipe_uses_flag(recipe, FLAG_accumulate_allreduce_grads_in_fp32))
		return FP32_BYTES;
	if (formats->bf16 && !recipe_uses_flag(recipe, FLAG_grad_reduce_in_bf16))
		return type_bytes(recipe, FLAG_main_grads_dtype);
	return formats->plain;
}

/*
 * With the precision-aware optimizer, Transformer Engine's Adam keeps the master weights and reads
 * the gradients as they are. Under any FP8 recipe but delayed scaling Megatron still does both
 * itself, unless the masters are small or on the host (optimizer_config.py).
 */
static bool adam_keeps_masters(const struct recipe *recipe, const struct formats *formats)
{
	bool delayed = recipe_flag_is(recipe, FLAG_fp8_recipe, "delayed") &&
		       (!formats->quantized || recipe_is(recipe, KEY_PRECISION, "fp8ds") ||
			recipe_is(recipe, KEY_PRECISION, "nvfp4"));

	return recipe_uses_flag(recipe, FLAG_use_precision_aware_optimizer) &&
	       (delayed || type_bytes(recipe, FLAG_main_params_dtype) < FP32_BYTES ||
		recipe_uses_flag(recipe, FLAG_optimizer_cpu_offload));
}

static double moment_bytes(const struct recipe *recipe)
{
	if (uses_muon(recipe) || recipe_flag_is(recipe, FLAG_optimizer, "sgd") ||
	    recipe_flag_is(recipe, FLAG_optimizer, "lion"))
		return FP32_BYTES;
	return type_bytes(recipe, FLAG_exp_avg_dtype) + type_bytes(recipe, FLAG_exp_avg_sq_dtype);
}

static void rate_optimizer(const struct recipe *recipe, const struct formats *formats,
			   struct rates *rates)
{
	bool in_adam = adam_keeps_masters(recipe, formats);
	double moments = moment_bytes(recipe);
	double master = 0;

	if (formats->plain < FP32_BYTES)
		master = type_bytes(recipe, FLAG_main_params_dtype);

	/* A BF16 weight is the upper half of its master, so Adam keeps only the lower. */
	if (in_adam && formats->bf16 && !recipe_on(recipe, KEY_FSDP) && !rates->quantized_only)
		master = BF16_BYTES;
	rates->optimizer = master + moments;
	if (recipe_uses_flag(recipe, FLAG_optimizer_cpu_offload))
		rates->optimizer -=
			(in_adam ? master + moments : moments) *
			smaller(recipe_flag_number(recipe, FLAG_optimizer_offload_fraction), 1);
	/* Muon leaves the embeddings to Adam, which has a second moment. */
	if (uses_muon(recipe))
		rates->embedding_optimizer = FP32_BYTES;
	if (!in_adam && rates->gradient < FP32_BYTES)
		rates->step = FP32_BYTES;
}

struct rates state_rates(const struct plan *plan, const struct formats *formats)
{
	const struct recipe *recipe = plan->recipe;
	struct rates rates = { .sharding = sharding_of(recipe), .frozen = is_frozen(recipe) };

	rates.quantized_only =
		formats->quantized && (recipe_uses_flag(recipe, FLAG_fp8_param_gather) ||
				       recipe_uses_flag(recipe, FLAG_fp4_param_gather) ||
				       plan_features(plan) & WITH_SHARDS);
	if (rates.frozen)
		return rates;
	rates.gradient = gradient_bytes(recipe, formats);
	rate_optimizer(recipe, formats, &rates);
	return rates;
}

static void weigh(const struct placement *placement, const struct rates *rates,
		  const struct share *share, struct state *state)
{
	const struct formats *formats = &placement->formats;
	double plain = (share->dense + share->expert) * formats->plain;
	double replaced = share->quantized * formats->plain;

	state->weights = plain + share->quantized * formats->weight_copies;
	if (rates->quantized_only)
		state->weights -= replaced;
	state->least_weights = plain;
	if (rates->quantized_only || placement->plan->recipe->extent != EXTENT_WHOLE)
		state->least_weights += share->quantized * formats->gemm_input - replaced;
}

struct state state_of(const struct placement *placement, const struct rates *rates, long rank)
{
	const struct plan *plan = placement->plan;
	const struct share *share = &placement->shares[rank];
	double all = share->dense + share->expert;
	double instances = (double)first_of(plan_number(plan, KEY_OPTIMIZER_INSTANCES), 1);
	double dense_group = larger((double)(plan->dp * plan->cp) / instances, 1);
	double expert_group = larger((double)plan->edp / instances, 1);
	double sharded = share->dense / dense_group + share->expert / expert_group;
	/* Weight shards beyond TP and ETP divide the weights and gradients further. */
	double held =
		share->dense * (double)(plan->tp * plan->cp * plan->pp) / (double)plan->dense_grid +
		share->expert * (double)(plan->etp * plan->ep * plan->pp) /
			(double)plan->expert_grid;
	double optimized = rates->sharding >= SHARDS_OPTIMIZER ? sharded : held;
	double of_gradients = rates->sharding >= SHARDS_GRADIENTS ? sharded : held;
	double of_weights = rates->sharding == SHARDS_WEIGHTS ? sharded : held;
	struct state state = { 0 };

	if (all <= 0)
		return state;
	if (recipe_flag_is(plan->recipe, FLAG_outer_dp_sharding_strategy, "optim"))
		optimized /= instances;
	weigh(placement, rates, share, &state);
	state.weights *= of_weights / all;
	state.least_weights *= of_weights / all;
	state.gradients = rates->gradient * of_gradients;
	state.optimizer = rates->optimizer * optimized;
	state.optimizer += rates->embedding_optimizer * share->embeddings /
			   (rates->sharding >= SHARDS_OPTIMIZER ? dense_group : 1);
	state.step = rates->step * optimized;
	/* The layer that runs, the one that is fetched beside it, and the first one's gradient. */
	if (of_weights < all)
		state.gathered =
			(2 * share->largest_layer + share->embeddings) * placement->formats.plain +
			share->largest_layer * rates->gradient;
	return state;
}
