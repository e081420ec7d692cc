#!/usr/bin/env bats
# smoe args: each key in each trainer's spelling.
# shellcheck disable=SC2154 # bats sets stderr

load ../lib/common

# spells KEYS MEGATRON BRIDGE: both outputs hold these whole words, in this order.
spells() {
	contains " $(smoe args --set "$1" --for megatron 2>/dev/null) " " $2 "
	contains " $(smoe args --set "$1" --for bridge 2>/dev/null) " " $3 "
}

bridge() {
	smoe args --for bridge "$@" 2>/dev/null
}

# overrides "ARGUMENTS" WORD...: Bridge's overrides hold each of these whole words.
overrides() {
	local all word
	# shellcheck disable=SC2086 # several arguments
	all=$(bridge $1)
	for word in "${@:2}"; do
		contains " $all " " $word "
	done
}

PRECISION_OBJECT='++mixed_precision={_target_:megatron.bridge.training.mixed_precision.MixedPrecisionConfig}'
OVERLAP_OBJECT='++comm_overlap={_target_:megatron.bridge.training.comm_overlap.CommOverlapConfig}'

@test "args gives Ultra's flags for Megatron-LM" {
	run -0 smoe args nemotron3-ultra-256 --for megatron
	flags=(--tensor-model-parallel-size 4 --pipeline-model-parallel-size 4
		--context-parallel-size 1 --expert-model-parallel-size 16
		--expert-tensor-parallel-size 1 --sequence-parallel --use-distributed-optimizer
		--micro-batch-size 1
		--global-batch-size 256 --seq-length 8192 --bf16 --moe-token-dispatcher-type flex
		--moe-flex-dispatcher-backend hybridep --recompute-granularity selective
		--recompute-modules core_attn layernorm --fine-grained-activation-offloading
		--offload-modules fused_group_mlp)
	contains "$output" "${flags[*]}" --use-transformer-engine-op-fuser \
		--use-fused-weighted-squared-relu "--min-offloaded-tensor-size 350000000" \
		"--fine-grained-offloading-max-inflight-offloads 1"
}

@test "args spells the sizes and the batch" {
	spells tp=2 "--tensor-model-parallel-size 2" model.tensor_model_parallel_size=2
	spells tp=2 "--expert-tensor-parallel-size 2" model.expert_tensor_parallel_size=2
	spells tp=2,sp=auto --sequence-parallel model.sequence_parallel=true
	spells pp=3 "--pipeline-model-parallel-size 3" model.pipeline_model_parallel_size=3
	spells cp=4 "--context-parallel-size 4" model.context_parallel_size=4
	spells ep=8 "--expert-model-parallel-size 8" model.expert_model_parallel_size=8
	spells mbs=2,gbs=64 "--micro-batch-size 2 --global-batch-size 64" \
		"train.micro_batch_size=2 train.global_batch_size=64"
	spells seq=512 "--seq-length 512" "model.seq_length=512 dataset.seq_length=512"
}

@test "args spells the pipeline's split" {
	spells pp=2,vpp=3 "--num-virtual-stages-per-pipeline-rank 3" \
		model.virtual_pipeline_model_parallel_size=3
	spells pp=4,first_stage_layers=3,last_stage_layers=2 \
		"--decoder-first-pipeline-num-layers 3 --decoder-last-pipeline-num-layers 2" \
		"model.num_layers_in_first_pipeline_stage=3 model.num_layers_in_last_pipeline_stage=2"
	spells embedding_in_split=yes --account-for-embedding-in-pipeline-split \
		model.account_for_embedding_in_pipeline_split=true
	spells loss_in_split=yes --account-for-loss-in-pipeline-split \
		model.account_for_loss_in_pipeline_split=true
	spells 'pp=2,layout=Et*2|(t|)*2tL' "--pipeline-model-parallel-layout Ett|t|t|tL" \
		'model.pipeline_model_parallel_layout="Ett|t|t|tL"'
}

