#!/usr/bin/env bats
# rank_variables=no, for launchers that set RANK and MASTER_ADDR themselves.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

OFF=rank_variables=no

setup_file() {
	use_topology two-cpu-crossed.xml
	start_cluster --nodes 1 --gpus 2 --cores 1
}

setup() {
	enter_probed_directory
	needs_two_cpus
	write_pair_recipe
	with_plugin
}

# rank_variables FILE [PREFIX]
rank_variables() {
	grep -E "^${2-}(RANK|WORLD_SIZE|LOCAL_RANK|NODE_RANK|MASTER_ADDR|MASTER_PORT)=" "$1" |
		sed "s/^${2-}//; s/^MASTER_PORT=[0-9]\+$/MASTER_PORT/" | sort | xargs
}

tuning() {
	grep -E '^(cpus|policy|(CUDA|NCCL|NVTE|PYTORCH|TORCH)_[A-Z_0-9]*|SMOE_(CPUS|MEGATRON_ARGS|.P))=' "$1" | sort
}

@test "ranks get none of the variables, but the same tuning and binding" {
	script 'srun ./probe' 'PROBE_NAME=again srun smoe exec -- ./probe'
	run_job --moe-recipe=pair.yaml job.sh
	mv seen.1 usual
	SBATCH_MOE_SET=$OFF run_job --moe-recipe=pair.yaml job.sh
	contains "$(rank_variables usual)" RANK=1 MASTER_ADDR MASTER_PORT
	for file in seen.1 again.1; do
		equal "$(rank_variables $file)$(rank_variables $file APPTAINERENV_)" ""
		equal "$(rank_variables $file SMOE_)" "$(rank_variables usual)"
		equal "$(tuning $file)" "$(tuning usual)"
	done
	equal "$(saw seen.1 SMOE_CPUS)" 0
}

@test "one step can leave them out, and the user's own stay" {
	script "RANK=mine srun --moe-set=$OFF ./probe" 'PROBE_NAME=next srun ./probe'
	run_job --moe-recipe=pair.yaml job.sh
	equal "$(rank_variables seen.1) $(saw next.1 RANK) $(saw next.1 SMOE_RANK)" "RANK=mine 1 <unset>"
}

@test "a launcher gets none either, and smoe exec binds its ranks and keeps their numbers" {
	install -m 755 "$SMOE_SOURCE/tests/lib/torchrun" torchrun
	script 'PROBE_NAME=launcher srun ./probe' 'srun ./torchrun --nproc-per-node 2 --no-python smoe exec -- ./probe'
	run_job --moe-recipe=pair.yaml --moe-set=$OFF --ntasks-per-node=1 job.sh
	equal "$(rank_variables launcher.0)|$(saw launcher.0 SMOE_NODE_RANK)" "|0"
	equal "$(rank_variables seen.1) $(saw seen.1 cpus)" "LOCAL_RANK=1 RANK=1 WORLD_SIZE=2 0"
	equal "$(rank_variables seen.1 APPTAINERENV_)" "$(rank_variables seen.1)"
}

@test "smoe submit leaves them out without the plugin too" {
	without_plugin
	as_user smoe submit pair.yaml --set $OFF -o out -e err -- ./probe
	await 120 queue_is_empty
	equal "$(rank_variables seen.1)|$(saw seen.1 SMOE_RANK) $(saw seen.1 SMOE_MASTER_ADDR)" "|1 $(node_address n1)"
}

@test "smoe submit --torchrun still tells torchrun where to meet" {
	printf '%s\n' '#!/bin/sh' 'echo "$@" >told' >torchrun
	chmod 755 torchrun
	for plugins in "$CLUSTER/plugins" /dev/null; do
		cat "$plugins" >"$CLUSTER/plugstack.conf"
		PATH=$PWD:$PATH as_user smoe submit pair.yaml --set $OFF --torchrun -o out -e err -- true
		await 120 queue_is_empty
		[[ $(cat told) =~ --node-rank=0\ --master-addr=$(node_address n1)\ --master-port=[0-9]+\  ]]
		rm told
	done
}

@test "a container's script sets none of them" {
	run -0 smoe submit pair.yaml --set $OFF --no-plugin --container-image x --dry-run -- true
	contains "$output" 'SMOE_RANK=$SLURM_PROCID' ,SMOE_MASTER_ADDR,
	run -1 grep -wE 'RANK|WORLD_SIZE|LOCAL_RANK|NODE_RANK|MASTER_ADDR|MASTER_PORT' <<<"$output"
}

@test "the key changes neither the flags nor the published throughput" {
	run -0 smoe check dsv3-gb200-256 --set $OFF
	contains "$output" "TFLOP/s"
	equal "$output" "$(smoe check dsv3-gb200-256)"
	equal "$(smoe args dsv3-gb200-256 --for bridge --set $OFF)" "$(smoe args dsv3-gb200-256 --for bridge)"
	run -0 smoe check dsv3-gb200-256 --set $OFF,gbs=8192
	lacks "$output" "TFLOP/s"
}
