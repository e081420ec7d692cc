#!/usr/bin/env bats
# smoe submit on real Slurm: each test runs with the plugin loaded, then without it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/ranks

export SMALL=qwen3-30b-gb200-8-bf16
export DOMAIN=NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN

setup_file() {
	umask 022
	mkdir -p "$CLUSTER"
	printf 'smoe = { site = "%s" }\ndofile("%s")\n' "$SITE" \
		"$SMOE_PREFIX/share/smoe/job_submit.lua" >"$CLUSTER/script"
	start_cluster --nodes 3 --job-submit-lua "$CLUSTER/script"
}

# both_ways FUNCTION: every program reads plugstack.conf anew, so the cluster can stay up.
both_ways() {
	for WAY in plugin exec; do
		echo "through $WAY"
		setup
		mkdir bin
		if [[ $WAY == plugin ]]; then cat "$CLUSTER/plugins"; fi >"$CLUSTER/plugstack.conf"
		PATH=$PWD/bin:$PATH "$1"
		leave_cluster_idle
	done
}

# hand_in ARGUMENT...: sets JOB, and checks that the expected way was taken.
hand_in() {
	as_user smoe submit --json -o out -e err "$@" >answer 2>said || fail "$(cat said)" || return
	JOB=$(jq .job_id answer)
	equal "$(jq -r 'if .plugin then "plugin" else "exec" end' answer)" "$WAY"
}

finish() {
	await 180 has_left_queue "$JOB"
	[[ $(job_field "$JOB" JobState) == COMPLETED ]] || fail "$(cat err)"
}

launch() {
	hand_in "$@"
	finish
}

# Starts the ranks as torchrun does, which needs PyTorch and so is not here.
stand_in_for_torchrun() {
	cat >bin/torchrun <<-'END'
		#!/bin/bash
		while [[ $1 != --no-python ]]; do
			name=${1%%=*} && declare "${name//-/_}=${1#*=}" && shift
		done
		for ((i = 0; i < __nproc_per_node; i++)); do
			rank=$((__node_rank * __nproc_per_node + i))
			RANK=$rank LOCAL_RANK=$i WORLD_SIZE=$((__nnodes * __nproc_per_node)) \
				LOCAL_WORLD_SIZE=$__nproc_per_node TORCHELASTIC_RUN_ID=none \
				MEETING=$__master_addr:$__master_port "${@:2}" || exit
		done
	END
	chmod 755 bin/torchrun
}

ranks_get_the_plan() {
	SBATCH_GPUS_PER_NODE=1 launch "$SMALL" --set ep=4,routing=forced-balance -t 7 -J 'my job' -- ./probe
	contains "$(cat said)" "ignoring SBATCH_GPUS_PER_NODE=1"
	equal "$(grep -c forced-routing said)" 1
	equal "$(shape "$JOB") $(job_field "$JOB" TimeLimit)" "2 8 00:07:00"
	for rank in 0 7; do
		env=$(for name in RANK WORLD_SIZE LOCAL_RANK "$DOMAIN" SMOE_EP; do saw "seen.$rank" "$name"; done)
		equal "${env//$'\n'/ }" "$rank 8 $((rank % 4)) 4 4"
	done
	equal "$(saw seen.7 MASTER_ADDR)" "$(node_address "$(saw seen.0 SLURMD_NODENAME)")"
	equal "$(saw seen.7 SMOE_CPUS)" "$(saw seen.7 cpus)"
}

@test "every rank gets its variables, and sbatch the user's options" {
	both_ways ranks_get_the_plan
}

arguments_arrive() {
	local odd=('two words' "it's" '"q"' '$(touch gone)' '`touch gone`' $'a\n#SBATCH -N1\r\nb' '' '*'
		'back\slash' "\\" $'\xff\x01' 'é' '~' '!!' -- --nodes=9 '%j' '#')
	local one=(--gpus 1 --set "model=none,ep=1")
	stand_in_for_torchrun
	launch "$SMALL" "${one[@]}" -- bash -c 'printf "%s\0" "$@" >plain' - "${odd[@]}"
	printf '%s\0' "${odd[@]}" | cmp - plain
	launch "$SMALL" "${one[@]}" --torchrun -- bash -c 'printf "%s\0" "$@" >colon' - : "${odd[@]}"
	printf '%s\0' : "${odd[@]}" | cmp - colon
	[[ ! -e gone ]]
}

@test "any argument arrives byte for byte" {
	both_ways arguments_arrive
}

values_arrive() {
	local quoted=$'a "b" \'c\' #d \\ \\" $(e) hetjob' broken=$'a\n#SBATCH --nodes=3'
	as_user smoe submit "$SMALL" --dry-run --comment "$quoted" --set "env.ODD=$quoted" -- \
		sh -c 'printf %s "$ODD" >odd.$RANK' >job.sh
	run_job job.sh
	equal "$(cat odd.5)" "$quoted"
	contains "$(scontrol show job "$JOB")" "Comment=$quoted"
	launch "$SMALL" --comment "$broken" --set "env.ODD=$broken" -- sh -c 'printf %s "$ODD" >odd.$RANK'
	equal "$(cat odd.5) $(shape "$JOB")" "$broken 2 8"
}

