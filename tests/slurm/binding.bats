#!/usr/bin/env bats
# The real system calls, beside Slurm's task/affinity, read back from inside each task.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

setup_file() {
	use_topology two-cpu-crossed.xml
	start_cluster --nodes 1 --gpus 2 --cores 1 --conf TaskPlugin=task/affinity
}

# step SRUN-ARGUMENT...: runs one step in a job that has the whole node.
step() {
	needs_two_cpus
	write_pair_recipe
	rm -f seen.*
	run -0 as_user salloc --moe-recipe=pair.yaml "${SUBMIT[@]}" srun "$@"
}

cpus() {
	echo "$(saw seen.0 cpus) $(saw seen.1 cpus)"
}

@test "each rank runs on the core next to its GPU, with memory bound strictly" {
	step ./probe
	equal "$(cpus) $(saw seen.0 SMOE_CPUS) $(saw seen.1 SMOE_CPUS)" "1 0 1 0"
	equal "$(saw seen.0 policy) $(saw seen.1 policy)" "bind:0 bind:0"
	lacks "$output" warning "rank 0"
}

@test "--moe-bind=none binds nothing, for a job or for one step" {
	step --moe-bind=none ./probe
	equal "$(saw seen.0 SMOE_CPUS) $(saw seen.0 policy) $(saw seen.0 RANK)" "<unset> default 0"
	[[ $(cpus) != "1 0" ]]
	SUBMIT=(--moe-bind=none)
	step ./probe
	equal "$(saw seen.0 SMOE_CPUS) $(saw seen.0 policy)" "<unset> default"
	step --moe-bind=numa ./probe
	equal "$(cpus)" "1 0"
}

@test "a user's --cpu-bind stands" {
	step --cpu-bind=map_cpu:0,1 ./probe
	equal "$(saw seen.0 SMOE_CPUS)" "<unset>"
	[[ $(nproc) != 2 ]] || equal "$(cpus)" "0 1"
}

@test "a user's --mem-bind stands" {
	step --mem-bind=none ./probe
	equal "$(cpus) $(saw seen.0 policy)" "1 0 default"
}

@test "--cpu-bind=verbose reports each rank's binding, and changes nothing" {
	step --cpu-bind=verbose ./probe
	equal "$(cpus)" "1 0"
	contains "$output" "smoe: rank 0 on n1: GPU 0000:11:00.0, CPUs 1, memory nodes 0"
}

@test "--gpus-per-task=1 binds by each task's own GPU, with LOCAL_RANK 0 and a warning" {
	SUBMIT=(--gpus-per-task=1)
	step ./probe
	contains "$output" "[gpus-per-task]" NCCL
	equal "$(saw seen.0 LOCAL_RANK) $(saw seen.1 LOCAL_RANK) $(saw seen.1 RANK)" "0 0 1"
	for rank in 0 1; do
		equal "$(saw seen.$rank cpus)" "$((1 - $(saw seen.$rank CUDA_VISIBLE_DEVICES)))"
	done
}

@test "jobs that share the node each stay on the CPU that Slurm gave them" {
	needs_two_cpus
	[[ $(nproc) == 2 ]] || skip "Slurm's masks mean nothing unless it is told the real CPU count"
	echo 'hardware: {gpu: gb200, gpus: 1}' >one.yaml
	script 'PROBE_NAME=$1.slurm srun --moe-bind=none ./probe' 'PROBE_NAME=$1.smoe srun ./probe' \
		'until [[ -e a.smoe.0 && -e b.smoe.0 ]]; do sleep 0.1; done'
	as_user sbatch -o out --moe-recipe=one.yaml job.sh a
	run_job --moe-recipe=one.yaml job.sh b
	await 60 queue_is_empty
	equal "$(saw a.smoe.0 SMOE_CPUS) $(saw b.smoe.0 SMOE_CPUS)" "$(saw a.slurm.0 cpus) $(saw b.slurm.0 cpus)"
	[[ $(saw a.smoe.0 cpus) != $(saw b.smoe.0 cpus) ]]
}

@test "smoe exec binds the ranks that a per-node launcher forks" {
	install -m 755 "$SMOE_SOURCE/tests/lib/torchrun" torchrun
	SUBMIT=(--ntasks-per-node=1)
	step ./torchrun --nproc-per-node 2 --no-python smoe exec -- ./probe
	equal "$(cpus) $(saw seen.1 SMOE_CPUS) $(saw seen.1 policy)" "1 0 0 bind:0"
	equal "$(saw seen.1 RANK) $(saw seen.1 LOCAL_RANK) $(saw seen.1 MASTER_ADDR) $(saw seen.1 SMOE_DP)" "1 1 $(node_address n1) 2"
	lacks "$output" env-differs
}

@test "a topology that cannot be read or bound to warns, and the ranks run on" {
	cp "$CLUSTER/topology.xml" good.xml
	echo '<not hwloc' >"$CLUSTER/topology.xml"
	step ./probe
	cp good.xml "$CLUSTER/topology.xml"
	contains "$output" "warning: rank 0 on n1:" "ranks run unbound"
	equal "$(saw seen.1 SMOE_CPUS) $(saw seen.1 RANK)" "<unset> 1"

	sed 's/\(NUMANode" os_index=\)"0"/\1"31"/; s/nodeset="0x00000001"/nodeset="0x80000000"/g' good.xml >"$CLUSTER/topology.xml"
	step ./probe
	cp good.xml "$CLUSTER/topology.xml"
	contains "$output" "cannot bind memory to nodes 31"
	equal "$(cpus) $(saw seen.1 policy)" "1 0 default"
}
