#!/usr/bin/env bats
# What srun -vv and slurmd's debug log say about smoe.

load ../lib/ranks

SMALL=--moe-recipe=qwen3-30b-gb200-8-bf16

setup_file() {
	use_topology gb200.xml
	start_cluster --nodes 2 --conf SlurmdDebug=debug
}

setup() {
	enter_test_directory
	truncate -s 0 "$CLUSTER"/log/n[12].log
}

node_log() {
	grep -ha 'smoe: ' "$CLUSTER/log/n1.log"
}

@test "srun -vv says which files it read, what kind of step this is, and why" {
	run -0 as_user srun -vv "$SMALL" true
	contains "$output" "smoe: read the site file $SITE" "recipes/qwen3-30b-gb200-8-bf16.yaml" \
		"the job has 8 ranks, 4 on each node" "kind is ranks, since it has one task for each GPU" \
		"the master is $(node_address n1); CPUs are bound by smoe"
	script 'srun -vv --ntasks-per-node=1 --cpu-bind=none true' 'srun -vv -n3 true'
	run_job "$SMALL" job.sh
	contains "$(cat err)" "from the job's frozen plan" "kind is launcher, since it has one task on each node" \
		"CPUs are bound by --cpu-bind" "kind is helper"
}

@test "slurmd's debug log says what each task was bound to, or why it was not" {
	as_user srun "$SMALL" true
	contains "$(node_log)" "read the site file $SITE" "4 GPUs from" "task 0 has 8 ranks"
	[[ $(node_log) =~ task\ 0\ is\ bound\ to\ CPUs\ [0-9,-]+,\ for\ GPU\ [0-9a-f]+: ]]
	as_user srun "$SMALL" --moe-bind=none true
	contains "$(node_log)" "task 3 has no CPUs of its own, since the job has --moe-bind=none"
}

@test "neither log shows a variable's value, and a job without -vv sees none of it" {
	run -0 as_user srun -vv "$SMALL" --moe-set=env.TOKEN=hunter2 true
	contains "$output" "variables from your override: TOKEN"
	contains "$(node_log)" "variables from your override: TOKEN"
	lacks "$(node_log) $(grep 'debug: *smoe: ' <<<"$output")" hunter2
	run -0 as_user srun "$SMALL" true
	lacks "$output" "read the" "is bound to"
}
