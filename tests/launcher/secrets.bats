#!/usr/bin/env bats
# No command shows the value of a variable or a flag that smoe does not know, unless that is its job.
# shellcheck disable=SC2016 # for the scripts' shells

load ../lib/common

RECIPE=qwen3-30b-gb200-8-bf16
FLAGS='--num-layers 4 --hidden-size 512 --num-attention-heads 8 --micro-batch-size 1 --global-batch-size 8 --lr 1e-4'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

job() {
	printf '%s\n' '#!/bin/bash' '#SBATCH --nodes=1 --gpus-per-node=4' "$@" >job.sh
}

# hides NAME SMOE-ARGUMENT...: the output names it, and lacks the value, as text and as JSON.
hides() {
	run smoe "$2" --json "${@:3}"
	lacks "$output" hunter2
	run smoe "${@:2}"
	lacks "$output" hunter2
	contains "$output" "$1"
}

@test "show and check hide what env and args pass on" {
	set=(--set env.WANDB=hunter2 --set env.NCCL_DEBUG=INFO --set 'args=--hf-token=hunter2 --key a hunter2 --seed 77')
	hides 'WANDB=***' show $RECIPE "${set[@]}"
	contains "$output" NCCL_DEBUG=INFO '--hf-token=***' '--seed 77'
	hides --hf-token check $RECIPE "${set[@]}"
	hides GPU fit $RECIPE "${set[@]}"
	contains "$(smoe env $RECIPE "${set[@]}")" WANDB=hunter2
	contains "$(smoe env $RECIPE "${set[@]}" --json)" hunter2
	contains "$(smoe args $RECIPE "${set[@]}")" --hf-token=hunter2
}

@test "every variable that smoe or a shipped recipe sets is shown" {
	for recipe in $(smoe list --json | jq -r '.recipes[].name'); do
		lacks "$recipe $(smoe show "$recipe" --json | jq -c '.env, .settings')" '***'
	done
}

@test "a finding about a variable has neither the value that wins nor the one that loses" {
	echo "{extends: $RECIPE, env: {WANDB: hunter2-recipe}}" >mine.yaml
	WANDB=hunter2-user hides '[env-differs]' check ./mine.yaml
	echo 'locked_env: {WANDB: hunter2-site}' >site.yaml
	hides '[env-locked]' check $RECIPE --site site.yaml --set env.WANDB=hunter2
}

@test "a mistake beside a secret is reported without it" {
	for set in 'tp,env.KEY=hunter2' 'env.KEY:hunter2' 'args=--token="hunter2 x' 'args=--token "hunter2 x' \
		'args=--token=a hunter2' 'args=KEY=hunter2' 'args=--token #hunter2' $'args=--token hunter2\x01'; do
		hides smoe: check $RECIPE --set "$set"
	done
	hides '***' show $RECIPE --set 'args=--token "x hunter2"'
	hides '***' check $RECIPE --json --set 'args=--token="x hunter2"'
	# shellcheck disable=SC2086 # several flags
	for word in hunter2 logger.key=hunter2 hunter2==; do
		hides '[stray-word]' check --gpus 4 -- python pretrain_gpt.py $FLAGS --bf16 $word
	done
	job true '#SBATCH --export=ALL,KEY=hunter2'
	hides '[sbatch-ignored]' check job.sh
}

@test "an import names what it leaves out, and keeps switches and known values" {
	job 'export KEY=hunter2' "srun torchrun --nproc-per-node 4 train.py $FLAGS --hf-token hunter2 --key=hunter2 --my-switch --bf16 hunter2 a.key=hunter2"
	hides 'in the job script: --hf-token, --key.' import job.sh
	contains "$output" '***, a.key=***' '- --my-switch' '- --lr 1e-4'
	hides TP check job.sh
	contains "$(smoe check job.sh --json | jq -r '.script.trainers[0].command | join(" ")')" "train.py $FLAGS --hf-token ***"
	printf '%s\n' 'ENV_VARS: {WANDB: hunter2, NCCL_DEBUG: INFO}' 'MODEL_ARGS: {--num-layers: 4, --hf-token: hunter2}' >model_config.yaml
	hides 'in the job script: --hf-token, WANDB.' import model_config.yaml
	contains "$output" 'NCCL_DEBUG: INFO'
	contains "$(smoe args model_config.yaml)" '--hf-token hunter2'
}

@test "a script that stops is quoted as it spells its message, never as it prints it" {
	while IFS='@' read -r stop said; do
		job 'KEY=hunter2' "$stop" "srun python pretrain_gpt.py $FLAGS"
		hides '[script-stops]' check job.sh
		contains "$output" "$said"
	done <<-'END'
		echo "the key $KEY is too short" >&2; exit 1@saying 'the key $KEY is too short'
		printf 'bad key: %s\n' "$KEY"; exit 1@saying 'bad key: %s
		die() { echo "$0: $*"; exit 1; }; die "no use for ${KEY}"@saying 'no use for ${KEY}'
		echo $KEY; exit 1@a trainer; `smoe check --show-output`
		env | grep -v = ; declare -p KEY; exit 1@a trainer; `smoe check --show-output`
		echo run with --token hunter2 or KEY=hunter2; exit 1@saying 'run with --token *** or KEY=***'
		set -u; echo $KEY $IMAGE@line 4: IMAGE: unbound variable
		: "${IMAGE:?is needed for $KEY}"@saying 'is needed for $KEY'
		echo "$KEY: No such file or directory"; exit 1@: No such file or directory
		if --token=hunter2; fi@line 4: syntax error
	END
}
