#!/usr/bin/env bats
# The model that a command names, and what ms-swift takes from its variables.
# shellcheck disable=SC2016,SC2030,SC2031,SC2086,SC2154

load ../lib/common
load ../lib/scripts

LORA='megatron sft --tuner_type lora'
# 24 does not divide the model's 128 experts, which only its config.json tells.
WRONG='--expert_model_parallel_size 24'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	unset HF_HOME HF_HUB_CACHE HUGGINGFACE_HUB_CACHE XDG_CACHE_HOME MODELSCOPE_CACHE USE_HF NNODES NPROC_PER_NODE
	export HOME=$PWD/home
	model model
}

# model DIRECTORY [EXPERTS]: with 128 experts it has 30.5 billion parameters.
model() {
	mkdir -p "$1"
	cat >"$1/config.json" <<-END
		{"model_type": "qwen3_moe", "num_hidden_layers": 48, "hidden_size": 2048, "intermediate_size": 6144,
		 "num_attention_heads": 32, "num_key_value_heads": 4, "head_dim": 128, "num_experts": ${2:-128},
		 "num_experts_per_tok": 8, "moe_intermediate_size": 768, "vocab_size": 151936,
		 "max_position_embeddings": 4096, "num_nextn_predict_layers": 1}
	END
}

# cached CACHE REF EXPERTS: acme/moe as Hugging Face keeps it.
cached() {
	local repository=$1/models--acme--moe
	model "$repository/blobs/$3" "$3"
	mkdir -p "$repository/refs" "$repository/snapshots/c$3"
	ln -s "../../blobs/$3/config.json" "$repository/snapshots/c$3/config.json"
	printf %s "c$3" >"$repository/refs/$2"
}

# line STATUS COMMAND...: checks it on H100.
line() {
	run "-$1" --separate-stderr smoe check --set gpu=h100 --json -- "${@:2}"
}

# experts COMMAND...: how many its model has, or null.
experts() {
	smoe check --json -- "$@" | jq '.plan.experts | numbers // null'
}

# swift LINE...: a job on three nodes that starts ms-swift once on each.
swift() {
	printf '%s\n' '#!/bin/bash' '#SBATCH -N3 --gpus-per-node=8 --ntasks-per-node=1' \
		'export NNODES=3 NPROC_PER_NODE=8 MASTER_ADDR=$(scontrol show hostnames | head -n 1)' "$@" >job.sh
}

# step OPTIONS [SRUN_OPTIONS]: the line of such a job.
step() {
	echo "srun ${2-} bash -c 'NODE_RANK=\$SLURM_NODEID $LORA $1'"
}

@test "a directory's config.json gives the model, and its rules apply" {
	line 1 NNODES=3 NPROC_PER_NODE=8 $LORA --model model $WRONG
	equal "$(found)" error:experts-ep
	line 0 NPROC_PER_NODE=8 $LORA --model="$PWD/model" --expert_model_parallel_size 8
	equal "$(found)" ""
	equal "$(json '[.plan.gpus, .plan.layers, (.parameters / 1e8 | round)]')" '[8,48,305]'
	run -0 smoe check --gpus 8 -- $LORA --model model
	contains "$output" "activations are not counted"
	lacks "$output" --use-distributed-optimizer
}

@test "the size comes from the environment too, unless an option gives it or it is unknown" {
	NNODES=4 NPROC_PER_NODE=2 line 0 $LORA --model model
	equal "$(json '.plan | [.gpus, .gpus_per_node]')" '[8,2]'
	run -0 smoe check --nodes 2 --json -- NPROC_PER_NODE=8 $LORA
	equal "$(json .plan.gpus)" 16
	line 0 'NNODES=$N' NPROC_PER_NODE=8 $LORA $WRONG
	equal "$(json .plan.gpus)" null
}

