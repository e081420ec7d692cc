#!/usr/bin/env bats
# Each rank's real affinity and memory policy, under a NUMA kernel and Slurm's cgroups.
# CPUs 0-3 and GPUs 0 and 1 are on node 0; CPUs 4-7 and GPUs 2 and 3 on node 1.
# shellcheck disable=SC2016,SC2154

load ../lib/guest

export SHARES="0-1 2-3 4-5 6-7"
TORCHRUN=(./torchrun --nproc-per-node 4 --no-python)

setup_file() {
	start_guest
}

@test "a first srun gives each rank its share of the node, and memory that is not a GPU's" {
	in_guest srun "$RECIPE" ./probe
	equal "$(each cpus) / $(each SMOE_CPUS)" "$SHARES / $SHARES"
	equal "$(each policy)" "bind:0-1 bind:0-1 bind:0-1 bind:0-1"
	lacks "$output" warning
}

@test "so does the user's own --exclusive, while --exact is kept and warned of" {
	in_guest srun "$RECIPE" --exclusive ./probe
	equal "$(each cpus)" "$SHARES"
	in_guest srun "$RECIPE" --exact ./probe
	lacks "$(each cpus)" -
	contains "$output" "a rank has 1 core, where its GPU's share of the node is 2" "[few-cores]"
}

@test "the ranks of one launcher get the same shares from smoe exec" {
	in_guest srun "$RECIPE" --ntasks-per-node=1 "${TORCHRUN[@]}" smoe exec -- ./probe
	equal "$(each cpus) $(saw seen.3 policy)" "$SHARES bind:0-1"
	lacks "$output" warning
}

@test "a launcher that Slurm binds to one core for a hint gets the step's cores back" {
	in_guest srun "$RECIPE" --ntasks-per-node=1 --hint=nomultithread "${TORCHRUN[@]}" smoe exec -- ./probe
	equal "$(each cpus)" "$SHARES"
}

@test "smoe-rank binds them inside an image that has no library at all" {
	mkdir -p image/proc
	cp "$SMOE_PREFIX/bin/smoe-rank" /bin/busybox image
	script 'mount -t proc proc image/proc' \
		"${TORCHRUN[*]} chroot image /smoe-rank /busybox grep -Ehom 1 'bind:[0-9-]+|Cpus_allowed_list.*' /proc/self/status /proc/self/numa_maps"
	run -0 as_root "srun -Q $RECIPE --ntasks-per-node=1 unshare --mount bash job.sh"
	equal "$(awk '{ print $NF }' <<<"$output" | xargs)" "0-1 bind:0-1 2-3 bind:0-1 4-5 bind:0-1 6-7 bind:0-1"
}

@test "a job that is fenced in uses all the cores that it was given" {
	in_guest srun "$RECIPE" -N1 --gpus-per-node=1 -c4 ./probe
	equal "$(each cpus)" 0-3
}

@test "tasks with one GPU each share their own socket, beside a job on the other" {
	script "srun $RECIPE --gpus-per-task=1 -n2 -c2 ./probe"
	in_guest salloc -N1 -n1 -c4 --gpus-per-node=2 --gres-flags=enforce-binding env -i "PATH=/usr/bin" bash job.sh
	equal "$(each cpus) / $(each LOCAL_RANK)" "4-5 6-7 / 0 0"
	lacks "$output" "[binding]" few-cores
}

@test "tasks with one GPU each on both sockets use all of their cores" {
	script "srun $RECIPE --gpus-per-task=1 -n3 -c2 ./probe"
	in_guest salloc -N1 -n1 -c2 --gpus-per-node=1 --gres-flags=enforce-binding env -i "PATH=/usr/bin" bash job.sh
	equal "$(each cpus | xargs -n 1 | sort | xargs)" "2-3 4-5 6-7"
}

@test "--mem-bind=local follows the cores that the rank ends up on" {
	script 'srun -c2 --mem-bind=local ./probe' 'PROBE_NAME=prefer srun -c2 --mem-bind=prefer,local ./probe'
	in_guest salloc "$RECIPE" bash job.sh
	equal "$(each cpus) / $(each policy)" "$SHARES / bind:0 bind:0 bind:1 bind:1"
	equal "$(saw prefer.1 policy) $(saw prefer.2 policy)" "default default"
}

@test "--cpu-bind=none leaves the ranks unbound" {
	in_guest salloc "$RECIPE" srun --cpu-bind=none ./probe
	equal "$(each cpus) $(saw seen.0 SMOE_CPUS)" "0-7 0-7 0-7 0-7 <unset>"
}

@test "under --gpu-bind each rank has a GPU of its own that it can see, and that GPU's cores" {
	local rank gpus
	for bind in closest mask_gpu:0x3,0xc; do
		in_guest salloc "$RECIPE" srun -c2 --gpu-bind="$bind" sh -c \
			'GPUS=$(for n in 0 1 2 3; do test -r /dev/nvidia$n && printf $n; done) ./probe'
		for rank in 0 1 2 3; do
			gpus=$(saw "seen.$rank" GPUS)
			equal "${#gpus}" 2
			echo "${gpus:$(saw "seen.$rank" LOCAL_RANK):1} $(saw "seen.$rank" cpus)"
		done >used
		equal "$(sort used | xargs)" "0 0-1 1 2-3 2 4-5 3 6-7"
	done
}

@test "an srun inside a task does not take Slurm's report of that task's binding for the user's" {
	in_guest salloc "$RECIPE" srun -n1 --hint=nomultithread \
		sh -c 'echo "inherited $SLURM_CPU_BIND"; srun --overlap -n4 ./probe'
	contains "$output" mask_cpu
	equal "$(each cpus)" "$SHARES"
}

@test "sharing the node gets a warning at submit, or with a CPU count the fair share" {
	in_guest srun "$RECIPE" --exclusive=user ./probe
	contains "$output" "with --exclusive=user, Slurm gives each task one core" "a rank has 1 core"
	in_guest srun "$RECIPE" --oversubscribe -c2 ./probe
	equal "$(each cpus)" "$SHARES"
	lacks "$output" few-cores
}

@test "without the plugin, smoe submit gives ranks and launchers the same shares" {
	printf '#!/bin/bash\nexec ./torchrun --nproc-per-node 4 "${@:6}"\n' >launch
	mkdir bin && install -m 755 launch bin/torchrun
	for launcher in "" --torchrun; do
		in_guest env "PATH=$PWD/bin:$SMOE_PREFIX/bin:/usr/bin" smoe submit "$CLUSTER/tray.yaml" \
			--no-plugin $launcher --hint=nomultithread --wait -o out -- ./probe
		equal "$(each cpus) $(saw seen.3 policy)" "$SHARES bind:0-1"
	done
}

@test "a launcher gets the step's cores back under TaskPluginParam=Cores" {
	run -0 as_root 'echo TaskPluginParam=Cores >>/etc/slurm/slurm.conf && scontrol reconfigure &&
		until srun -n1 grep -Eq "Cpus_allowed_list:\s[0-9]+$" /proc/self/status; do sleep 1; done'
	script 'PROBE_NAME=slurm srun --moe-recipe=none ./probe' "srun ${TORCHRUN[*]} smoe exec -- ./probe"
	in_guest salloc "$RECIPE" --ntasks-per-node=1 bash job.sh
	equal "$(saw slurm.0 cpus) / $(each cpus)" "0 / $SHARES"
}
