#!/usr/bin/env bats
# The estimate of memory, as the commands show it.
# shellcheck disable=SC2016

load ../lib/common

ULTRA=nemotron3-ultra-256
LINE='python pretrain_hybrid.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS --mock-data --tokenizer-type NullTokenizer --train-iters 9 --eval-interval 9 --lr 1e-4'

@test "the manual's bars and cures are what smoe prints" {
	prints_as_shown docs/memory.md 1
}

@test "JSON has each stage's peak, which is the sum of its parts, and the cures" {
	run -0 smoe check $ULTRA --set mbs=4 --json
	equal "$(json '[.memory.stages[].pipeline_rank]')" '[0,1,2,3]'
	equal "$(json '.memory | .peak_bytes == ([.stages[].peak_bytes] | max) and .floor_bytes < .peak_bytes')" true
	equal "$(json '.memory.stages | all(.peak_bytes - .weight_bytes - .gradient_bytes - .optimizer_bytes - .activation_bytes - .buffer_bytes | fabs < 8)')" true
	equal "$(json '[.ok, .fixes[0].set]')" '[true,"mbs=2"]'
	run -0 smoe fit $ULTRA --gpus 128 --json
	equal "$(json '.layouts | all(.memory.peak_bytes <= 0.9 * .memory.gpu_bytes and (.memory.stages | length) == .plan.pp)')" true
}

@test "a whole command's own flags count, beside the recipe's" {
	run -0 smoe check $ULTRA --json -- bash -c "$LINE"
	equal "$(json .memory.peak_bytes)" "$(smoe check $ULTRA --json | jq .memory.peak_bytes)"
	run -0 smoe check $ULTRA -- bash -c "$LINE --micro-batch-size 4"
	contains "$output" "[memory-peak]"
	run -1 smoe check $ULTRA --set gpu_memory=70 -- bash -c "$LINE"
	contains "$output" "error: weights" "optimizer state"
	run -0 smoe check $ULTRA --set gpu_memory=70
	contains "$output" "warning: weights"
}

@test "a whole command far above the GPU is refused, with cures that pass" {
	local gpus set
	run -1 smoe check $ULTRA --set mbs=8,seq=16384 -- bash -c "$LINE"
	contains "$output" ": refused" "error: pipeline rank 0 peaks" "it takes about" "[memory-peak]" "try: --set mbs="
	run -1 smoe check $ULTRA --set mbs=8,seq=16384 --json -- bash -c "$LINE"
	while read -r gpus set; do
		run -0 smoe check $ULTRA --set mbs=8,seq=16384 --gpus "$gpus" --set "$set" -- bash -c "$LINE"
		lacks "$output" "[memory-peak]"
	done < <(json '.fixes[] | "\(.gpus) \(.set)"')
	run -0 smoe check $ULTRA --set mbs=8,seq=16384 --skip memory-peak -- bash -c "$LINE"
	contains "$output" "(skipped)" "try: --set mbs="
}

@test "the same peak only warns where something unseen may lower it" {
	local line
	run -0 smoe check $ULTRA --set mbs=8,seq=16384
	contains "$output" "[memory-peak]"
	for line in "${LINE/pretrain_hybrid/my_trainer}" "[ -f go ] && $LINE" "$LINE --exp-avg-dtype \$TYPE"; do
		run -0 smoe check $ULTRA --set mbs=8,seq=16384 -- bash -c "$line"
		contains "$output" "[memory-peak]"
	done
}

@test "a script far above the GPU is refused, with a cure" {
	printf '#!/bin/bash\n#SBATCH --moe-recipe=%s --moe-set=mbs=8,seq=16384\nsrun %s\n' $ULTRA "$LINE" >"$BATS_TEST_TMPDIR/job.sh"
	run -1 smoe check "$BATS_TEST_TMPDIR/job.sh"
	contains "$output" "[memory-peak]" "try: --micro-batch-size"
}

@test "without a batch there is only a floor" {
	run -0 smoe check --set model=qwen3-30b,ep=8,gpu=h200 --gpus 8
	contains "$output" "at least" "give mbs and seq" "[gpu-untuned]"
	lacks "$output" "stage 0"
}