@test "a name is looked up in Hugging Face's cache, where each variable hides the next" {
	cached home/.cache/huggingface/hub main 8
	cached xdg/huggingface/hub main 16
	cached hf/hub main 32
	cached hub main 64
	cached hub old 24
	equal "$(experts $LORA --model acme/moe)" 8
	export XDG_CACHE_HOME=$PWD/xdg
	equal "$(experts $LORA --model acme/moe)" 16
	export HF_HOME=hf
	equal "$(experts $LORA --model acme/moe)" 32
	equal "$(experts HF_HUB_CACHE=absent $LORA --model acme/moe)" null
	export HF_HUB_CACHE=$PWD/hub
	equal "$(experts $LORA --model acme/moe)" 64
	equal "$(experts $LORA --model acme/moe --model_revision old)" 24
	equal "$(experts $LORA --model acme/moe --model_revision c24)" 24
	equal "$(experts $LORA --model acme/moe --model_revision absent)" null
	model acme/moe 48
	equal "$(experts $LORA --model acme/moe)" 48
}

@test "ms-swift looks in ModelScope's cache first, unless it is told to use Hugging Face" {
	cached home/.cache/huggingface/hub main 8
	model home/.cache/modelscope/hub/models/acme/moe 16
	model scope/models/acme/moe 32
	equal "$(experts $LORA --model acme/moe)" 16
	equal "$(experts MODELSCOPE_CACHE=scope $LORA --model acme/moe)" 32
	equal "$(experts $LORA --model acme/moe --use_hf true)" 8
	equal "$(experts USE_HF=1 $LORA --model acme/moe)" 8
}

@test "a model that cannot be read leaves the verdict as it is without one" {
	local name without
	mkdir pipe huge cut deep unknown empty folder folder/config.json
	mkfifo pipe/config.json
	truncate -s 8G huge/config.json
	head -c 90 model/config.json >cut/config.json
	yes '{"quantization_config":{' | head -c 3000000 >deep/config.json
	sed s/qwen3_moe/unheard_of/ model/config.json >unknown/config.json
	: >empty/config.json
	without=$(smoe check --gpus 24 -- $LORA $WRONG)
	for name in pipe huge cut deep unknown empty folder absent acme/absent '$MODEL' ''; do
		run -0 timeout 60 smoe check --gpus 24 -- $LORA $WRONG --model "$name"
		equal "$output" "$without"
	done
	swift "$(step "--model pipe $WRONG")"
	check 0
	equal "$(found)" ""
}

@test "a model is not taken where the command may mean another" {
	equal "$(experts bash -c "cd elsewhere; $LORA --model model")" null
	equal "$(experts $LORA --model model --num_layers 4)" null
	equal "$(experts megatron export --model model $WRONG)" null
	equal "$(experts python run_recipe.py --model model -ep 8)" null
	equal "$(experts python finetune.py --model model --micro_batch_size 1)" null
	equal "$(experts $TRAINER --hf-path model --tensor-model-parallel-size 1 --num-experts 8)" 8
}

@test "ms-swift takes neither MTP layers nor a longest sequence from the file" {
	line 0 NPROC_PER_NODE=8 $LORA --model model --seq_length 8192 --pipeline_model_parallel_size 2 \
		--pipeline_model_parallel_layout 'Et*24|t*24L'
	equal "$(found)" ""
}

@test "a trainer that may change its model is only warned, and not about what it may set itself" {
	run -0 smoe check --gpus 24 --json -- python run_recipe.py --hf_path model -ep 24
	equal "$(found)" warning:experts-ep
	contains "$output" "may change the model"
	line 0 NNODES=3 NPROC_PER_NODE=8 $LORA --model model $WRONG --megatron_extra_kwargs '{}'
	equal "$(found)" warning:experts-ep
	for command in 'run_recipe.py --hf_path model -tp 1 -ep 1 -cp 1 -pp 5' \
		'train.py --hf-model-path model --tensor-model-parallel-size 2'; do
		run -0 smoe check --gpus 10 --set gpu=h100 --json -- python $command
		equal "$(json .plan.experts) $(found)" "128 "
	done
}