@test "a kept script runs as it is, and values stay text in it" {
	both_ways values_arrive
}

plan_is_frozen() {
	printf 'extends: %s\nenv: {MARK: before}\n' "$SMALL" >'my recipe.yaml'
	hand_in 'my recipe.yaml' --hold --args megatron -- sh -c 'echo "$MARK $*" >said.$RANK' -
	echo 'not: [a recipe' >'my recipe.yaml'
	scontrol release "$JOB"
	finish
	equal "$(cat said.7)" "before $(smoe args "$SMALL" 2>/dev/null)"
}

@test "editing the recipe changes nothing for a queued job" {
	both_ways plan_is_frozen
}

torchrun_runs_once_a_node() {
	stand_in_for_torchrun
	launch "$SMALL" --torchrun -- sh -c 'env >rank.$RANK'
	equal "$(shape "$JOB") $(echo rank.*)" "2 2 $(echo rank.{0..7})"
	equal "$(saw rank.6 LOCAL_RANK) $(saw rank.6 "$DOMAIN") $(saw rank.6 SMOE_DP)" "2 8 8"
	equal "$(saw rank.6 MEETING)" "$(node_address "$(saw rank.0 SLURMD_NODENAME)"):$(saw rank.0 MASTER_PORT)"
}

@test "--torchrun starts one launcher on each node" {
	both_ways torchrun_runs_once_a_node
}

containers_get_variables() {
	stand_in_for_pyxis
	stand_in_for_torchrun
	for launcher in "" --torchrun; do
		rm -f rank.*
		launch "$SMALL" --container-image image.sqsh $launcher -- sh -c 'env >rank.$RANK'
		lacks "$(jq -r .script answer)" "smoe exec"
		equal "$(saw rank.6 LOCAL_RANK) $(saw rank.6 WORLD_SIZE) $(saw rank.6 "$DOMAIN")" "2 8 8"
		equal "$(saw rank.6 MASTER_ADDR):$(saw rank.6 MASTER_PORT)" \
			"$(node_address "$(saw rank.0 SLURMD_NODENAME)"):$(saw rank.0 MASTER_PORT | grep -x '[0-9]*')"
	done
}

@test "a container gets the variables with no smoe inside it" {
	both_ways containers_get_variables
}

@test "with the plugin, torchrun's ranks in a container are bound by a mounted smoe-rank" {
	WAY=plugin
	mkdir bin
	with_plugin
	stand_in_for_pyxis
	stand_in_for_torchrun
	helper=$SMOE_PREFIX/bin/smoe-rank
	PATH=$PWD/bin:$PATH launch "$SMALL" --container-image image.sqsh --container-mounts /a:/b --torchrun \
		-- env PROBE_BY=RANK ./probe
	contains "$(jq -r .script answer)" "--container-mounts=/a:/b,$helper:$helper:ro"
	lacks "$(cat said)" "[binding]"
	equal "$(saw seen.6 SMOE_CPUS) $(saw seen.6 policy | cut -d : -f 1)" "$(saw seen.6 cpus) bind"
}

spares_stay_idle() {
	launch "$SMALL" --set spare_nodes=1 --export=NIL -- /bin/sh -c 'echo $WORLD_SIZE >rank.$RANK'
	equal "$(job_field "$JOB" NumNodes) $(echo rank.*) $(cat rank.7)" "3 $(echo rank.{0..7}) 8"
}

@test "spare nodes are allocated but run no rank, even with nothing exported" {
	both_ways spares_stay_idle
}

@test "sbatch's help says which of its other options take a value" {
	run -0 --separate-stderr smoe submit --mail-user -me --a-switch "$SMALL" --dry-run -- true
	contains "$output" $'\n#SBATCH --mail-user=-me\n' $'\n#SBATCH --a-switch\n'
	run -2 smoe submit "$SMALL" --dry-run --mail-user -- true
	contains "$output" "--mail-user needs a value"
}

refusal_shows() {
	run -1 smoe submit "$SMALL" -p nowhere -- true
	contains "$output" "sbatch: error:" nowhere
}

@test "sbatch's own refusal is shown, with status 1" {
	both_ways refusal_shows
}

policy_needs_the_plugin() {
	echo 'policies: [{name: strict, require_recipe: yes}]' >"$SITE"
	run as_user smoe submit "$SMALL" --hold -- true
	if [[ $WAY == plugin ]]; then
		contains "$output" "Submitted batch job"
	else
		equal "$status" 1
		contains "$output" "[policy-require-recipe]"
	fi
}

@test "only the plugin satisfies require_recipe at the controller" {
	both_ways policy_needs_the_plugin
}
