#!/usr/bin/env bats
# sbatch with the plugin, and smoe submit without it, must make the same job and the same tasks.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

export SMALL=qwen3-30b-gb200-8-bf16

setup_file() {
	start_cluster --nodes 3 --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=2 \
		--conf 'PartitionName=capped Nodes=ALL MaxMemPerNode=900'
}

# hand_in OPTION... -- COMMAND...: through smoe submit, which takes the plugin's options too.
hand_in() {
	without_plugin
	# shellcheck disable=SC2094 # the first `submit` is the subcommand
	JOB=$(as_user smoe submit "$SMALL" --site "$SITE" --parsable -o out -e err "$@" 2>submit) || fail "$(cat submit)"
}

# What Slurm was asked for, and the warnings. Only the plugin sees that a cluster has no blocks.
asked() {
	scontrol show job "$JOB" | grep -oE '\b(NumNodes|NumTasks|NtasksPerN:B:S:C|MinMemory(Node|CPU)|OverSubscribe|Exclusive|TresPerNode)=\S+'
	grep -o 'warning.*' submit | grep -v 'block topology' | grep -o '\[[a-z-]*\]$' | sort -u
}

# agree OPTION...: leaves what both came to in $output.
agree() {
	with_plugin
	held "--moe-recipe=$SMALL" "$@"
	output=$(asked | xargs)
	hand_in --hold "$@" -- true
	equal "$*: $(asked | xargs)" "$*: $output"
}

@test "both fill in the same options, whatever the user's" {
	agree
	contains "$output" NumTasks=8 MinMemoryNode=0
	agree --oversubscribe
	contains "$output" MinMemoryCPU=2M "[few-cores]"
	agree --exclusive=user
	contains "$output" MinMemoryNode=0 "[few-cores]"
	agree --exclusive=user -c 8
	lacks "$output" few-cores
	SBATCH_EXCLUSIVE=user agree
	contains "$output" "[few-cores]"
	SBATCH_MEM_PER_CPU=3 agree
	contains "$output" MinMemoryCPU=3M
	agree -w n1,n2,n1
	contains "$output" NumTasks=8
	agree --gpus-per-node=2 --moe-set=ep=4 -N2
	contains "$output" MinMemoryCPU=2M
	! slurm_at_least 24.05 || agree --exclusive=topo
}

@test "a node is whole to both when the job takes more GPUs than its recipe does" {
	agree --moe-set=gpus_per_node=2 --gpus-per-node=4
	contains "$output" MinMemoryNode=0
}

@test "the site's mem lets a job start under MaxMemPerNode, and smoe doctor asks for it" {
	with_plugin
	run -1 smoe doctor
	contains "$output" "--mem=0 on whole nodes of partition capped" 'give capped `mem: 900M`' "[node-memory]"
	smoe doctor --suggest >"$SITE"
	run -0 smoe doctor
	agree -p capped
	contains "$output" MinMemoryNode=900M
	hand_in -p capped -- ./probe
	await 120 has_left_queue "$JOB"
	equal "$(saw seen.7 RANK)" 7
	echo 'partitions: {capped: {mem: none}}' >"$SITE"
	agree -p capped
	contains "$output" MinMemoryCPU=2M
}

# All that smoe gave the last rank. The port is shown as its distance from the job's first.
given() {
	local port=$(($(saw "$1" MASTER_PORT) - (15000 + ($(saw "$1" SLURM_JOB_ID) * 131 + $(saw "$1" SLURM_STEP_ID)) % 17000)))
	echo "port+$port"
	grep -E '^(cpus|policy|RANK|LOCAL_RANK|NODE_RANK|WORLD_SIZE|MASTER_ADDR|(CUDA|NCCL|NVTE|PYTORCH|SMOE)_[A-Z_0-9]*)=' "$1" |
		grep -Ev '^SMOE_(LEDGER|SITE)=' | sort
}

# same_tasks LAST-TASK SBATCH-OPTIONS SUBMIT-OPTIONS COMMAND...
same_tasks() {
	local sbatch_options submit_options expected
	read -ra sbatch_options <<<"$2"
	read -ra submit_options <<<"$3"
	with_plugin
	script "srun ${*:4}"
	run_job "--moe-recipe=$SMALL" "${sbatch_options[@]}" job.sh
	expected=$(echo seen.* && given "seen.$1")
	rm seen.*
	hand_in "${submit_options[@]}" -- "${@:4}"
	await 120 has_left_queue "$JOB"
	equal "$(echo seen.* && given "seen.$1")" "$expected"
	contains "$expected" port+0
	rm seen.*
}

@test "ranks and launchers get the same variables and binding from both" {
	ln -s probe torchrun
	same_tasks 7 "" "" ./probe
	same_tasks 7 --moe-set=spare_nodes=1 --moe-set=spare_nodes=1 ./probe
	same_tasks 1 --ntasks-per-node=1 --torchrun ./torchrun --nproc-per-node=4 x.py
}

@test "a container without the plugin gets the same port" {
	mkdir bin
	printf '#!/bin/bash\nfor word; do [[ $word == --container-* ]] || words+=("$word"); done\nexec %s "${words[@]}"\n' \
		"$(command -v srun)" >bin/srun
	chmod 755 bin/srun
	PATH=$PWD/bin:$PATH hand_in --container-image image.sqsh -- ./probe
	await 120 has_left_queue "$JOB"
	contains "$(given seen.7)" port+0 "MASTER_ADDR=$(node_address n1)"
}

@test "with spare nodes, a failed rank ends the step in both, unless the command holds the spares" {
	printf '#!/bin/sh\n[ "$RANK" != 5 ] || exit 3\nsleep "$1" && touch "lived.$RANK"\n' >pretrain.py
	chmod 755 pretrain.py
	for command in "./pretrain.py 600" "./pretrain.py 2 --inprocess-active-world-size 8"; do
		with_plugin
		script "srun $command"
		run_job "--moe-recipe=$SMALL" --moe-set=spare_nodes=1 job.sh
		lived=$(find . -name 'lived.*' -print -delete | wc -l)
		# shellcheck disable=SC2086 # several words
		hand_in --set spare_nodes=1 -- $command
		await 120 has_left_queue "$JOB"
		equal "$(find . -name 'lived.*' -print -delete | wc -l)" "$lived"
		echo "$lived" >>counts
	done
	equal "$(xargs <counts)" "0 11"
}
