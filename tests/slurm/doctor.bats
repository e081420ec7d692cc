#!/usr/bin/env bats
# smoe doctor against a running cluster, with one fault at a time.

load ../lib/controller

setup_file() {
	local blocks=()
	if [[ $(slurmd -V) != *' 22.'* ]]; then
		mkdir -p "$CLUSTER"
		printf '%s\n' 'BlockName=odd Nodes=n1,n3' 'BlockName=even Nodes=n2,n4' BlockSizes=2 >"$CLUSTER/interleaved"
		printf '%s\n' 'BlockName=a Nodes=n[1-2]' 'BlockName=b Nodes=n[3-4]' BlockSizes=2 >"$CLUSTER/topology.conf"
		blocks=(--conf TopologyPlugin=topology/block)
	fi
	start_controller "${blocks[@]}"
}

setup() {
	enter_test_directory
	rm -f "$SITE" "$RECIPES"/*
	write_site "$PRODUCTION"
	cp "$CLUSTER/plugins" "$CLUSTER/plugstack.conf"
	cp "$CLUSTER/script" "$CLUSTER/job_submit.lua"
}

teardown() {
	:
}

# finds STATUS RULE PART...: that is the only fault, and its message and cure hold these parts.
finds() {
	run "-$1" smoe doctor --json
	equal "$(json '[.findings[].rule] | unique | join(" ")')" "$2"
	contains "$(json '.findings[] | .message, .cure')" "${@:3}"
}

# constant_in FILE SYMBOL VALUE: a shared object with that one constant.
constant_in() {
	echo "const unsigned $2 = $3;" | cc -shared -fPIC -x c -o "$1" -
}

@test "a sound installation has no findings, also for an unprivileged user" {
	run -0 as_user smoe doctor
	contains "$output" "ok: $PLUGIN is built for Slurm" "the controller runs smoe" "built for Lua 5." \
		"partition batch has 4 GPUs per node"
	lacks "$output" error: warning:
}

@test "it finds a plugin that is missing, not listed, or built for another release" {
	constant_in spank_smoe.so plugin_version '21 << 16 | 8 << 8'
	echo "optional $PWD/spank_smoe.so site=$SITE" >"$CLUSTER/plugstack.conf"
	finds 1 plugin-release "built for Slurm 21.08" rebuild
	run -1 smoe doctor
	contains "$output" "[plugin-release]" "  cure: rebuild"
	rm spank_smoe.so
	finds 1 plugin-file missing "$PLUGIN"
	echo "# optional $PLUGIN" >"$CLUSTER/plugstack.conf"
	run -1 smoe doctor
	contains "$output" "does not load smoe" "optional $PLUGIN"
}

@test "it finds smoe before pyxis, also through an include" {
	cp "$CLUSTER/plugins" 10-smoe.conf
	echo 'optional /usr/lib/spank_pyxis.so' >20-pyxis.conf
	echo "include $PWD/*.conf" >"$CLUSTER/plugstack.conf"
	finds 1 plugstack-order "before pyxis ($PWD/20-pyxis.conf:1)" "move smoe's line below"
	mv 10-smoe.conf 30-smoe.conf
	run -0 smoe doctor
}

@test "it warns of required, and finds an unknown argument" {
	echo "required $PLUGIN site=$SITE" >"$CLUSTER/plugstack.conf"
	finds 0 plugstack-optional "would stop every job"
	echo "optional $PLUGIN site=$SITE toplogy=x" >"$CLUSTER/plugstack.conf"
	finds 1 plugstack-argument toplogy=x
}

@test "it finds a missing Lua module, or one for another Lua" {
	use_script "smoe = { site = '$SITE', module = '$PWD/controller.so' }" "dofile('$SCRIPT')"
	finds 1 lua-module "$PWD/controller.so is missing"
	constant_in controller.so smoe_lua_version 502
	finds 1 lua-version "built for Lua 5.2" "--with-lua=5."
}

@test "it finds a policy that the controller does not enforce" {
	use_script "-- dofile('$SCRIPT')" 'function slurm_job_submit() end'
	finds 1 enforcement "does not call smoe" "dofile(\"$SCRIPT\")"
	use_script "dofile('$SCRIPT')" 'function slurm_job_submit() end'
	finds 1 enforcement "replaces smoe's"
	ln -sf "$SCRIPT" linked.lua
	use_script "dofile('$PWD/linked.lua')"
	finds 1 site-differs "clients read $SITE" "controller reads $SMOE_PREFIX/etc/smoe/site.yaml"
	use_script "smoe = { site = '$SITE', on_error = 'admit' }" "dofile('$SCRIPT')"
	finds 0 on-error 'on_error = "refuse"'
}

@test "it finds an invalid or unsafe site file" {
	write_site 'mode: audit'
	finds 1 site-file "$SITE:3: mode:"
	write_site
	chmod g+w "$SITE"
	finds 1 site-unsafe "chmod go-w"
}

@test "it finds site recipes that are invalid or cannot run" {
	echo 'tp: 4x' >"$RECIPES/typo.yaml"
	echo '{gpus: 12, tp: 8}' >"$RECIPES/uneven.yaml"
	finds 1 site-recipe "typo.yaml:1: tp:" "uneven.yaml cannot run" "smoe check uneven"
}

@test "it finds where the site file disagrees with Slurm" {
	echo 'partitions: {default: {gpus_per_node: 4}, free: {gpus_per_node: 8}}' >"$SITE"
	finds 1 gpus-per-node "partition free 8 GPUs per node, but Slurm has 4" "gpus_per_node: 4"
	write_site 'default_partition: free'
	finds 0 default-partition "default_partition: batch"
	write_site 'policies: [{name: typo, when: {partition: [bacth]}, allow_recipes: [smal]}]'
	finds 0 policy-names "matches no partition" "matches no recipe"
	write_site 'policies: [{name: lab, when: {account: [lab]}}]'
	finds 0 policy-accounting AccountingStorageEnforce
}

@test "it finds NVLink domains whose names interleave" {
	echo 'partitions: {default: {nvlink_domains: ["n[1-9]", "n[10-18]"]}}' >"$SITE"
	run -0 smoe doctor
	echo 'partitions: {default: {nvlink_domains: ["n[1,3]", "n[2,4]"]}}' >"$SITE"
	finds 1 domains-interleave "at node n3" BlockAsNodeRank
}

@test "it suggests a site file that it then finds sound" {
	SINFO_PARTITION=free smoe doctor --suggest >"$SITE"
	contains "$(cat "$SITE")" "mode: warn" "default_partition: batch" $'batch:\n    gpu: gb200\n    gpus_per_node: 4' "free:"
	! slurm_at_least 24.05 || contains "$(cat "$SITE")" "- 'n[1-2]'" "- 'n[3-4]'"
	finds 0 ""
	run -0 smoe doctor --suggest --json
	equal "$(json .site)" "$(cat "$SITE")"
}

@test "it finds blocks that interleave, and a controller that runs no Lua" {
	sed -i /^JobSubmitPlugins/d "$SLURM_CONF"
	! slurm_at_least 24.05 || cp "$CLUSTER/interleaved" "$CLUSTER/topology.conf"
	restart_controller
	run -1 smoe doctor
	contains "$output" "any user can skip it" "JobSubmitPlugins=lua"
	! slurm_at_least 24.05 || contains "$output" "of topology.conf interleave"
}
