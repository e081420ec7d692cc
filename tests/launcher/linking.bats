#!/usr/bin/env bats
# What the installed programs and modules are linked to.

load ../lib/common

STUB=$SMOE_PREFIX/lib/slurm/spank_smoe.so
MODULES=$SMOE_PREFIX/lib/smoe

needs_plugin() {
	[[ ! ${SMOE_SANITIZED-} ]] || skip "the sanitized build has nothing for Slurm"
}

exports() {
	LC_ALL=C nm -D --defined-only --format=just-symbols "$1" | xargs
}

# The libraries that a file needs, besides the parts of the C library.
libraries() {
	readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\([a-z]*\).*/\1/p' | grep -vxE 'libc|libdl|libpthread|ld' | xargs
}

# The first words of the names that a file leaves undefined, besides the C library's.
imports() {
	nm -D --undefined-only "$1" | awk '$1 == "U" && $2 !~ /@GLIBC/ { sub(/_.*/, "", $2); print $2 }' | sort -u | xargs
}

functions() {
	nm --defined-only --format=just-symbols "$1"
}

@test "whatever reads YAML takes the shared libyaml, and so gets its security updates" {
	local built=("$SMOE_PREFIX/bin/smoe") file
	# The sanitized build has nothing for Slurm.
	[[ ${SMOE_SANITIZED-} ]] || built+=("$MODULES"/{client,controller,node}.so)
	for file in "${built[@]}"; do
		contains "$(readelf -d "$file" | grep NEEDED)" libyaml
		contains "$(nm -D --undefined-only "$file")" yaml_parser_parse
	done
}

@test "the stub exports only what Slurm looks for, and needs only Slurm and the C library" {
	needs_plugin
	equal "$(exports "$STUB")" "plugin_name plugin_type plugin_version slurm_spank_exit slurm_spank_init slurm_spank_init_post_opt slurm_spank_local_user_init slurm_spank_task_init slurm_spank_user_init spank_plugin_version"
	equal "$(libraries "$STUB")" ""
	equal "$(imports "$STUB")" "slurm spank"
}

@test "the stub, which every job loads, is smaller than 48 KiB" {
	needs_plugin
	bytes=$(size "$STUB" | awk 'NR == 2 { print $4 }')
	((bytes > 0 && bytes < 48 * 1024)) || fail "it has $bytes bytes"
}

@test "each of the plugin's modules exports one name, and needs only Slurm and libyaml" {
	needs_plugin
	for module in client node; do
		equal "$(exports "$MODULES/$module.so")" "smoe_${module}_module"
		equal "$(libraries "$MODULES/$module.so")" libyaml
		equal "$(imports "$MODULES/$module.so")" "slurm spank yaml"
	done
}

@test "the hwloc module exports one name, and needs only hwloc" {
	needs_plugin
	equal "$(exports "$MODULES/topology.so")" smoe_topology
	equal "$(libraries "$MODULES/topology.so")" libhwloc
	equal "$(imports "$MODULES/topology.so")" hwloc
}

@test "root loads no code for recipe files, scripts or verdicts, and a client none for binding" {
	needs_plugin
	local for_clients=(recipe_load rehearse_script command_inspect_script verdict_reach step_judge)
	local for_nodes=(task_set_up binder_apply)
	contains "$(functions "$MODULES/client.so")" "${for_clients[@]}"
	lacks "$(functions "$MODULES/client.so")" "${for_nodes[@]}"
	contains "$(functions "$MODULES/node.so")" "${for_nodes[@]}"
	lacks "$(functions "$MODULES/node.so")" "${for_clients[@]}"
}

@test "the controller has the rules about keys, but not those about flags or the estimate of the peak" {
	needs_plugin
	contains "$(functions "$MODULES/controller.so")" layout_rules_judge
	lacks "$(functions "$MODULES/controller.so")" flag_rules_judge condition_is peak_estimate
	contains "$(functions "$MODULES/client.so")" flag_rules_judge condition_is peak_estimate
}
