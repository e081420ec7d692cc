#!/usr/bin/env bats
# A name service that hangs or fails neither stalls the controller nor lifts a policy.

load ../lib/admin

setup_file() {
	start_controller
	cc -shared -fPIC -D_GNU_SOURCE -o "$CLUSTER/directory.so" "$SMOE_SOURCE/tests/slurm/plugins/directory.c" -ldl
	restart_controller env "DIRECTORY_STATE=$CLUSTER/directory" "LD_PRELOAD=$CLUSTER/directory.so"
}

# A fresh start of the script, which forgets the users.
with_on_error() {
	use_script "smoe = { site = '$SITE', on_error = '$1' }" "dofile('$SCRIPT')"
}

directory_is() {
	echo "$1" >"$CLUSTER/directory"
}

setup() {
	enter_test_directory
	directory_is fine
	write_site 'policies: [{name: cap, when: {group: [lab]}, max_gpus: 1}]'
	with_on_error refuse
}

teardown() {
	directory_is fine
}

is_capped() {
	[[ $(hold --gres=gpu:2 2>&1) == *"[policy-max-gpus]"* ]]
}

@test "a look-up that fails goes by on_error, and is not remembered" {
	for state in down users-lost; do
		directory_is $state
		run ! hold --gres=gpu:2
		contains "$output" "cannot check GPU jobs" "cannot look up"
		hold --nodes=1
	done
	with_on_error admit
	hold --gres=gpu:2
	contains "$(tail -n 5 "$LOG")" "admitted a job unchecked" "cannot look up"
	directory_is fine
	refused policy-max-gpus --gres=gpu:2
	hold --gres=gpu:1
}

@test "a policy on users does not let a job or an update pass for want of a name" {
	job=$(hold --nodes=1 --gres=gpu:1)
	write_site "policies: [{name: cap, when: {user: [$(as_user id -un)]}, max_gpus: 1}]"
	directory_is users-lost
	run ! hold --gres=gpu:2
	contains "$output" "knows no such user"
	run ! update "$job" NumNodes=2-2
}

@test "a look-up that hangs holds up no job, and its late answer counts" {
	directory_is hung
	SECONDS=0
	for _ in {1..30}; do
		run ! hold --gres=gpu:2
		contains "$output" "has not answered yet"
	done
	((SECONDS < 15))
	directory_is fine
	await 30 is_capped
}

@test "a user who is known already, or of no interest to any policy, needs no answer" {
	hold --gres=gpu:1
	directory_is hung
	refused policy-max-gpus --gres=gpu:2
	write_site 'policies: [{name: cap, max_gpus: 1}]'
	refused policy-max-gpus --gres=gpu:2
	hold --gres=gpu:1
}

@test "the controller outlives a look-up that ends after Slurm has dropped the script" {
	directory_is hung
	run ! hold --gres=gpu:2
	use_script 'function slurm_job_submit() return 0 end' 'function slurm_job_modify() return 0 end'
	hold --gres=gpu:2
	directory_is fine
	sleep 1
	controller_answers
}

@test "the doctor finds a look-up that fails" {
	directory_is down
	run -1 smoe doctor --json
	contains "$(json '.findings[] | select(.rule == "user-lookup") | .message')" "cannot look up"
	directory_is fine
	run smoe doctor
	lacks "$output" user-lookup
}
