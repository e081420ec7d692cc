/*
 * Which field of Megatron-Bridge's configuration stands for each of Megatron-LM's flags. The flags
 * for the tokenizer and the data's paths have none, since Bridge's recipe chooses those classes,
 * and nor have those that count in samples, since its recipes count in steps.
 */
#include "core/trainer/bridge_args.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

/* Hydra reads a value of these characters as it stands, */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/"
/* and one of these in quotes. No shell splits or expands them in a variable's value. */
#define QUOTABLE PLAIN ",:=@%*|"

/* In these lists the field has the flag's name. A switch --no-NAME turns the field NAME off. */
/* clang-format off */
static const enum flag_id model_flags[] = {
	FLAG_activation_func_clamp_value, FLAG_activation_offload_fraction, FLAG_add_qkv_bias,
	FLAG_apply_query_key_layer_scaling, FLAG_apply_residual_connection_post_layernorm,
	FLAG_attention_dropout, FLAG_attention_output_gate, FLAG_attention_softmax_in_fp32,
	FLAG_batch_invariant_mode, FLAG_calculate_per_token_loss, FLAG_cp_comm_type,
	FLAG_cpu_offloading_num_layers, FLAG_cpu_offloading_retain_pinned_cpu_buffers,
	FLAG_cross_entropy_fusion_impl, FLAG_cuda_graph_warmup_steps,
	FLAG_defer_embedding_wgrad_compute, FLAG_delay_offload_until_cuda_graph,
	FLAG_delay_wgrad_compute, FLAG_delta_offload_bytes_across_pp_ranks,
	FLAG_disable_bf16_reduced_precision_matmul, FLAG_distribute_saved_activations,
	FLAG_dsa_indexer_head_dim, FLAG_dsa_indexer_k_norm_epsilon, FLAG_dsa_indexer_k_norm_fp32,
	FLAG_dsa_indexer_loss_coeff, FLAG_dsa_indexer_n_heads, FLAG_dsa_indexer_rope_interleaved,
	FLAG_dsa_indexer_skip_topk_offset, FLAG_dsa_indexer_topk, FLAG_dsa_indexer_topk_freq,
	FLAG_dsa_indexer_use_sparse_loss, FLAG_dsa_kernel_backend, FLAG_embedding_init_method_std,
	FLAG_ep_overlap_early_attn_memory_release, FLAG_experimental_attention_variant,
	FLAG_expert_tensor_parallel_num_weight_shards,
	FLAG_fine_grained_offloading_max_inflight_offloads, FLAG_flash_attention_version,
	FLAG_fp16_lm_cross_entropy, FLAG_fp32_residual_connection, FLAG_fp4_quantizer_factory,
	FLAG_fp8_interval, FLAG_fp8_output_proj, FLAG_fp8_quantizer_factory,
	FLAG_fused_residual_rmsnorm, FLAG_glu_linear_offset, FLAG_hidden_dropout,
	FLAG_high_priority_a2a_comm_stream, FLAG_init_method_std, FLAG_init_model_with_meta_device,
	FLAG_kitchen_attention_backend, FLAG_linear_attention_freq, FLAG_linear_conv_kernel_dim,
	FLAG_linear_key_head_dim, FLAG_linear_num_key_heads, FLAG_linear_num_value_heads,
	FLAG_linear_value_head_dim, FLAG_mamba_head_dim, FLAG_mamba_num_groups,
	FLAG_mamba_num_heads, FLAG_mamba_state_dim, FLAG_max_seqlen_per_dp_cp_rank,
	FLAG_min_offloaded_tensor_size, FLAG_mlp_chunks_for_training,
	FLAG_moe_apply_probs_on_input, FLAG_moe_aux_loss_coeff, FLAG_moe_deepep_num_sms,
	FLAG_moe_enable_deepep, FLAG_moe_enable_routing_replay, FLAG_moe_expert_capacity_factor,
	FLAG_moe_expert_rank_capacity_factor, FLAG_moe_flex_dispatcher_num_sms,
	FLAG_moe_grouped_gemm, FLAG_moe_hybridep_num_blocks_permute,
	FLAG_moe_hybridep_num_blocks_unpermute, FLAG_moe_hybridep_num_sms,
	FLAG_moe_hybridep_num_sms_preprocessing, FLAG_moe_hybridep_pad_uneven_dispatch_inputs,
	FLAG_moe_input_jitter_eps, FLAG_moe_latent_size, FLAG_moe_layer_recompute,
	FLAG_moe_mlp_glu_interleave_size, FLAG_moe_pad_expert_input_to_capacity,
	FLAG_moe_pad_experts_for_cuda_graph_inference, FLAG_moe_paged_stash,
	FLAG_moe_paged_stash_buffer_size_factor_cpu, FLAG_moe_paged_stash_buffer_size_factor_cuda,
	FLAG_moe_paged_stash_page_size, FLAG_moe_per_layer_logging, FLAG_moe_permute_fusion,
	FLAG_moe_permute_fusion_into_hybridep, FLAG_moe_router_bias_update_rate,
	FLAG_moe_router_dtype, FLAG_moe_router_enable_expert_bias, FLAG_moe_router_force_biased,
	FLAG_moe_router_fusion, FLAG_moe_router_group_topk, FLAG_moe_router_load_balancing_type,
	FLAG_moe_router_num_groups, FLAG_moe_router_padding_for_fp8,
	FLAG_moe_router_padding_for_quantization, FLAG_moe_router_pre_softmax,
	FLAG_moe_router_quantile_balancing_ema, FLAG_moe_router_score_function,
	FLAG_moe_router_topk_scaling_factor, FLAG_moe_shared_expert_gate,
	FLAG_moe_shared_expert_glu_interleave_size, FLAG_moe_shared_expert_intermediate_size,
	FLAG_moe_single_grouped_bias, FLAG_moe_single_grouped_weight, FLAG_moe_token_drop_policy,
	FLAG_moe_z_loss_coeff, FLAG_mrope_section, FLAG_mtp_detach_heads,
	FLAG_mtp_hybrid_override_pattern, FLAG_mtp_loss_scaling_factor, FLAG_mtp_standalone,
	FLAG_mtp_use_repeated_layer, FLAG_multi_latent_attention, FLAG_mup_attn_scale_power,
	FLAG_mup_base_head_dim, FLAG_mup_base_hidden_size, FLAG_mup_embedding_mult,
	FLAG_mup_output_mult, FLAG_mup_width_mult, FLAG_no_bias_dropout_fusion,
	FLAG_no_clone_scatter_output_in_embedding, FLAG_no_dsa_indexer_rotate_activation,
	FLAG_no_dsa_indexer_scoring_relu, FLAG_no_gradient_accumulation_fusion,
	FLAG_no_masked_softmax_fusion, FLAG_no_persist_layer_norm, FLAG_no_rope_freq,
	FLAG_no_tp_comm_bulk_dgrad, FLAG_no_tp_comm_bulk_wgrad, FLAG_no_tp_comm_overlap_ag,
	FLAG_no_tp_comm_overlap_rs, FLAG_no_tp_comm_split_ag, FLAG_no_tp_comm_split_rs,
	FLAG_normalization, FLAG_overlap_dispatch_backward_with_experts_wgrad,
	FLAG_pipeline_model_parallel_comm_backend, FLAG_position_embedding_type, FLAG_qk_clip,
	FLAG_qk_clip_alpha, FLAG_qk_clip_threshold, FLAG_qk_l2_norm, FLAG_qk_layernorm,
	FLAG_rotary_base, FLAG_rotary_interleaved, FLAG_rotary_percent, FLAG_softmax_type,
	FLAG_symmetric_ar_type, FLAG_tensor_parallel_num_weight_shards,
	FLAG_tp_comm_bootstrap_backend, FLAG_tp_comm_overlap_rs_dgrad, FLAG_transformer_impl,
	FLAG_use_cpu_initialization, FLAG_use_fused_weighted_squared_relu,
	FLAG_use_grouped_gemm_for_dense_mlp, FLAG_use_grouped_gemm_for_shared_expert,
	FLAG_use_kitchen_attention, FLAG_use_mup, FLAG_use_ring_exchange_p2p,
	FLAG_use_te_activation_func, FLAG_use_transformer_engine_op_fuser,
	FLAG_wgrad_deferral_limit, FLAG_window_attn_skip_freq, FLAG_window_size,
};
static const enum flag_id optimizer_flags[] = {
	FLAG_adam_beta1, FLAG_adam_beta2, FLAG_adam_eps, FLAG_apply_wd_to_qk_layernorm,
	FLAG_clip_grad, FLAG_decoupled_lr, FLAG_decoupled_min_lr, FLAG_exp_avg_dtype,
	FLAG_exp_avg_sq_dtype, FLAG_lion_beta1, FLAG_lion_beta2, FLAG_lr, FLAG_main_grads_dtype,
	FLAG_main_params_dtype, FLAG_min_lr, FLAG_muon_coefficient_type,
	FLAG_muon_extra_scale_factor, FLAG_muon_fp32_matmul_prec, FLAG_muon_momentum,
	FLAG_muon_nesterov, FLAG_muon_num_ns_steps, FLAG_muon_scalar_optimizer,
	FLAG_muon_scale_mode, FLAG_muon_tp_mode, FLAG_no_pin_cpu_grads, FLAG_no_pin_cpu_params,
	FLAG_optimizer, FLAG_optimizer_cpu_offload, FLAG_optimizer_cuda_graph,
	FLAG_optimizer_offload_fraction, FLAG_overlap_cpu_optimizer_d2h_h2d,
	FLAG_overlap_param_gather_with_optimizer_step, FLAG_sgd_momentum,
	FLAG_use_precision_aware_optimizer, FLAG_use_torch_optimizer_for_cpu_offload,
};
static const enum flag_id dataset_flags[] = {
	FLAG_allow_ambiguous_pad_tokens, FLAG_dataloader_type, FLAG_eod_mask_loss,
	FLAG_mid_level_dataset_surplus, FLAG_no_data_sharding, FLAG_no_mmap_bin_files,
	FLAG_num_dataset_builder_threads, FLAG_num_workers, FLAG_object_storage_cache_path,
	FLAG_reset_attention_mask, FLAG_reset_position_ids, FLAG_split,
};
static const enum flag_id checkpoint_flags[] = {
	FLAG_async_ckpt_cpu_priority, FLAG_async_ckpt_io_priority, FLAG_async_ckpt_use_cpu_shm,
	FLAG_async_save, FLAG_async_strategy, FLAG_auto_detect_ckpt_format,
	FLAG_ckpt_assume_constant_structure, FLAG_ckpt_convert_format, FLAG_ckpt_convert_save,
	FLAG_ckpt_convert_update_legacy_dist_opt_format, FLAG_ckpt_format,
	FLAG_ckpt_fully_parallel_load_exchange_algo, FLAG_ckpt_fully_parallel_load_process_group,
	FLAG_ckpt_fully_parallel_save_process_group, FLAG_ckpt_step,
	FLAG_dist_ckpt_optim_fully_reshardable, FLAG_dist_ckpt_save_pre_mcore_014,
	FLAG_dist_ckpt_strictness, FLAG_dist_ckpt_workers,
	FLAG_distrib_optim_fully_reshardable_mem_efficient, FLAG_exit_on_missing_checkpoint,
	FLAG_finetune, FLAG_load, FLAG_load_main_params_from_ckpt,
	FLAG_no_ckpt_load_validate_sharding_integrity, FLAG_no_load_optim, FLAG_no_load_rng,
	FLAG_no_save_optim, FLAG_no_save_rng, FLAG_no_save_tokenizer_assets,
	FLAG_no_strict_fsdp_dtensor_load, FLAG_no_use_tokenizer_model_from_checkpoint_args,
	FLAG_non_persistent_ckpt_type, FLAG_non_persistent_global_ckpt_dir,
	FLAG_non_persistent_local_ckpt_algo, FLAG_non_persistent_local_ckpt_dir,
	FLAG_non_persistent_save_interval, FLAG_pretrained_checkpoint, FLAG_replication,
	FLAG_replication_factor, FLAG_replication_jump, FLAG_save, FLAG_save_activations_interval,
	FLAG_save_dgrads_interval, FLAG_save_interval, FLAG_save_params_interval,
	FLAG_save_retain_interval, FLAG_save_tokens_per_expert_interval, FLAG_save_wgrads_interval,
	FLAG_use_persistent_ckpt_worker, FLAG_verify_integrity,
};
static const enum flag_id ddp_flags[] = {
	FLAG_check_for_large_grads, FLAG_data_parallel_sharding_strategy,
	FLAG_disable_symmetric_registration, FLAG_fsdp_db_use_persist_buf_on_alloc_fail,
	FLAG_fsdp_double_buffer, FLAG_fsdp_manual_registration, FLAG_keep_fp8_transpose_cache,
	FLAG_megatron_fsdp_enable_fine_grained_param_gather,
	FLAG_megatron_fsdp_max_pool_double_buffer, FLAG_no_align_param_gather,
	FLAG_no_gradient_reduce_div_fusion, FLAG_outer_dp_sharding_strategy,
	FLAG_overlap_grad_reduce, FLAG_suggested_communication_unit_size,
};
static const enum flag_id rerun_state_machine_flags[] = {
	FLAG_check_for_spiky_loss, FLAG_error_injection_rate, FLAG_error_injection_type,
	FLAG_rerun_mode,
};
static const enum flag_id train_flags[] = {
	FLAG_check_weight_hash_across_dp_replicas_interval, FLAG_decrease_batch_size_if_needed,
	FLAG_empty_unused_memory_level, FLAG_exit_duration_in_mins, FLAG_exit_interval,
	FLAG_exit_signal_handler, FLAG_exit_signal_handler_for_dataloader,
	FLAG_exit_signal_handler_for_training, FLAG_gpu_sniff_test_interval,
	FLAG_iterations_to_skip, FLAG_manual_gc, FLAG_manual_gc_interval, FLAG_no_manual_gc_eval,
	FLAG_step_batch_size_schedule, FLAG_train_iters, FLAG_train_sync_interval,
};
static const enum flag_id rng_flags[] = {
	FLAG_data_parallel_random_init, FLAG_seed, FLAG_te_rng_tracker,
};
static const enum flag_id dist_flags[] = {
	FLAG_disable_jit_fuser, FLAG_distributed_backend, FLAG_distributed_timeout_minutes,
	FLAG_distributed_timeout_seconds_after_init, FLAG_flight_recorder_dump_path,
	FLAG_flight_recorder_include_stack_trace, FLAG_flight_recorder_trace_buffer_size,
	FLAG_high_priority_stream_groups, FLAG_nccl_communicator_config_path,
	FLAG_no_align_grad_reduce, FLAG_no_flight_recorder_dump_on_timeout,
	FLAG_no_flight_recorder_extra_dump_on_exec, FLAG_no_flight_recorder_include_only_active,
	FLAG_sharp_enabled_group, FLAG_use_sharp,
};
static const enum flag_id scheduler_flags[] = {
	FLAG_end_weight_decay, FLAG_lr_decay_iters, FLAG_lr_decay_style, FLAG_lr_warmup_init,
	FLAG_lr_warmup_iters, FLAG_lr_wsd_decay_iters, FLAG_lr_wsd_decay_style,
	FLAG_no_weight_decay_cond_type, FLAG_override_opt_param_scheduler, FLAG_start_weight_decay,
	FLAG_use_checkpoint_opt_param_scheduler, FLAG_weight_decay_incr_style,
};
static const enum flag_id validation_flags[] = {
	FLAG_eval_global_batch_size, FLAG_eval_micro_batch_size, FLAG_start_eval_at_iter,
	FLAG_validation_set_names,
};
static const enum flag_id precision_flags[] = {
	FLAG_first_last_layers_bf16, FLAG_fp4_param_gather, FLAG_fp4_recipe,
	FLAG_fp8_amax_compute_algo, FLAG_fp8_amax_history_len, FLAG_fp8_margin,
	FLAG_fp8_param_gather, FLAG_fp8_recipe, FLAG_hysteresis, FLAG_initial_loss_scale,
	FLAG_loss_scale, FLAG_loss_scale_window, FLAG_min_loss_scale, FLAG_no_fp8_wgrad,
	FLAG_num_layers_at_end_in_bf16, FLAG_num_layers_at_start_in_bf16,
	FLAG_reuse_grad_buf_for_mxfp8_param_ag,
};
static const enum flag_id some_models_flags[] = {
	FLAG_gdp_num_householder, FLAG_gtp_remat_opt_in_modules, FLAG_hybrid_layer_pattern,
	FLAG_kv_lora_rank, FLAG_mla_down_proj_fusion, FLAG_moe_ncclep_zero_copy, FLAG_mscale,
	FLAG_mscale_all_dim, FLAG_no_yarn_correction_range_round_to_int, FLAG_q_lora_rank,
	FLAG_qk_head_dim, FLAG_qk_pos_emb_head_dim, FLAG_rope_scaling_factor, FLAG_rope_type,
	FLAG_rotary_scaling_factor, FLAG_v_head_dim, FLAG_yarn_beta_fast, FLAG_yarn_beta_slow,
	FLAG_yarn_correction_range_round_to_int, FLAG_yarn_original_max_position_embeddings,
};
static const enum flag_id logger_flags[] = {
	FLAG_log_device_memory_used, FLAG_log_energy, FLAG_log_interval, FLAG_log_memory_interval,
	FLAG_log_memory_to_tensorboard, FLAG_log_params_norm, FLAG_log_progress,
	FLAG_log_throughput, FLAG_log_timers_to_tensorboard,
	FLAG_log_validation_ppl_to_tensorboard, FLAG_log_world_size_to_tensorboard,
	FLAG_logging_level, FLAG_moe_routing_trace_capture_hidden_states,
	FLAG_moe_routing_trace_capture_logits, FLAG_moe_routing_trace_dump_weights,
	FLAG_moe_routing_trace_max_training_iters, FLAG_moe_routing_trace_path,
	FLAG_no_log_loss_scale_to_tensorboard, FLAG_tensorboard_dir, FLAG_tensorboard_log_interval,
	FLAG_tensorboard_queue_size, FLAG_timing_log_level, FLAG_timing_log_option,
	FLAG_wandb_entity, FLAG_wandb_exp_name, FLAG_wandb_project, FLAG_wandb_save_dir,
};
static const enum flag_id profiling_flags[] = {
	FLAG_memory_snapshot_path, FLAG_nvtx_ranges, FLAG_profile_ranks, FLAG_profile_step_end,
	FLAG_profile_step_start, FLAG_pytorch_profiler_collect_callstack,
	FLAG_pytorch_profiler_collect_chakra, FLAG_pytorch_profiler_collect_shapes,
	FLAG_record_memory_history, FLAG_record_shapes, FLAG_use_pytorch_profiler,
};
/* clang-format on */

