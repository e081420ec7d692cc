#!/usr/bin/env bats
# Forced routing is for benchmarks, so a job that would save what it trained that way is refused.
# shellcheck disable=SC2016

load ../lib/common

RECIPE=qwen3-30b-h100-16
FORCED=routing=forced-balance
LINE='python pretrain_gpt.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS --tokenizer-type NullTokenizer --train-iters 9 --eval-interval 9 --lr 1e-4'
SAVE='--save run --save-interval 9'
TRAIN="$LINE --data-path corpus --split 9,1,0 $SAVE"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_trainers
}

@test "a shipped recipe trains on real data without a warning" {
	run -0 smoe check $RECIPE -- bash -c "$TRAIN"
	lacks "$output" warning
}

@test "forced routing with real data and a checkpoint is refused, with the way out" {
	local data
	for data in --data-path --train-data-path --data-args-path --per-split-data-args-path; do
		run -1 smoe check $RECIPE --set $FORCED -- bash -c "$LINE $data corpus $SAVE"
		contains "$output" "[forced-routing-saves]" "try: --set routing=natural"
	done
	run -1 smoe check nemotron3-super-h100-64-bf16 -- bash -c "${TRAIN/gpt/hybrid}"
	contains "$output" "[forced-routing-saves]"
	run -1 smoe check $RECIPE -- bash -c "$TRAIN --moe-router-force-load-balancing"
	contains "$output" "drop --moe-router-force-load-balancing"
	run -1 smoe submit $RECIPE --set $FORCED --dry-run -- bash -c "$TRAIN"
	contains "$output" "[forced-routing-saves]"
	run -0 smoe check $RECIPE --set $FORCED --skip forced-routing-saves -- bash -c "$TRAIN"
}

@test "a benchmark is not refused, nor a trainer that may not start" {
	local line
	for line in "$LINE --mock-data $SAVE" "$LINE --data-path corpus" "$TRAIN --skip-train" "[ -f go ] && $TRAIN"; do
		run -0 smoe check $RECIPE --set $FORCED -- bash -c "$line"
		contains "$output" "[forced-routing]"
		lacks "$output" "[forced-routing-saves]"
	done
}

@test "a script is refused under a named recipe, and for a flag of its own" {
	training data corpus
	printf '#!/bin/bash\n#SBATCH --moe-recipe=%s\nsrun %s\n' $RECIPE "$TRAIN" >named.sh
	run -0 smoe check named.sh
	run -1 smoe check --set $FORCED named.sh
	contains "$output" "[forced-routing-saves]" "set routing=natural"
	printf '#!/bin/bash\n#SBATCH --nodes=2 --gpus-per-node=8 --ntasks-per-node=8\nsrun python pretrain_gpt.py %s %s %s\n' \
		"$(smoe args $RECIPE --model | xargs)" "$(smoe args $RECIPE --set $FORCED | xargs)" "${TRAIN##*_ARGS}" >own.sh
	run -1 smoe check own.sh
	contains "$output" "[forced-routing-saves]" "drop --moe-router-force-load-balancing"
}
