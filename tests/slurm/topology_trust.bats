#!/usr/bin/env bats
# Root loads the hwloc module and the topology, so neither may be another user's to replace.
# shellcheck disable=SC2154

load ../lib/ranks

MODULE=$OWN_MODULES/topology.so
XML=$CLUSTER/topology.xml

setup_file() {
	use_topology two-cpu-crossed.xml
	copy_installation
	start_cluster --nodes 1 --gpus 2 --cores 1
}

setup() {
	enter_probed_directory
	needs_two_cpus
	write_pair_recipe
	install -m 755 "$SMOE_SOURCE/tests/lib/torchrun" torchrun
	cp -a --remove-destination "$SMOE_PREFIX/lib/smoe/topology.so" "$MODULE"
	chmod go-w "$XML"
}

# runs_unbound REASON...
runs_unbound() {
	run -0 as_user srun --moe-recipe=pair.yaml ./probe
	equal "$(grep -c 'ranks run unbound \[binding\]' <<<"$output")" 1
	contains "$output" "$@"
	equal "$(saw seen.1 RANK) $(saw seen.1 SMOE_CPUS) $(saw seen.1 policy)" "1 <unset> default"
}

# A task is forked from slurmstepd, so its parent's memory map shows what that loaded.
module_is_loaded() {
	# shellcheck disable=SC2016 # for the task's shell
	srun --quiet --moe-recipe=pair.yaml sh -c 'cat /proc/$PPID/maps' 2>/dev/null | grep -F "$MODULE" >/dev/null
}

@test "safe files are loaded, and bind" {
	run -0 as_user srun --moe-recipe=pair.yaml ./probe
	equal "$(saw seen.0 SMOE_CPUS) $(saw seen.1 SMOE_CPUS)" "1 0"
	lacks "$output" unbound
}

@test "a topology that others can write leaves the ranks unbound, with a warning" {
	chmod g+w "$XML"
	runs_unbound "$XML is unsafe" "chmod go-w"
}

@test "so does a module in a directory that others can write" {
	# The module's own directory also holds the plugin's, without which the job would not start.
	mv "$MODULE" .
	ln -s "$PWD/topology.so" "$MODULE"
	runs_unbound "$MODULE is unsafe" "$PWD is writable"
}

@test "a module that belongs to another user is not loaded" {
	needs_root
	module_is_loaded
	chown nobody "$MODULE"
	run ! module_is_loaded
	runs_unbound "$MODULE is owned by uid"
}

@test "smoe exec does not load what the plugin would not" {
	chmod g+w "$XML"
	run -0 as_user srun --moe-recipe=pair.yaml --ntasks-per-node=1 \
		./torchrun --nproc-per-node 2 --no-python smoe exec -- ./probe
	contains "$output" "$XML is unsafe"
	equal "$(saw seen.1 RANK) $(saw seen.1 SMOE_CPUS) $(saw seen.1 SMOE_TOPOLOGY)" "1 <unset> <unset>"
}
