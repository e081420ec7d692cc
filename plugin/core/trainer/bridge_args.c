#include "core/trainer/bridge_args.h"

#include <string.h>

#include "core/base/text.h"
#include "core/recipe/recipe_args.h"
#include "core/trainer/spelling.h"

/* Hydra reads a value of these characters as it stands. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/"

/* The field has the flag's name. Those that hold a torch.dtype are beyond an override's reach. */
#define IN(section, id) \
	{ \
		FLAG_##id, #section "." #id, "true" \
	}

static const struct {
	enum flag_id flag;
	const char *field;
	const char *when_given; /* the value that a switch stands for */
} fields[] = {
	IN(model, attention_dropout),
	IN(model, calculate_per_token_loss),
	IN(model, cuda_graph_warmup_steps),
	IN(model, fine_grained_offloading_max_inflight_offloads),
	IN(model, cross_entropy_fusion_impl),
	IN(model, fp8_output_proj),
	IN(model, hidden_dropout),
	IN(model, high_priority_a2a_comm_stream),
	IN(model, init_method_std),
	IN(model, init_model_with_meta_device),
	IN(model, min_offloaded_tensor_size),
	IN(model, mlp_chunks_for_training),
	IN(model, moe_deepep_num_sms),
	IN(model, moe_expert_capacity_factor),
	IN(model, moe_expert_rank_capacity_factor),
	IN(model, moe_flex_dispatcher_num_sms),
	IN(model, moe_grouped_gemm),
	IN(model, moe_hybridep_num_sms),
	IN(model, moe_hybridep_num_sms_preprocessing),
	IN(model, moe_hybridep_pad_uneven_dispatch_inputs),
	IN(model, moe_mlp_glu_interleave_size),
	IN(model, moe_pad_expert_input_to_capacity),
	IN(model, moe_paged_stash),
	IN(model, moe_paged_stash_buffer_size_factor_cpu),
	IN(model, moe_paged_stash_buffer_size_factor_cuda),
	IN(model, moe_permute_fusion),
	IN(model, moe_permute_fusion_into_hybridep),
	IN(model, moe_router_dtype),
	IN(model, moe_router_fusion),
	IN(model, moe_router_padding_for_quantization),
	IN(model, mtp_loss_scaling_factor),
	IN(model, use_fused_weighted_squared_relu),
	IN(model, use_transformer_engine_op_fuser),
	IN(ddp, data_parallel_sharding_strategy),
	IN(ddp, outer_dp_sharding_strategy),
	IN(ddp, overlap_grad_reduce),
	IN(ddp, overlap_param_gather),
	IN(dist, distributed_timeout_minutes),
	IN(optimizer, adam_beta1),
	IN(optimizer, adam_beta2),
	IN(optimizer, adam_eps),
	IN(optimizer, clip_grad),
	IN(optimizer, lr),
	IN(optimizer, min_lr),
	IN(optimizer, use_precision_aware_optimizer),
	IN(rng, seed),
	IN(scheduler, lr_decay_iters),
	IN(scheduler, lr_decay_style),
	IN(scheduler, lr_warmup_iters),
	IN(train, manual_gc),
	IN(train, manual_gc_interval),
	IN(train, train_iters),
	IN(logger, log_interval),
	IN(checkpoint, save_interval),
	{ FLAG_ddp_average_in_collective, "ddp.average_in_collective", "true" },
	{ FLAG_ddp_num_buckets, "ddp.num_buckets", NULL },
	{ FLAG_no_gradient_accumulation_fusion, "model.gradient_accumulation_fusion", "false" },
	{ FLAG_no_rope_fusion, "model.apply_rope_fusion", "false" },
};

const char *bridge_args_override(struct arena *arena, const struct argument *argument)
{
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (fields[i].flag != argument->id || argument->negated ||
		    argument->values.count != (size_t)flag_table[argument->id].form.arity)
			continue;
		const char *value = fields[i].when_given;
		if (argument->values.count)
			value = argument->values.items[0];
		if (*value && !value[strspn(value, PLAIN)])
			return text_format(arena, "%s=%s", fields[i].field, value);
	}
	return NULL;
}

void bridge_args_write(struct arena *arena, const struct plan *plan, struct words *words)
{
	struct flag_list args = spelling_stored(arena, plan, KEY_ARGS);

	for (size_t i = 0; i < args.count; i++) {
		const struct argument *argument = &args.items[i];
		const char *override = bridge_args_override(arena, argument);

		if (override && !recipe_flag_is_builtin(plan->recipe, argument->id) &&
		    !words_contain(words, override))
			words_add(arena, words, override);
	}
}
