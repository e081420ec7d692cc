#!/usr/bin/env bats
# What release 0.1 offered through Slurm is still there. tests/launcher/released.bats has the rest.

load ../lib/ranks
load ../lib/interface

setup_file() {
	use_topology two-cpu-crossed.xml
	start_cluster --nodes 2
}

@test "sbatch, salloc and srun have the released options" {
	still_has plugin-options describe_plugin_options
	RELEASED=$LAST_RELEASED still_has plugin-options describe_plugin_options
}

@test "every released call keeps its exit code and its JSON keys" {
	# The keys of a finding show only where there is one, and this variable draws a warning.
	NCCL_NVLS_ENABLE=1 still_has slurm-answers describe_calls slurm-calls
}

@test "site= and topology= count, and tasks get the released variables" {
	needs_two_cpus
	write_pair_recipe
	echo 'env: {FROM_SITE: here}' >"$SITE"
	script 'srun ./probe' 'srun --ntasks=1 --ntasks-per-node=1 printenv NODE_RANK'
	run_job --moe-recipe=./pair.yaml job.sh
	equal "$(saw seen.0 FROM_SITE) $(saw seen.0 SMOE_CPUS) $(saw seen.1 SMOE_CPUS) $(cat out)" "here 1 0 0"
	for name in RANK WORLD_SIZE LOCAL_RANK MASTER_{ADDR,PORT} SMOE_{RECIPE,TP,PP,CP,EP,ETP,DP,MEGATRON_ARGS}; do
		lacks "$name=$(saw seen.1 "$name")" "<unset>"
	done
}
