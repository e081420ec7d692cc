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

@test "without a batch there is only a floor" {
	run -0 smoe check --set model=qwen3-30b,ep=8,gpu=h200 --gpus 8
	contains "$output" "at least" "give mbs and seq" "[gpu-untuned]"
	lacks "$output" "stage 0"
}