@test "args spells each precision" {
	spells precision=fp8cs "--bf16 --fp8-format hybrid --fp8-recipe tensorwise" \
		"++mixed_precision.fp8=hybrid ++mixed_precision.fp8_recipe=tensorwise"
	spells precision=fp8ds "--fp8-recipe delayed" ++mixed_precision.fp8_recipe=delayed
	spells precision=fp8block "--fp8-recipe blockwise" ++mixed_precision.fp8_recipe=blockwise
	spells precision=mxfp8 "--fp8-format e4m3 --fp8-recipe mxfp8" ++mixed_precision.fp8_recipe=mxfp8
	spells precision=nvfp4 "--bf16 --fp4-format e2m1" ++mixed_precision.fp4=e2m1
	spells precision=bf16 --bf16 ++mixed_precision.fp8=null
}

@test "args spells the runtime features, with what each demands" {
	spells dispatcher=alltoall "--moe-token-dispatcher-type alltoall" \
		"model.moe_token_dispatcher_type=alltoall model.moe_flex_dispatcher_backend=null"
	spells ep=2,dispatcher=ncclep "flex --moe-flex-dispatcher-backend ncclep" \
		"model.moe_token_dispatcher_type=flex model.moe_flex_dispatcher_backend=ncclep"
	spells ep=2,ep_overlap=yes --overlap-moe-expert-parallel-comm \
		++comm_overlap.overlap_moe_expert_parallel_comm=true
	spells p2p_overlap=no --no-overlap-p2p-communication ++comm_overlap.overlap_p2p_comm=false
	spells cuda_graph=local,cuda_graph_scopes=attn,mlp \
		"--cuda-graph-impl local --cuda-graph-modules attn mlp" \
		"model.cuda_graph_impl=local rng.te_rng_tracker=true model.cuda_graph_modules=[attn,mlp] model.cuda_graph_scope=null"
	spells cuda_graph=full_iteration "full_iteration --no-check-for-nan-in-loss-and-grad" \
		rerun_state_machine.check_for_nan_in_loss=false
	spells recompute=full:block:3 \
		"--recompute-granularity full --recompute-method block --recompute-num-layers 3" \
		"model.recompute_granularity=full model.recompute_method=block model.recompute_num_layers=3"
	spells offload=a,b "--fine-grained-activation-offloading --offload-modules a b" \
		"model.fine_grained_activation_offloading=true model.offload_modules=[a,b]"
	spells fsdp=yes "--use-megatron-fsdp --ckpt-format fsdp_dtensor" ddp.use_megatron_fsdp=true
	spells routing=forced-balance --moe-router-force-load-balancing \
		model.moe_router_force_load_balancing=true
	spells deterministic=yes --deterministic-mode \
		"model.deterministic_mode=true model.cross_entropy_loss_fusion=false"
}

@test "args adds what a setting cannot start without" {
	spells offload=fused_group_mlp,gated_mlp=no \
		"--use-transformer-engine-op-fuser --use-fused-weighted-squared-relu" \
		"model.use_transformer_engine_op_fuser=true model.use_fused_weighted_squared_relu=true"
	lacks "$(smoe args --set offload=fused_group_mlp,gated_mlp=yes)" squared-relu
	spells recompute=selective:mlp,moe_act --moe-grouped-gemm model.moe_grouped_gemm=true
	spells cuda_graph=full_iteration,offload=core_attn "--fine-grained-offloading-max-inflight-offloads 1" \
		model.fine_grained_offloading_max_inflight_offloads=1
	spells optimizer_instances=2 --use-distributed-optimizer optimizer.use_distributed_optimizer=true
	contains "$(smoe args --set weight_shards=2,precision=mxfp8)" \
		"--fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --use-distributed-optimizer"
	lacks "$(smoe args --set recompute=selective:mlp,offload=core_attn,precision=mxfp8)" gemm fuser inflight gather
}