#define SECTION(prefix, flags) \
	{ \
		prefix, flags, COUNT_OF(flags) \
	}

/* With ++, Bridge passes over a field that its release or the recipe's class lacks. */
static const struct section_flags {
	const char *prefix;
	const enum flag_id *flags;
	size_t count;
} sections[] = {
	SECTION("model.", model_flags),
	SECTION("++model.", some_models_flags),
	SECTION("++mixed_precision.", precision_flags),
	SECTION("ddp.", ddp_flags),
	SECTION("optimizer.", optimizer_flags),
	SECTION("scheduler.", scheduler_flags),
	SECTION("train.", train_flags),
	SECTION("validation.", validation_flags),
	SECTION("dataset.", dataset_flags),
	SECTION("checkpoint.", checkpoint_flags),
	SECTION("dist.", dist_flags),
	SECTION("rng.", rng_flags),
	SECTION("rerun_state_machine.", rerun_state_machine_flags),
	SECTION("logger.", logger_flags),
	SECTION("profiling.", profiling_flags),
};

struct mapping {
	enum flag_id flag;
	const char *fields; /* with spaces between */
	bool inverted;	    /* the switch turns them off */
	const char *module; /* the value names an object in this Python module */
};

/* The flags whose fields have other names, or hold what Hydra has no spelling for. */
static const struct mapping mappings[] = {
	{ FLAG_accumulate_allreduce_grads_in_fp32,
	  .fields = "++mixed_precision.grad_reduce_in_fp32" },
	{ FLAG_apply_layernorm_1p, .fields = "model.layernorm_zero_centered_gamma" },
	{ FLAG_attention_backend, "model.attention_backend",
	  .module = "megatron.core.transformer.enums.AttnBackend" },
	{ FLAG_ckpt_fully_parallel_load, .fields = "checkpoint.fully_parallel_load" },
	{ FLAG_ckpt_fully_parallel_load_per_rank_objects,
	  .fields = "++checkpoint.ckpt_fully_parallel_load_per_rank_objects" },
	{ FLAG_ddp_average_in_collective, .fields = "ddp.average_in_collective" },
	{ FLAG_ddp_bucket_size, .fields = "ddp.bucket_size" },
	{ FLAG_ddp_num_buckets, .fields = "ddp.num_buckets" },
	{ FLAG_ddp_pad_buckets_for_high_nccl_busbw,
	  .fields = "ddp.pad_buckets_for_high_nccl_busbw" },
	{ FLAG_ddp_reduce_scatter_with_fp32_accumulation,
	  .fields = "ddp.reduce_scatter_with_fp32_accumulation" },
	{ FLAG_disable_gloo_process_groups, "dist.use_gloo_process_groups", .inverted = true },
	{ FLAG_enable_experimental, .fields = "dist.enable_megatron_core_experimental" },
	{ FLAG_eval_interval, .fields = "validation.eval_interval train.eval_interval" },
	{ FLAG_eval_iters, .fields = "validation.eval_iters train.eval_iters" },
	{ FLAG_fp4_format, .fields = "++mixed_precision.fp4" },
	{ FLAG_fp8_format, .fields = "++mixed_precision.fp8" },
	{ FLAG_grad_reduce_in_bf16, "++mixed_precision.grad_reduce_in_fp32", .inverted = true },
	{ FLAG_log_max_attention_logit,
	  .fields = "logger.log_max_attention_logit model.log_max_attention_logit" },
	{ FLAG_log_num_zeros_in_grad,
	  .fields = "logger.log_num_zeros_in_grad optimizer.log_num_zeros_in_grad" },
	{ FLAG_megatron_fsdp_grad_comm_dtype, "ddp.megatron_fsdp_grad_comm_dtype",
	  .module = "torch" },
	{ FLAG_megatron_fsdp_main_grads_dtype, "ddp.megatron_fsdp_main_grads_dtype",
	  .module = "torch" },
	{ FLAG_megatron_fsdp_main_params_dtype, "ddp.megatron_fsdp_main_params_dtype",
	  .module = "torch" },
	{ FLAG_megatron_fsdp_version, .fields = "++ddp.megatron_fsdp_version" },
	{ FLAG_muon_no_split_qkv, "optimizer.muon_split_qkv", .inverted = true },
	{ FLAG_muon_use_syrk, .fields = "++optimizer.muon_use_syrk" },
	{ FLAG_no_check_for_nan_in_loss_and_grad,
	  "rerun_state_machine.check_for_nan_in_loss ddp.check_for_nan_in_grad", .inverted = true },
	{ FLAG_no_ckpt_fully_parallel_save, "checkpoint.fully_parallel_save", .inverted = true },
	{ FLAG_no_create_attention_mask_in_dataloader, "++dataset.create_attention_mask",
	  .inverted = true },
	{ FLAG_no_rope_fusion, "model.apply_rope_fusion", .inverted = true },
	{ FLAG_norm_epsilon, .fields = "model.layernorm_epsilon" },
	/* Bridge gathers early if either field says so. */
	{ FLAG_overlap_param_gather,
	  .fields = "ddp.overlap_param_gather optimizer.overlap_param_gather" },
	{ FLAG_profile, .fields = "profiling.use_nsys_profiler" },
	/* The scheduler's range replaces the optimizer's value from the first step. */
	{ FLAG_weight_decay, .fields = "optimizer.weight_decay scheduler.start_weight_decay "
				       "scheduler.end_weight_decay" },
};

