#!/usr/bin/env bats
# Where the ranks meet, on nodes whose names do not resolve and whose addresses all differ.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/ranks

setup_file() {
	start_cluster --nodes 3 --gpus 2
	give_nodes_own_addresses n2 n3
}

setup() {
	enter_probed_directory
	with_plugin
	echo 'hardware: {gpu: gb200, gpus: 4, gpus_per_node: 2}' >four.yaml
	cat >train.py <<-'END'
		import os, torch, torch.distributed as dist
		dist.init_process_group("gloo")
		total = torch.tensor([dist.get_rank() + 1])
		dist.all_reduce(total)
		print(int(total), file=open("sum." + os.environ["RANK"], "w"))
		dist.destroy_process_group()
	END
	export GLOO_SOCKET_IFNAME=lo
}

all_reduced() {
	equal "$(cat sum.* | xargs)" "10 10 10 10" || fail "$(cat out err)"
	rm sum.*
}

@test "the master is the address of the node that runs rank 0, with the plugin and without" {
	script 'srun -m arbitrary -w n3,n3,n2,n2 $1 ./probe' 'PROBE_NAME=plain srun $1 ./probe'
	run_job --moe-recipe=four.yaml -w 'n[2-3]' job.sh
	for _ in plugin exec; do
		equal "$(saw seen.0 SLURMD_NODENAME) $(saw seen.3 MASTER_ADDR)" "n3 $(node_address n3)"
		equal "$(saw plain.3 MASTER_ADDR)" "$(node_address n2)"
		[[ -s $CLUSTER/plugstack.conf ]] || break
		rm seen.* plain.*
		without_plugin
		run_job -w 'n[2-3]' --ntasks-per-node=2 --gpus-per-node=2 job.sh "smoe exec four.yaml --"
	done
}

@test "smoe exec says so when it cannot ask Slurm for the master" {
	without_plugin
	run -0 as_user srun -w n2 -n2 --gpus-per-node=2 env PATH=/nowhere "$SMOE_PREFIX/bin/smoe" exec four.yaml -- ./probe
	contains "$output" "cannot run sattach" "[master-unknown]"
	equal "$(saw seen.1 MASTER_ADDR)" n2
}

@test "PyTorch all-reduces under srun" {
	needs_tool torchrun
	script 'srun -m arbitrary -w n3,n3,n2,n2 python train.py'
	run_job --moe-recipe=four.yaml -w 'n[2-3]' job.sh
	all_reduced
}

@test "PyTorch all-reduces under the manual's torchrun example" {
	needs_tool torchrun
	cp train.py pretrain_hybrid.py
	example docs/users.md sh 3 | sed 's/--nproc-per-node 4/--nproc-per-node 2/' >job.sh
	run_job --moe-recipe=four.yaml job.sh
	all_reduced
}

@test "PyTorch all-reduces under smoe submit --torchrun, with the plugin and without" {
	needs_tool torchrun
	for way in "" --no-plugin; do
		JOB=$(as_user smoe submit four.yaml $way --torchrun --parsable -o out -e err -- train.py)
		await 180 has_left_queue "$JOB"
		all_reduced
	done
}
