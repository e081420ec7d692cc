#!/usr/bin/env bats
# Behind a plugin that overwrites variables and hides the host's files, as pyxis does.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

setup_file() {
	use_topology two-cpu-crossed.xml
	install -m 755 "$SMOE_BUILD/tests/slurm/plugins/.libs/container.so" "$CLUSTER"
	PLUGINS_BEFORE="required $CLUSTER/container.so $SMOE_PREFIX $SITE $CLUSTER/topology.xml /sys"
	PLUGINS_BEFORE+=" CUDA_DEVICE_MAX_CONNECTIONS=1 NCCL_NVLS_ENABLE=9 NCCL_DEBUG=VERSION RANK=77"
	PLUGINS_BEFORE+=" PYTORCH_CUDA_ALLOC_CONF=backend:native MASTER_PORT=1 NCCL_GRAPH_REGISTER=1 OWN=image"
	export PLUGINS_BEFORE
	start_cluster --nodes 1 --gpus 2
}

@test "smoe exec does not take a launcher for a rank where the container plugin has set RANK" {
	needs_two_cpus
	write_pair_recipe
	install -m 755 "$SMOE_SOURCE/tests/lib/torchrun" torchrun
	ln -s probe launch.sh
	pyxis=(env RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 smoe exec --)
	run -0 as_user srun --moe-recipe=pair.yaml --ntasks-per-node=1 "${pyxis[@]}" ./launch.sh
	equal "$(saw seen.0 SMOE_CPUS) $(saw seen.0 policy) $(saw seen.0 SMOE_DP)" "<unset> default 2"
	run -0 as_user srun --moe-recipe=pair.yaml --ntasks-per-node=1 "${pyxis[@]}" \
		./torchrun --nproc-per-node 2 --no-python smoe exec -- ./probe
	equal "$(saw seen.0 cpus) $(saw seen.1 cpus)" "1 0"
}

@test "our variables and binding reach a rank whose image sets others and hides the host" {
	needs_root
	unshare --mount true || skip "needs a mount namespace"
	needs_two_cpus
	write_pair_recipe
	echo 'locked_env: {NCCL_DEBUG: WARN}' >"$SITE"
	run -0 env IN_CONTAINER=1 NCCL_NVLS_ENABLE=1 srun --moe-recipe=pair.yaml \
		--moe-set=env.NCCL_GRAPH_REGISTER= sh -c '[ ! -e "$0" ] && [ ! -e /sys/devices ] && ./probe' "$PLUGIN"
	equal "$(saw seen.1 OWN)" image
	equal "$(saw seen.1 CUDA_DEVICE_MAX_CONNECTIONS) $(saw seen.1 RANK) $(saw seen.1 NCCL_DEBUG)" "32 1 WARN"
	equal "$(saw seen.1 PYTORCH_CUDA_ALLOC_CONF) $(saw seen.1 NCCL_GRAPH_REGISTER)" "expandable_segments:True <unset>"
	[[ $(saw seen.1 MASTER_PORT) != 1 ]]
	equal "$(saw seen.1 NCCL_NVLS_ENABLE)" 1 # the user's, not the image's
	lacks "$output" "CUDA_DEVICE_MAX_CONNECTIONS=1"
	equal "$(saw seen.0 cpus) $(saw seen.1 cpus) $(saw seen.1 policy)" "1 0 bind:0"
}
