#!/usr/bin/env bats
# Real Apptainer, with an image that sets variables of its own.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

setup_file() {
	use_topology two-cpu-crossed.xml
	start_cluster --nodes 1 --gpus 2
}

setup() {
	enter_probed_directory
	needs_root
	needs_tool apptainer
	if [[ ! -x /bin/busybox ]] || ldd /bin/busybox &>/dev/null; then skip "needs busybox-static"; fi
	write_pair_recipe
	mkdir -p image/{bin,etc,proc,sys,dev,tmp,.singularity.d/env}
	cp /bin/busybox "$SMOE_PREFIX/bin/smoe-rank" image/bin
	for program in sh env sed; do ln -s busybox "image/bin/$program"; done
	echo 'export CUDA_DEVICE_MAX_CONNECTIONS=1 NCCL_NVLS_ENABLE=9 NCCL_DEBUG=VERSION OWN=image' \
		>image/.singularity.d/env/10-docker2singularity.sh
	apptainer -s build --fix-perms --sandbox built image
	# Two tasks would race to make a mount point for the working directory.
	APPTAINER=(apptainer -s exec --no-mount cwd --no-privs --bind "$PWD:/tmp" --pwd /tmp)
}

@test "smoe's variables and the user's beat the image's, even under --cleanenv" {
	echo 'locked_env: {NCCL_DEBUG: WARN}' >"$SITE"
	for clean in "" --cleanenv; do
		rm -f seen.*
		run -0 env NCCL_NVLS_ENABLE=1 APPTAINERENV_NCCL_DEBUG=INFO APPTAINERENV_NCCL_GRAPH_REGISTER=7 \
			srun --moe-recipe=pair.yaml "${APPTAINER[@]}" $clean built env PROBE_BY=RANK ./probe
		equal "$(saw seen.1 OWN) $(saw seen.1 CUDA_DEVICE_MAX_CONNECTIONS) $(saw seen.1 NCCL_NVLS_ENABLE)" "image 32 1"
		equal "$(saw seen.1 NCCL_DEBUG) $(saw seen.1 NCCL_GRAPH_REGISTER) $(saw seen.1 WORLD_SIZE)" "WARN 7 2"
	done
}

@test "a value stays text, though Apptainer has a shell read what it is handed" {
	local odd='a "b" $(touch /tmp/gone) `touch /tmp/gone` \c' plain="it's (a|b); *"
	run -0 srun --moe-recipe=pair.yaml --moe-set="env.ODD=$odd" --moe-set="env.OWN=$plain" "${APPTAINER[@]}" built ./probe
	equal "$(saw seen.0 ODD) $(saw seen.0 OWN)" "$odd $plain"
	[[ ! -e gone ]]
}

@test "smoe-rank binds torchrun's ranks inside the image" {
	needs_two_cpus
	printf '#!/bin/sh\nfor n in 0 1; do LOCAL_RANK=$n PROBE_BY=LOCAL_RANK "$@"; done\n' >torchrun
	run -0 srun --moe-recipe=pair.yaml --ntasks-per-node=1 "${APPTAINER[@]}" --cleanenv built sh torchrun smoe-rank ./probe
	equal "$(saw seen.0 cpus) $(saw seen.1 cpus) $(saw seen.1 SMOE_CPUS) $(saw seen.1 policy)" "1 0 0 bind:0"
}