/* Megatron-LM makes a list of one value into that value. */
static const enum flag_id single_or_list[] = { FLAG_cp_comm_type, FLAG_moe_aux_loss_coeff,
					       FLAG_moe_router_load_balancing_type };

static const struct {
	const char *flag_value;
	const char *torch_name;
} dtypes[] = { { "bf16", "bfloat16" }, { "fp16", "float16" }, { "fp32", "float32" } };

static bool is_among(enum flag_id flag, const enum flag_id *flags, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (flags[i] == flag)
			return true;
	return false;
}

/* Without fields if Bridge has none. */
static struct mapping mapping_of(struct arena *arena, enum flag_id flag)
{
	struct mapping mapping = { .flag = flag };

	for (size_t i = 0; i < COUNT_OF(mappings); i++)
		if (mappings[i].flag == flag)
			return mappings[i];
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		if (!is_among(flag, sections[i].flags, sections[i].count))
			continue;
		const char *name = text_replace(arena, flag_table[flag].name + 2, "-", "_");

		mapping.inverted = !flag_table[flag].form.arity && text_after(name, "no_");
		if (mapping.inverted)
			name = text_after(name, "no_");
		mapping.fields = text_format(arena, "%s%s", sections[i].prefix, name);
	}
	return mapping;
}

static bool is_made_of(const char *value, const char *characters)
{
	return *value && !value[strspn(value, characters)];
}

