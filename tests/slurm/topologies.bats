#!/usr/bin/env bats
# Racks that only a partition's own topology knows of, with names that interleave.
# shellcheck disable=SC2016,SC2153,SC2154

load ../lib/ranks

export SMALL=qwen3-30b-gb200-8-bf16

setup_file() {
	slurm_at_least 26.05 || return 0
	mkdir -p "$CLUSTER"
	cat >"$CLUSTER/topology.yaml" <<-'END'
		- {topology: plain, cluster_default: true, flat: true}
		- topology: racks
		  block:
		    block_sizes: [2]
		    blocks: [{block: a, nodes: "n[2,4]"}, {block: b, nodes: "n[1,3]"}, {block: c, nodes: n5}]
	END
	start_cluster --nodes 6 --conf 'PartitionName=racked Nodes=ALL Topology=racks'
	give_nodes_own_addresses n2 n3 n4
}

setup() {
	needs_slurm 26.05
	enter_probed_directory
	with_plugin
}

teardown() {
	! slurm_at_least 26.05 || leave_cluster_idle
}

placed_by_blocks() {
	equal "$(saw seen.0 SLURMD_NODENAME) $(saw seen.4 SLURMD_NODENAME)" "n2 n4"
	equal "$(saw seen.15 MASTER_ADDR)" "$(node_address n2)"
	lacks "$(cat err)" group-spans-domains racks-unknown
}

@test "ranks follow the blocks, and so do the master and the rack check" {
	script 'srun ./pretrain_gpt.py' 'PROBE_NAME=dealt srun -m cyclic ./pretrain_gpt.py 2>dealt'
	run_job "--moe-recipe=$SMALL" -p racked -w 'n[1-4]' job.sh
	placed_by_blocks
	contains "$(cat err)" "racks: n[2,4] | n[1,3]"
	contains "$(cat dealt)" error "[group-spans-domains]"
}

@test "smoe exec finds the same, from Slurm's blocks or the site's domains" {
	without_plugin
	script "srun smoe exec $SMALL --site $SITE -- ./pretrain_gpt.py" \
		"PROBE_NAME=dealt srun -K -m cyclic smoe exec $SMALL --site $SITE -- ./pretrain_gpt.py 2>dealt"
	for site in '' 'partitions: {default: {nvlink_domains: ["n[2,4]", "n[1,3]"]}}'; do
		echo "$site" >"$SITE"
		run_job -p racked -w 'n[1-4]' --ntasks-per-node=4 --gpus-per-node=4 job.sh
		placed_by_blocks
		contains "$(cat dealt)" error "[group-spans-domains]"
	done
}

@test "a node that joins a block at run time is checked in it" {
	scontrol update NodeName=n6 Topology=racks:c
	script 'srun ./pretrain_gpt.py'
	run_job "--moe-recipe=$SMALL" -p racked -w 'n[5-6]' job.sh
	contains "$(cat err)" "racks: n[5-6]"
	lacks "$(cat err)" racks-unknown group-spans-domains
}

@test "smoe doctor suggests each partition's own racks" {
	contains "$(smoe doctor --suggest | sed -n '/racked:/,$p')" "- 'n[2,4]'"
	lacks "$(smoe doctor --suggest | sed '/racked:/,$d')" nvlink_domains
}
