#!/usr/bin/env bats
# Chains of jobs outlive edits to their recipe and upgrades of smoe. The tests of an upgrade need
# an installed release 0.1.0 in $SMOE_RELEASED, which tests/upgrade provides.
# shellcheck disable=SC2016 # for the jobs' shells

load ../lib/controller

setup_file() {
	start_controller
}

setup() {
	enter_test_directory
	write_site "$PRODUCTION"
	use_plugin "$PLUGIN"
	# Each link says what it got, and submits the next until there are three. Slurm shows its script
	# a job only once something has changed in a later second.
	cat >link.sh <<-'END'
		#!/bin/bash
		sleep 1
		echo "$SMOE_RECIPE $SMOE_TP $(srun /usr/bin/printenv RANK | wc -l)" >>links
		(($(wc -l <links) == 3)) || sbatch -o /dev/null --moe-recipe=inherit "$@" link.sh 2>>errors
	END
}

use_plugin() {
	echo "optional $1 site=$SITE" >"$CLUSTER/plugstack.conf"
}

use_released() {
	[[ ${SMOE_RELEASED-} ]] || skip "needs release 0.1.0; tests/upgrade runs this"
	use_plugin "$SMOE_RELEASED/lib/slurm/spank_smoe.so"
}

# queue_chain SBATCH-ARGUMENT...
queue_chain() {
	JOB=$(as_user sbatch --parsable --hold -o /dev/null "$@")
}

run_chain() {
	as_user scontrol release "$JOB"
	await 120 queue_is_empty
}

@test "a chain keeps its plan after its recipe is edited or removed, under any --export" {
	# With a list, 26.05 holds the job of a user who cannot log in.
	if slurm_at_least 26.05; then export=NIL; else export=PATH; fi
	queue_chain --moe-recipe=small link.sh --export=$export --moe-set=gbs=128
	sed -i 's/tp: 2/tp: 4/' "$RECIPES/small.yaml"
	run_chain
	equal "$(uniq -c links | xargs)" "3 small 2 8"
	rm links
	queue_chain --moe-recipe=small link.sh
	rm "$RECIPES/small.yaml"
	run_chain
	equal "$(uniq -c links | xargs)" "3 small 4 8"
}

@test "it ends when the policy no longer allows the recipe's name" {
	queue_chain --moe-recipe=small link.sh
	write_site "${PRODUCTION/\[small\]/[other]}"
	run_chain
	equal "$(cat links)" "small 2 8"
	contains "$(cat errors)" "[policy-recipe]"
}

@test "only the user's own job, admitted as that recipe, vouches for a plan" {
	old=$(real_plan --moe-recipe=small)
	parent=$(CARRIED_PLAN=$old hold -N2 --gpus-per-node=4)
	sed -i 's/tp: 2/tp: 4/' "$RECIPES/small.yaml"
	sleep 1 # Slurm renews its table of jobs at most once a second
	laundered=$(CARRIED_PLAN=$old hold -p free -N2 --gpus-per-node=4)
	sleep 1
	export CARRIED_PLAN=$old
	SLURM_JOB_ID=$parent hold -N2 --gpus-per-node=4
	for id in "$laundered" 999999 junk; do
		SLURM_JOB_ID=$id refused policy-plan -N2 --gpus-per-node=4
	done
	SLURM_JOB_ID=$parent CARRIED_PLAN=$(resealed "${old/key.tp=2/key.tp=1}") refused policy-plan -N2 --gpus-per-node=4
	SLURM_JOB_ID=$parent CARRIED_PLAN=$(resealed "${old/;bind=/;scope=script;bind=}") refused policy-plan -N2 --gpus-per-node=4
	update_refused policy-plan "$laundered" Partition=batch
	needs_root
	SLURM_JOB_ID=$parent run ! setpriv --reuid=daemon --regid=1 --clear-groups \
		env SLURM_CONF="$CLUSTER/own.conf" sbatch -N2 --gpus-per-node=4 --wrap true
	contains "$output" "[policy-plan]"
}

@test "a plan with a later smoe's extra fields is admitted, and runs" {
	plan=$(resealed "$(real_plan --moe-recipe=small | sed 's/digest=/later=1;later.flag;digest=/')")
	job=$(CARRIED_PLAN=$plan hold -N2 --gpus-per-node=4)
	contains "$(job_field "$job" AdminComment)" "origin=site"
	run -0 env SLURM_SPANK_SMOE_PLAN="$plan" smoe exec --site "$SITE" -- printenv SMOE_TP
	contains "$output" 2
}

@test "a chain that release 0.1.0 queued goes on after the upgrade, under a policy on its recipe" {
	use_released
	write_site 'policies: [{allow_recipes: ["qwen3-*"], allow_set: []}]'
	use_script "smoe = { site = '$SITE' }" "dofile('$SMOE_RELEASED/share/smoe/job_submit.lua')"
	queue_chain --moe-recipe=qwen3-30b-gb200-8-bf16 link.sh
	use_plugin "$PLUGIN"
	use_script "$(cat "$CLUSTER/script")"
	restart_controller
	update "$JOB" Partition=free,batch
	run_chain
	equal "$(uniq -c links | xargs)" "3 qwen3-30b-gb200-8-bf16 1 8"
}

@test "a login node with release 0.1.0 is served wherever no policy restricts recipes" {
	use_released
	write_site 'policies: [{when: {partition: [free]}, allow_recipes: ["qwen3-*"]}, {require_recipe: yes}]'
	# So that its recipe differs from the controller's, whatever this version ships.
	echo 'env: {NCCL_DEBUG: WARN}' >>"$SMOE_RELEASED/share/smoe/recipes/qwen3-30b-gb200-8-bf16.yaml"
	queue_chain --moe-recipe=qwen3-30b-gb200-8-bf16 link.sh
	contains "$(grep 'smoe: admitted' "$LOG" | tail -n 1)" plan=differs
	run ! as_user sbatch -p free --moe-recipe=qwen3-30b-gb200-8-bf16 --wrap true
	contains "$output" "[policy-plan]"
	use_plugin "$PLUGIN"
	run_chain
	equal "$(uniq -c links | xargs)" "3 qwen3-30b-gb200-8-bf16 1 8"
}

@test "a node with release 0.1.0 runs a job from this version" {
	queue_chain --moe-recipe=small link.sh
	use_released
	run_chain
	equal "$(uniq -c links | xargs)" "3 small 2 8"
}