/* NULL if no override can hold it. */
static const char *scalar_text(struct arena *arena, enum flag_kind kind, const char *value)
{
	bool may_pass_for_a_number = kind == KIND_TEXT && isdigit((unsigned char)*value);

	if (kind == KIND_PAIR && is_made_of(value, "0123456789,-"))
		return text_format(arena, "[%s]", value);
	if (is_made_of(value, PLAIN) && !may_pass_for_a_number)
		return value;
	if (kind == KIND_TEXT && is_made_of(value, QUOTABLE))
		return text_format(arena, "\"%s\"", value);
	return NULL;
}

/* Likewise, for a flag that is no switch. */
static const char *value_text(struct arena *arena, const struct argument *argument)
{
	const struct flag_form *form = &flag_table[argument->id].form;
	bool is_single = form->arity == 1 ||
			 is_among(argument->id, single_or_list, COUNT_OF(single_or_list));
	struct words items = { 0 };

	for (size_t i = 0; i < argument->values.count; i++) {
		const char *item = scalar_text(arena, form->kind, argument->values.items[i]);

		if (!item)
			return NULL;
		words_add(arena, &items, item);
	}
	if (is_single && items.count == 1)
		return items.items[0];
	if (form->arity == 1)
		return NULL;
	return text_format(arena, "[%s]", words_join(arena, &items, ","));
}