@test "Bridge's own recipe is left with no field that contradicts ours" {
	contains "$(bridge dsv3-gb200-256)" model.cuda_graph_scope=null rng.te_rng_tracker=true
	contains "$(bridge --set cuda_graph=full_iteration)" "model.cuda_graph_modules=[] model.cuda_graph_scope=null"
	lacks "$(bridge --set cuda_graph=local)" cuda_graph_scope
	contains "$(bridge nemotron3-ultra-256-deterministic)" model.moe_router_fusion=false
	contains "$(bridge --set fsdp=yes)" dist.use_megatron_fsdp=true checkpoint.ckpt_format=fsdp_dtensor
	overrides "dsv3-gb300-64-bf16-fsdp --set fsdp=no --skip memory-floor" \
		ddp.use_megatron_fsdp=false dist.use_megatron_fsdp=false checkpoint.ckpt_format=torch_dist
	lacks "$(bridge nemotron3-ultra-256)" ckpt_format
	overrides "--set fsdp=yes" ddp.data_parallel_sharding_strategy=optim_grads_params
	overrides "--set recompute=none" model.recompute_granularity=null model.recompute_modules=null
	overrides "--set distributed_optimizer=no" optimizer.use_precision_aware_optimizer=false
	overrides "--set optimizer_instances=none" ddp.num_distributed_optimizer_instances=1
	overrides "--set pp=2,layout=none" model.virtual_pipeline_model_parallel_size=null
	overrides "dsv3-gb300-128-mxfp8-hsdp --set distributed_optimizer=no" \
		optimizer.use_precision_aware_optimizer=true optimizer.use_distributed_optimizer=true
	overrides "dsv3-gb300-128-mxfp8-hsdp --set args=--fp8-param-gather=" \
		++mixed_precision.fp8_param_gather=false ++mixed_precision.reuse_grad_buf_for_mxfp8_param_ag=false
	overrides dsv3-b200-256 model.moe_deepep_num_sms=24 model.moe_hybridep_num_sms=null
	contains "$(bridge --set distributed_optimizer=no)" \
		"optimizer.use_distributed_optimizer=false ddp.use_distributed_optimizer=false"
}

@test "the memory figure says when it counts on a flag that smoe does not pass" {
	contains "$(smoe check qwen3-235b-gb200-128)" "if you pass --use-distributed-optimizer"
	lacks "$(smoe check nemotron3-ultra-256)" "if you pass"
}

@test "an unspecified VPP is no flag, and beside a layout only Bridge gets one" {
	lacks "$(smoe args qwen3-235b-gb200-128)" virtual
	lacks "$(smoe args qwen3-235b-gb200-128 --for bridge)" virtual
	lacks "$(smoe args dsv3-gb300-256 --set vpp=4)" virtual
	contains "$(smoe args dsv3-gb300-256 --for bridge)" virtual_pipeline_model_parallel_size=4
}

@test "Bridge gets the flags of a built-in recipe" {
	overrides nemotron3-ultra-256 model.min_offloaded_tensor_size=350000000 ddp.num_buckets=48 \
		optimizer.use_precision_aware_optimizer=true 'dist.high_priority_stream_groups=[ep]' \
		model.moe_router_fusion=true model.moe_flex_dispatcher_num_sms=32 train.manual_gc_interval=100 \
		++model.attention_backend._target_=megatron.core.transformer.enums.AttnBackend.fused
	overrides nemotron3-ultra-h100-256-bf16-fsdp-lib optimizer.exp_avg_dtype=bf16 \
		++ddp.megatron_fsdp_grad_comm_dtype._target_=torch.float32
}

@test "every flag of every built-in recipe reaches Bridge, and no field comes twice" {
	for recipe in $(smoe list --json | jq -r '.recipes[].name'); do
		run -0 --separate-stderr smoe args "$recipe" --for bridge
		lacks "$stderr" "no Megatron-Bridge override"
		equal "$(tr ' ' '\n' <<<"$output" | sed 's/^++//; s/=.*//' | sort | uniq -d)" ""
	done
}

@test "Bridge gets a user's flags, and the user is told of those that it cannot get" {
	run -0 --separate-stderr smoe args --for bridge --set precision=bf16 --set \
		"args=--split 99,1,0 --no-load-optim --weight-decay 0.1 --moe-aux-loss-coeff 0.01 --mock-data --save 'a b'"
	contains "$output" 'dataset.split="99,1,0"' checkpoint.load_optim=false \
		scheduler.end_weight_decay=0.1 model.moe_aux_loss_coeff=0.01
	contains "$stderr" "no Megatron-Bridge override for --mock-data or --save;"
	run -0 --separate-stderr smoe args --for bridge --set args=--grad-reduce-in-bf16
	lacks "$output" mixed_precision
	contains "$stderr" "override for --grad-reduce-in-bf16;"
}

