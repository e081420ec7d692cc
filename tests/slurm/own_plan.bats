#!/usr/bin/env bats
# What a job knows of its own plan: the trainers' arguments, and the smoe command inside it.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

export SMALL=qwen3-30b-gb200-8-bf16

setup_file() {
	start_cluster --nodes 4
}

# in_job LINE...: runs these lines on four nodes, with an override.
in_job() {
	script "PATH=$PATH" "export SMOE_SITE=$SITE" "$@"
	run_job --moe-recipe=$SMALL --moe-set=ep=4 -N 4 job.sh
}

# has_arguments FILE: a probe's file holds the job's flags for the model and for Bridge.
has_arguments() {
	equal "$(saw "$1" SMOE_MODEL_ARGS)" "$(smoe args $SMALL --model)"
	equal "$(saw "$1" SMOE_BRIDGE_ARGS)" "$(smoe args $SMALL --set ep=4 --for bridge)"
	contains "$(saw "$1" SMOE_MODEL_ARGS)" "--num-experts 128"
}

@test "the model's flags and Bridge's overrides reach the script, the tasks and salloc's shell" {
	in_job 'PROBE_NAME=batch ./probe' 'srun ./probe' 'PROBE_NAME=inner srun smoe exec -- ./probe'
	salloc -Q --moe-recipe=$SMALL --moe-set=ep=4 env >shell.0
	for file in batch.0 seen.15 inner.15 shell.0; do
		has_arguments $file
	done
}

@test "they reach the tasks of smoe submit without the plugin, and a container's" {
	smoe submit $SMALL --set ep=4 --no-plugin --wait -o out -- ./probe
	has_arguments seen.7
	run -0 smoe submit $SMALL --no-plugin --container-image x --dry-run -- true
	contains "$output" "export SMOE_MODEL_ARGS=" "export SMOE_BRIDGE_ARGS=" ,SMOE_MODEL_ARGS,SMOE_BRIDGE_ARGS,
}

@test "without a recipe, the commands describe the job that they run in" {
	echo 'partitions: {default: {env: {WHERE: elsewhere}}, '"$(sinfo -h -o %R | head -n 1)"': {env: {WHERE: here}}}' >"$SITE"
	in_job 'srun ./probe' 'smoe args >args' 'smoe env --json >env' 'smoe check --json >check' \
		'smoe show >show' 'smoe ranks --json >ranks' 'srun -n1 smoe args >step'
	equal "$(cat args)" "$(saw seen.15 SMOE_MEGATRON_ARGS)"
	equal "$(cat step) $(jq -r .WHERE env)" "$(cat args) here"
	while IFS='=' read -r name value; do
		equal "$name=$(saw seen.15 "$name")" "$name=$value"
	done < <(jq -r 'to_entries[] | "\(.key)=\(.value)"' env)
	equal "$(jq -c '[.ok, .plan.ep, .plan.gpus, .plan.nodes]' check)" '[true,4,16,4]'
	contains "$(cat show)" "ep: 4" "$SMALL.yaml" qwen3_30b_a3b_pretrain_8gpu_gb200_bf16_config
	equal "$(jq -c '.ranks | [length, .[15].host]' ranks)" '[16,"n4"]'
	lacks "$(cat err)" "this job's plan" forced-routing gpu-count
}

@test "options go on top of the job's plan, with a note, and none starts from nothing" {
	in_job 'smoe check --set tp=2 --json >top 2>noted' 'smoe check --gpus 8 --json >smaller' \
		'smoe check --set gpus=32 --json >larger' 'smoe check none --set tp=2 --gpus 8 --json >alone 2>quiet' \
		'smoe args "$SMOE_RECIPE" >named 2>lost' 'srun smoe args --set mbs=1 >/dev/null 2>ranks'
	plan() { jq -c '.plan | [.recipe, .tp, .ep, .gpus]' "$@" | xargs; }
	equal "$(plan top smaller larger alone)" "[$SMALL,2,4,16] [$SMALL,1,4,8] [$SMALL,1,4,32] [null,2,1,8]"
	contains "$(cat noted)" "this job's plan, $SMALL" "smoe check none"
	equal "$(cat quiet)$(grep -c "this job's plan" ranks)" 1
	contains "$(cat lost)" "without the job's ep=4"
	equal "$(cat named)" "$(smoe args $SMALL)"
}

@test "the plan outlives its file, and a later policy stops only a change" {
	printf '%s\n' "extends: $SMALL" 'env: {MARK: mine}' >mine.yaml
	echo 'policies: [{name: late, max_gpus: 1}]' >late.yaml
	script "PATH=$PATH" 'rm mine.yaml' 'export SMOE_SITE=late.yaml' 'smoe show >show' 'smoe args >args' \
		'smoe args --set mbs=1 || echo refused'
	run_job --moe-recipe=mine.yaml job.sh
	grep -q "the job's plan *MARK=mine" show
	contains "$(cat show)" qwen3_30b_a3b_pretrain_8gpu_gb200_bf16_config
	equal "$(cat args) $(cat out)" "$(smoe args $SMALL) refused"
}

@test "sbatch names the recipe for the partition's GPU, and mends the user's own override first" {
	run -1 sbatch --moe-recipe=$SMALL --moe-set=gbs=250 --wrap true
	contains "$output" "try --moe-set=gbs=256 or"
	echo 'partitions: {default: {gpu: b200, gpus_per_node: 8}}' >"$SITE"
	run -1 sbatch --moe-recipe=$SMALL --wrap true
	contains "$output" "use the recipe qwen3-30b-b200-8-bf16,"
}

@test "flags that clash stop sbatch --wrap, and a step before it starts" {
	local line='python pretrain_gpt.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS'
	run -1 sbatch --moe-recipe=$SMALL --wrap "srun bash -c '$line --fp16'"
	contains "$output" "[fp16-and-bf16]"
	ln -s probe python
	script "PATH=$PWD:$PATH" "srun bash -c '$line --fp16'" 'ls seen.* >early' "srun bash -c '$line'"
	run_job --moe-recipe=$SMALL --moe-rehearse=no job.sh
	contains "$(cat err)" "[fp16-and-bf16]"
	equal "$(cat early) $(saw seen.7 RANK)" " 7"
}
