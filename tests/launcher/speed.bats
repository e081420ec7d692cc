#!/usr/bin/env bats
# What smoe check says about speed: the pipeline's bubble, and the nearest recipe's settings.
# shellcheck disable=SC2016

load ../lib/common

ULTRA=nemotron3-ultra-256
SCHEDULE=(--mock-data --tokenizer-type NullTokenizer --train-iters 10 --lr 1e-4 --eval-interval 10)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_trainers
	read -ra MODEL <<<"$(smoe args qwen3-30b-h100-16 --model)"
	PLAIN=(python pretrain_gpt.py "${MODEL[@]}" "${SCHEDULE[@]}" --bf16 --seq-length 4096
		--micro-batch-size 1 --global-batch-size 32 --pipeline-model-parallel-size 4
		--expert-model-parallel-size 8 --use-distributed-optimizer)
}

# note RULE ARGUMENT...: that rule's message for a job that passes, if there is one.
note() {
	local said
	said=$(smoe check --json "${@:2}") || echo "refused: $said"
	jq -r ".findings[] | select(.rule == \"$1\") | .message" <<<"$said"
}

plain() {
	note "$1" --gpus 32 --set "gpu=h100$2" -- "${PLAIN[@]}" "${@:3}"
}

@test "the bubble is a row wherever there is a pipeline and its counts are known" {
	run -0 smoe check $ULTRA
	contains "$output" "bubble  16% of a step"
	run -0 smoe check $ULTRA --gpus 512 --json
	equal "$(json '.bubble * 11 | round')" 3
	run -0 smoe check qwen3-30b-h100-16 --json
	equal "$(json .bubble)" null
	run -0 smoe check --set pp=4,mbs=1 --gpus 8
	lacks "$output" bubble
	run -0 smoe check --gpus 32 -- "${PLAIN[@]}" '$MORE_ARGS'
	lacks "$output" bubble speed-
}

@test "no published recipe draws a note, by its name or as a command" {
	local name gpu gpus flags
	[[ ! ${SMOE_SANITIZED-} ]] || skip "the other tests run the same code in less time"
	smoe list --json | jq -e 'all(.recipes[]; .model as $model | .name | startswith($model))'
	while read -r name gpu gpus; do
		read -ra flags <<<"$(smoe args "$name" --model 2>/dev/null) $(smoe args "$name" 2>/dev/null)"
		run -0 smoe check "$name"
		lacks "$output" speed-
		run smoe check --gpus "$gpus" --set "gpu=$gpu" -- python pretrain_gpt.py "${flags[@]}" "${SCHEDULE[@]}"
		contains "$output" layout
		lacks "$output" speed-
	done < <(smoe list --json | jq -r '.recipes[] | "\(.name) \(.gpu) \(.gpus)"')
}

@test "a large bubble comes with changes that give the share that it names" {
	local slow=(qwen3-235b-h100-256 --set 'gbs=128,vpp=none,ep_overlap=no')
	contains "$(note speed-bubble $ULTRA --gpus 512)" "27% of a step" \
		"--set gbs=512 makes it 16%, but a larger batch changes the training"
	contains "$(note speed-bubble "${slow[@]}")" 47% "--set vpp=4 makes it 18%"
	run -0 smoe check "${slow[@]}" --set vpp=4 --strict
	contains "$output" "18% of a step"
	contains "$(plain speed-bubble "")" "--num-virtual-stages-per-pipeline-rank 4 makes it 16%" \
		"--global-batch-size 128 makes it 16%"
	contains "$(note speed-bubble dsv3-gb200-256 --set "gbs=256,ep_overlap=no,vpp=none,layout=Et*15|t*15|t*16|t*15mL")" \
		"vpp=4,layout="
}

@test "an interleaving that would not fit in memory is not offered" {
	local peak more=(--global-batch-size 64)
	contains "$(plain speed-bubble "" "${more[@]}")" --num-virtual-stages
	peak=$(smoe check --json --gpus 32 --set gpu=h100 -- "${PLAIN[@]}" "${more[@]}" |
		jq '.memory.peak_bytes / 0.9 / 1073741824 | ceil')
	run -0 plain speed-bubble ",gpu_memory=$peak" "${more[@]}"
	contains "$output" --global-batch-size
	lacks "$output" --num-virtual-stages
}