/* Bridge looks up the object that a _target_ names. A plain name would stay a string. */
static struct words object_words(struct arena *arena, const struct mapping *mapping,
				 const char *name)
{
	struct words words = { 0 };

	for (size_t i = 0; i < COUNT_OF(dtypes); i++)
		if (text_equal(name, dtypes[i].flag_value))
			name = dtypes[i].torch_name;
	if (text_equal(mapping->module, "torch") && text_equal(name, "auto")) {
		words_add(arena, &words, text_format(arena, "%s=null", mapping->fields));
		return words;
	}
	words_add(
		arena, &words,
		text_format(arena, "++%s._target_=%s.%s", mapping->fields, mapping->module, name));
	words_add(arena, &words, text_format(arena, "++%s._call_=false", mapping->fields));
	return words;
}

struct words bridge_args_dtype(struct arena *arena, const char *field, const char *name)
{
	return object_words(arena, &(struct mapping){ .fields = field, .module = "torch" }, name);
}

static struct words assign(struct arena *arena, const struct mapping *mapping, const char *value)
{
	struct words words = words_split(arena, mapping->fields, " ");

	if (!value)
		return (struct words){ 0 };
	if (mapping->module)
		return object_words(arena, mapping, value);
	for (size_t i = 0; i < words.count; i++)
		words.items[i] = text_format(arena, "%s=%s", words.items[i], value);
	return words;
}

static struct words assign_switch(struct arena *arena, const struct mapping *mapping, bool given)
{
	if (given == mapping->inverted)
		return assign(arena, mapping, "false");
	return assign(arena, mapping, "true");
}

struct words bridge_args_overrides(struct arena *arena, const struct argument *argument)
{
	struct mapping mapping = mapping_of(arena, argument->id);

	if (!mapping.fields)
		return (struct words){ 0 };
	if (flag_table[argument->id].form.arity)
		return assign(arena, &mapping, value_text(arena, argument));
	if (argument->values.count)
		return (struct words){ 0 };
	return assign_switch(arena, &mapping, !argument->negated);
}

struct words bridge_args_defaults(struct arena *arena, enum flag_id flag)
{
	struct mapping mapping = mapping_of(arena, flag);

	if (!flag_table[flag].form.arity)
		return assign_switch(arena, &mapping, false);
	return assign(arena, &mapping, text_or_else(flag_default(flag, 0), "null"));
}