@test "Bridge turns off what a whole recipe lacks, and nothing for a layout alone" {
	overrides dsv3-gb200-256 model.moe_paged_stash=false model.moe_expert_rank_capacity_factor=null
	overrides "nemotron3-ultra-256 --set args=--manual-gc=" train.manual_gc=false
	overrides "nemotron3-ultra-256 --set deterministic=yes" model.moe_router_fusion=false
	overrides qwen3-30b-b200-8-nvfp4 optimizer.use_precision_aware_optimizer=false \
		++mixed_precision.fp8_dot_product_attention=false
	lacks "$(bridge --set tp=2,args=--lr=1e-4)" moe_ overlap precision
	lacks "$(bridge qwen3-235b-gb200-128)" overlap grad_reduce router_fusion
}

@test "Muon is sharded in Bridge's own way" {
	overrides kimi-k2-gb200-256-bf16 optimizer.optimizer=dist_muon \
		optimizer.use_distributed_optimizer=false ddp.use_distributed_optimizer=false
	overrides "--set distributed_optimizer=no,args=--optimizer=muon" optimizer.optimizer=muon
	overrides "kimi-k2-gb200-256-bf16 --set args=--optimizer= --skip memory-floor" \
		optimizer.optimizer=adam optimizer.use_distributed_optimizer=true \
		++comm_overlap.overlap_param_gather=false
}

@test "a key below mixed_precision or comm_overlap comes after the word that makes it an object" {
	overrides nemotron3-ultra-256 mixed_precision=bf16_mixed
	contains "$(bridge nemotron3-ultra-256 --set precision=fp16)" \
		"$PRECISION_OBJECT ++mixed_precision.bf16=false ++mixed_precision.fp16=true" \
		++mixed_precision.params_dtype._target_=torch.float16
	contains "$(bridge dsv3-gb300-256 --set ep_overlap=no)" \
		"$OVERLAP_OBJECT ++comm_overlap.tp_comm_overlap=false" \
		++comm_overlap.overlap_moe_expert_parallel_comm=false ++comm_overlap.delay_wgrad_compute=false
	overrides dsv3-h100-1024-bf16 ++comm_overlap.overlap_param_gather=false
}

@test "Bridge gets no comm_overlap object that would change the gradients' buckets" {
	overrides "nemotron3-ultra-256 --set ep_overlap=no" comm_overlap=null ddp.num_buckets=48 \
		model.overlap_moe_expert_parallel_comm=false
	lacks "$(bridge nemotron3-ultra-256 --set ep_overlap=no)" ++comm_overlap
	lacks "$(bridge nemotron3-super-gb200-64-bf16 --set gbs=1024)" comm_overlap
}

@test "Bridge gets the model's keys only where they may be the user's" {
	lacks "$(bridge dsv3-gb200-256)" model.num_layers= model.hidden_size
	overrides "dsv3-gb300-64-bf16-fsdp --set layers=5,mtp_layers=0" model.num_layers=5 \
		model.mtp_num_layers=null 'model.moe_layer_freq=[0,0,0,1,1]'
}

@test "args names the recipe that Bridge's overrides go with" {
	run -0 --separate-stderr smoe args nemotron3-ultra-256 --for bridge
	contains "$stderr" "--recipe nemotron_3_ultra_pretrain_config (in place of its own, nemotron_3_ultra_pretrain_256gpu_gb200_bf16_ep16_config)"
	lacks "$output" --recipe
	run -0 smoe args dsv3-gb200-256-bf16 --for bridge --json
	equal "$(json '[.bridge_recipe, .bridge_own_recipe]')" '["deepseek_v3_pretrain_256gpu_gb200_bf16_config",null]'
}

@test "the words survive an unquoted expansion, and pasting from a terminal" {
	cd "$BATS_TEST_TMPDIR"
	for trainer in megatron bridge; do
		command=(smoe args dsv3-gb300-256 --set routing=natural --for "$trainer")
		expected=$("${command[@]}" --json | jq -r '.args[]')
		contains "$expected" "Etttt|tttt|"
		# shellcheck disable=SC2046 # the splitting is what is tested
		equal "$(printf '%s\n' $("${command[@]}"))" "$expected"
		shown=$(script -qec "${command[*]} 2>/dev/null" /dev/null </dev/null | tr -d '\r')
		equal "$(eval "printf '%s\n' $shown")" "$expected"
	done
}

@test "a refused layout gives no flags, and an unknown trainer a suggestion" {
	run -1 --separate-stderr smoe args nemotron3-ultra-256 --nodes 63
	equal "$output" ""
	run -2 smoe args nemotron3-ultra-256 --for brigde
	contains "$output" "did you mean bridge?"
}