@test "a job that may resume is offered nothing that its optimizer's state would not load under" {
	run -0 plain speed-bubble "" --load elsewhere
	contains "$output" --global-batch-size
	lacks "$output" --num-virtual-stages
	run -0 plain speed-settings "" --load elsewhere
	contains "$output" --moe-permute-fusion
	lacks "$output" --overlap-grad-reduce --overlap-param-gather --moe-grouped-gemm
}

@test "a command's model is known by its shape, and the settings pass together" {
	local flags
	run -0 plain speed-settings ""
	contains "$output" qwen3-30b-h100-16, --moe-grouped-gemm hybridep --overlap-grad-reduce \
		"--manual-gc-interval 100"
	# The first changes the results, and the second needs interleaving.
	lacks "$output" --grad-reduce-in-bf16 --overlap-moe-expert-parallel-comm
	read -ra flags <<<"${output#*time it with }"
	run -0 smoe check --strict --gpus 32 --set gpu=h100 -- "${PLAIN[@]}" "${flags[@]}"
	lacks "$output" speed-settings
}

@test "the settings suit the job's release, layout and determinism" {
	contains "$(plain speed-settings ,megatron=0.16)" "--cuda-graph-scope moe_router"
	run -0 plain speed-settings ,ep=1,gpu_memory=200
	contains "$output" --moe-grouped-gemm
	lacks "$output" dispatcher
	equal "$(note speed-settings qwen3-30b-h100-16 --set deterministic=yes)" ""
}

@test "nothing is listed if no recipe is near, or if the flags are not all known" {
	equal "$(plain speed-settings "" --num-layers 24)" ""
	equal "$(plain speed-settings ,gpu=a100)" ""
	equal "$(note speed-settings --set model=qwen3-30b,gpu=h100,ep=8 --gpus 32)" ""
	equal "$(note speed-settings dsv3-gb200-256 --set ep_overlap=no -- python train.py)" ""
}

@test "a script, a log and a run of Megatron-Bridge's get the notes in their own words" {
	local bridge=(qwen3_30b_a3b_pretrain_16gpu_h100_bf16_config --gpus 64 --
		model.pipeline_model_parallel_size=4 train.global_batch_size=64 model.moe_router_fusion=false)
	printf '#!/bin/bash\n#SBATCH -N 4 --gpus-per-node=8 --ntasks-per-node=8\nsrun %s\n' "${PLAIN[*]}" >own.sh
	contains "$(note speed-bubble own.sh)" "--global-batch-size 128"
	contains "$(note speed-settings own.sh)" --moe-grouped-gemm
	printf '#!/bin/bash\nsrun python pretrain_gpt.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS %s\n' "${SCHEDULE[*]}" >plan.sh
	contains "$(note speed-settings qwen3-235b-h100-256 plan.sh --set ep_overlap=no)" "--set ep_overlap=yes"
	contains "$(note speed-settings "$FIXTURES/models/megatron.out" --set gpu=h100)" --moe-permute-fusion
	bridge+=(model.virtual_pipeline_model_parallel_size=2)
	contains "$(note speed-bubble "${bridge[@]}")" train.global_batch_size=128
	run -0 note speed-settings "${bridge[@]}"
	equal "${output#*time it with }" model.moe_router_fusion=true
}

@test "the notes are skipped by name, leave --strict alone, and are only for smoe check" {
	local slow=(qwen3-235b-h100-256 --set 'gbs=128,vpp=none,ep_overlap=no,args=--moe-router-fusion=')
	run -0 smoe check "${slow[@]}" --strict
	contains "$output" "[speed-bubble]" "[speed-settings]"
	run -0 smoe check "${slow[@]}" --skip speed-bubble,speed-settings
	lacks "$output" "[speed-"
	run -0 smoe submit "${slow[@]}" --dry-run -- hostname
	lacks "$output" "[speed-"
}

@test "a checkpoint whose schedule ties the batch is offered no larger one" {
	local tiny
	read -ra tiny <<<"$(training flags) --pipeline-model-parallel-size 2 --expert-tensor-parallel-size 1"
	tiny=(--gpus 4 --set megatron=0.20 -- python pretrain_gpt.py "${tiny[@]}" --dist-ckpt-optim-fully-reshardable)
	training data data/tiny
	contains "$(note speed-bubble "${tiny[@]}")" --global-batch-size
	training checkpoint drawn-1e94d ckpt
	run -0 smoe check "${tiny[@]}"
	contains "$output" "33% of a step"
	lacks "$output" speed-bubble
}
