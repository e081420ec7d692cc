#!/usr/bin/env bats
# smoe doctor against a running cluster, with one fault at a time.

load ../lib/admin

MODULE=$SMOE_PREFIX/lib/smoe/controller.so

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
	with_plugin
	use_script "$(cat "$CLUSTER/script")"
}

teardown() {
	rm -rf "${SMOE_PREFIX:?}/etc/smoe"
}

@test "a sound installation has no findings, also for an unprivileged user" {
	run -0 as_user smoe doctor
	contains "$output" "ok: $PLUGIN is built for Slurm" "the controller runs smoe" "built for Lua 5." \
		"partition batch has 4 GPUs per node"
	lacks "$output" error: warning:
}

@test "it finds a plugin that is missing, not listed, or built for another release" {
	LC_ALL=C sed -E 's/(built for Slurm 0x)[0-9a-f]{4}/\11508/' "$PLUGIN" >spank_smoe.so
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
	LC_ALL=C sed 's/built_for=Lua 5../built_for=Lua 5.2/' "$MODULE" >controller.so
	finds 1 lua-version "built for Lua 5.2" "--with-lua=5."
}

@test "it tells a module from another version from files that are not smoe's" {
	use_script "smoe = { site = '$SITE', module = '$PWD/controller.so' }" "dofile('$SCRIPT')"
	LC_ALL=C sed 's/version=[0-9]/version=x/' "$MODULE" >controller.so
	finds 0 lua-version "another version of smoe" "restart slurmctld"
	echo "optional $PWD/spank_smoe.so site=$SITE" >"$CLUSTER/plugstack.conf"
	: >spank_smoe.so
	echo text >other.so
	use_script "smoe = { site = '$SITE', module = '$PWD/other.so' }" "dofile('$SCRIPT')"
	finds 1 "lua-module plugin-file" "not a Slurm plugin" "does not load"
}

@test "it sees settings that the script computes, past a hook that refuses every job" {
	use_script 'function slurm_job_submit() return slurm.ERROR end' \
		"smoe = { site = '$SITE', on_error = 'ad' .. 'mit' }" "dofile(('%s'):format('$SCRIPT'))"
	finds 0 on-error 'on_error = "refuse"'
}

@test "its question lets no job past the policy" {
	run -1 as_user sbatch --comment=smoe-doctor-probe --hold -N4 --gpus-per-node=4 --wrap true
	contains "$output" "smoe: site=$SITE"
	equal "$(squeue -h)" ""
}

@test "it finds a policy that the controller does not enforce" {
	use_script "-- dofile('$SCRIPT')" 'function slurm_job_submit() end' 'function slurm_job_modify() end'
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

@test "it finds each misspelt name in a policy, and offers the nearest" {
	scontrol create reservation Reservation=maintenance Users=root Nodes=n1 StartTime=now+1day Duration=1
	while IFS='|' read -r keys noun nearest; do
		write_site "policies: [{name: typo, $keys}]"
		finds 0 policy-names "matches no $noun; did you mean $nearest?"
		write_site "policies: [{name: sound, $(sed -E "s/[a-z*-]+\]/$nearest]/" <<<"$keys")}]"
		finds 0 ""
	done <<-'END'
		when: {partition: [batch, fre]}|partition|free
		unless: {partition: [bacth]}|partition|batch
		when: {user: [nobdy]}|user|nobody
		unless: [{user: root}, {user: [deamon]}]|user|daemon
		when: {group: [nogrup]}|Unix group|nogroup
		unless: {reservation: [maintenence]}|reservation|maintenance
		allow_recipes: [smal]|recipe|small
		allow_skip: [memory-flor]|rule|memory-floor
		allow_set: [env.X, gsb*]|recipe key|gbs
	END
	write_site 'policies: [{name: empty, when: {user: []}}]'
	finds 0 policy-names "and so no job"
	scontrol delete Reservation=maintenance
}

@test "it needs no access to job_submit.lua, as on a login node" {
	needs_root
	chmod 600 "$CLUSTER/job_submit.lua"
	run ! as_user cat "$CLUSTER/job_submit.lua"
	run -0 as_user smoe doctor
	contains "$output" "ok: the controller runs smoe"
	mkdir login
	cp "$SLURM_CONF" login
	SLURM_CONF=$PWD/login/slurm.conf run -0 as_user smoe doctor
	contains "$output" "ok: the controller runs smoe"
	lacks "$output" warning:
}

@test "it finds a controller without its site file, whether or not the script names one" {
	default=$SMOE_PREFIX/etc/smoe/site.yaml
	echo "optional $PLUGIN" >"$CLUSTER/plugstack.conf"
	for settings in "" "site = '$default'"; do
		use_script "smoe = { $settings }" "dofile('$SCRIPT')"
		finds 1 site-file "the controller has no $default" "an empty file means no policy"
		install -D -m 644 "$SITE" "$default"
		finds 0 ""
		rm "$default"
	done
}

@test "it finds a topology or an hwloc module that others could replace" {
	cp "$FIXTURES/topologies/gb200.xml" "$CLUSTER/node.xml"
	chmod 644 "$CLUSTER/node.xml"
	echo "optional $PLUGIN site=$SITE topology=$CLUSTER/node.xml" >"$CLUSTER/plugstack.conf"
	finds 0 ""
	chmod g+w "$CLUSTER/node.xml"
	finds 1 topology-unsafe "will not load $CLUSTER/node.xml" "chmod go-w"
	with_plugin
	cp -a "$SMOE_PREFIX" "$CLUSTER/copy"
	chmod o+w "$CLUSTER/copy/lib/smoe/topology.so"
	PATH=$CLUSTER/copy/bin:$PATH finds 1 topology-unsafe "copy/lib/smoe/topology.so"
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