@test "LoRA has no gradients and no optimizer, and full training has both" {
	local options sft='NPROC_PER_NODE=8 megatron sft --model model --expert_model_parallel_size 2'
	for options in '--tuner_type lora' '--train_type lora' '--mcore_adapter out' '--tuner_type $TYPE' \
		'--tuner_type full --freeze_parameters_ratio 0.9'; do
		line 0 $sft $options
		equal "$(json '.memory | [.gradient_bytes, .optimizer_bytes]') $(found)" '[0,0] '
	done
	for options in '' '--tuner_type full --lora_rank 8' '--freeze_llm false'; do
		line 0 $sft $options
		equal "$(json '.memory | .gradient_bytes / .weight_bytes') $(found)" '2 warning:memory-floor'
	done
}

@test "an optimizer that ms-swift keeps on the CPU takes no memory on the GPU" {
	local sft='NPROC_PER_NODE=4 megatron sft --model model --expert_model_parallel_size 4'
	line 0 $sft
	equal "$(found)" warning:memory-floor
	line 0 $sft --optimizer_cpu_offload true --use_precision_aware_optimizer true
	equal "$(json .memory.optimizer_bytes) $(found)" '0 '
}

@test "ms-swift keeps its ETP of 1 beside a config.json" {
	local sft="$LORA --sequence_parallel true --tensor_model_parallel_size 4 --expert_model_parallel_size"
	run -0 smoe check model/config.json --gpus 8 -- $sft 8
	run -1 smoe check model/config.json --gpus 8 -- $sft 16
	contains "$output" "[world-expert-grid]"
}

@test "a script's model is found from its directory, its variables and its mounts" {
	mkdir work
	mv model work/moe
	cached hf/hub main 128
	swift 'cd work' "$(step "--model moe $WRONG")"
	check 1
	equal "$(found)" error:experts-ep
	swift 'export HF_HOME=$PWD/hf' "$(step "--model acme/moe $WRONG")"
	check 1
	equal "$(found)" error:experts-ep
	swift "$(step "--model /smoe-models/moe $WRONG" "--container-image=x --container-mounts=$PWD/work:/smoe-models")"
	check 1
	equal "$(found)" error:experts-ep
	swift "$(step "--model moe $WRONG")"
	check 0
	equal "$(found)" ""
}

@test "a script that changes the model, or may name another, is not refused" {
	model other 48
	swift 'sed -i s/128,$/48,/ model/config.json' "$(step "--model model $WRONG")"
	check 0
	equal "$(found)" ""
	ln -s model current
	swift 'ln -sfn other current' "$(step "--model current $WRONG")"
	check 0
	equal "$(json .plan.experts) $(found)" "48 "
	swift 'cd /absent/project' "$(step "--model model $WRONG")"
	check 0
	swift 'export M=model' 'if probe; then M=other; fi' "$(step "--model \$M $WRONG")"
	check 0
}

@test "weights that do not fit are refused in a script, and each trainer has its own adapter" {
	swift "$(step '--model model')"
	check 1 --set gpu_memory=40
	equal "$(found)" error:memory-floor
	check 0
	equal "$(json .plan.gpus) $(found)" "24 "
	swift "$(step '--model model')" "$(step '--model model --tuner_type full')"
	check 0
	equal "$(found)" warning:memory-floor
}

@test "ms-swift's variables are held to the job as torchrun's options are" {
	swift NNODES=4 "$(step '')"
	check 1
	contains "$(json .findings)" NNODES=4 'NNODES=$SLURM_NNODES'
	swift 'unset NNODES' "$(step "$WRONG")"
	check 1
	equal "$(found)" "error:world-expert-grid warning:torchrun-size"
	swift 'unset NNODES' 'source /absent/site.sh' "$(step "$WRONG")"
	check 0
	equal "$(found)" ""
	swift "NODE_RANK=0 srun $LORA"
	check 1
	contains "$(json .findings)" 'NODE_RANK=$SLURM_NODEID'
	swift "$(step '--micro_batch_size 1 --global_batch_size 16')"
	check 1
	equal "$(found)" error:gbs-divisible
	contains "$(smoe check job.sh)" "--global_batch_size 24 in the script"
	swift 'NNODES=1 NPROC_PER_NODE=1 megatron export --model model --to_mcore true' "$(step '--model model')"
	check 0
	equal "$(found)" ""
}
