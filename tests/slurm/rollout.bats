#!/usr/bin/env bats
# Bringing the policy in, editing it, and what the controller does when something is broken.

load ../lib/controller

setup_file() {
	start_controller
}

# with_settings 'on_error = "admit"': a fresh start of the script, which forgets the last good policy.
with_settings() {
	use_script "smoe = { site = '$SITE', ${1-} }" "dofile('$SCRIPT')"
}

setup() {
	enter_test_directory
	chmod 755 "$CLUSTER" "$RECIPES"
	rm -f "$SITE" "$RECIPES"/*
	write_site "$PRODUCTION"
	with_settings
	LOGGED=$(wc -l <"$LOG")
}

new_log() {
	tail -n "+$((LOGGED + 1))" "$LOG" | grep 'smoe:'
}

LARGE=(--nodes=2 --gpus-per-node=4)

@test "mode warn admits the job, and tells the user and the log what it would have refused" {
	write_site 'mode: warn' "$PRODUCTION"
	run -0 hold "${LARGE[@]}"
	contains "$output" "policy 'production' would refuse this job" "[policy-require-recipe]"
	contains "$(new_log)" "smoe: warned user=" "would refuse"
	job=$(hold --nodes=1 --gres=gpu:4)
	update "$job" NumNodes=4-4
	contains "$(new_log)" "warned update of job=$job" "[policy-max-gpus]"
}

@test "a warned job can be found from its line in the log, and is not bounded" {
	write_site 'mode: warn' "$PRODUCTION"
	job=$(hold --job-name='my run' --ntasks=4 --gres=gpu:4 2>said)
	contains "$(cat said)" "policy 'production' would limit this job to 1 node"
	reference=$(new_log | grep -oP 'smoe: warned .* name=my%20run \Kref=\w+')
	equal "$(squeue -h -O JobID,admin_comment:200 | grep -F "warned;$reference" | cut -d ' ' -f 1)" "$job"
	equal "$(job_field "$job" NumNodes)" "$(job_field "$(hold --partition=free --ntasks=4 --gres=gpu:4)" NumNodes)"
}

@test "a field that is too long for Slurm is refused before it is read" {
	long=$(printf 'gpu:1,%.0s' {1..5000})
	refused size-limit "--gres=${long}gpu:1"
	refused size-limit --gres=gpu:1 "--qos=$long"
	update_refused size-limit "$(hold --gres=gpu:1)" "Features=$long"
}

@test "a lack of memory at any point goes by on_error, and the next job is judged" {
	lacks "$(nm -D --undefined-only "$SMOE_PREFIX/lib/smoe/controller.so")" abort
	restart_controller env "FAIL_ALLOCATION=$CLUSTER/fail" "LD_PRELOAD=$SMOE_BUILD/tests/slurm/plugins/.libs/hungry.so"
	for ((number = 1; ; number += 7)); do
		touch "$SITE" "$RECIPES/small.yaml" # so that both are read again
		echo "$number" >"$CLUSTER/fail"
		run as_user sbatch --hold --moe-recipe=small --wrap true
		((status)) || break
		contains "$number: $output" "cannot check GPU jobs" "out of memory"
		as_user sbatch --hold --quiet --moe-recipe=small --wrap true 2>/dev/null
	done
	((number > 100))
	echo 1 >"$CLUSTER/fail"
	hold --nodes=1
	restart_controller
}

@test "a site file that is missing at a restart goes by on_error, and an empty one means no policy" {
	rm "$SITE"
	restart_controller
	run ! hold --gres=gpu:1
	contains "$output" "cannot check GPU jobs" "$SITE"
	: >"$SITE"
	hold "${LARGE[@]}"
}

@test "mode warn records a forged plan as the user's own, and still refuses a job that cannot run" {
	write_site 'mode: warn' "$PRODUCTION"
	plan=$(real_plan --moe-recipe=small)
	job=$(CARRIED_PLAN=$(resealed "${plan/key.tp=2/key.tp=4}") hold "${LARGE[@]}" 2>said)
	contains "$(cat said)" "would refuse" "[policy-plan]"
	contains "$(job_field "$job" AdminComment)" "origin=user"
	CARRIED_PLAN=$plan refused world-expert-grid --nodes=3 --gpus-per-node=4
}

@test "each decision is one line of the log, and other jobs leave none" {
	hold --nodes=4
	hold --gres=gpu:1
	run ! hold --nodes=4 --gres=gpu:4
	equal "$(new_log | grep -oE 'smoe: (admitted|refused)' | xargs)" "smoe: admitted smoe: refused"
}

@test "edits take effect at once, even of the same size within a second" {
	for most in 1 3 1 3; do
		write_site "policies: [{name: cap, max_gpus: $most}]"
		run hold --gres=gpu:2
		equal "$status" $((most < 2))
	done
}

@test "an edit to a recipe, or a new one in its place, takes effect at once" {
	plan=$(real_plan --moe-recipe=small)
	sed -i 's/gbs: 64/gbs: 32/' "$RECIPES/small.yaml"
	CARRIED_PLAN=$plan refused policy-plan "${LARGE[@]}"
	as_user sbatch --hold --moe-recipe=small --wrap true
	as_user sbatch --hold -p free --moe-recipe=qwen3-30b-gb200-8-bf16 --wrap true
	echo '{extends: qwen3-30b-gb200-8-bf16, seq: 2048}' >"$RECIPES/qwen3-30b-gb200-8-bf16.yaml"
	job=$(as_user sbatch --parsable --hold -p free --moe-recipe=qwen3-30b-gb200-8-bf16 --wrap true)
	contains "$(job_field "$job" AdminComment)" "origin=site"
}

@test "after a broken edit the last good policy holds, and the log says why once" {
	hold --gres=gpu:1
	echo 'polices: []' >"$SITE"
	refused policy-require-recipe "${LARGE[@]}"
	hold --gres=gpu:1
	equal "$(new_log | grep -c 'keeping the last good policy')" 1
	contains "$(new_log)" "$SITE:1: polices: unknown key; did you mean policies?"
	rm "$SITE"
	refused policy-require-recipe "${LARGE[@]}"
	write_site
	hold "${LARGE[@]}"
}

@test "with no good site file, GPU jobs are refused and all others run" {
	job=$(hold --nodes=1 --gres=gpu:1)
	echo 'mode: [' >"$SITE"
	with_settings
	for request in --gres=gpu:1 --gpus=1 --exclusive; do
		run ! hold "$request"
		contains "$output" "cannot check GPU jobs" "smoe doctor" "$SITE:"
	done
	CARRIED_PLAN=anything run ! hold
	run ! update "$job" NumNodes=2-2
	update "$job" JobName=renamed
	run -0 as_user srun --nodes=2 echo fine
	equal "$output" $'fine\nfine'
	((EUID != 0)) || sbatch --hold --gres=gpu:1 --wrap true
}

@test "on_error = admit lets them in and logs it" {
	echo 'mode: [' >"$SITE"
	with_settings 'on_error = "admit"'
	hold "${LARGE[@]}"
	contains "$(new_log)" "admitted a job unchecked" "$SITE:"
}

@test "a missing module goes by on_error too, and is picked up once it is there" {
	job=$(hold --nodes=1 --exclusive)
	with_settings "module = '$PWD/controller.so', on_error = 'admit'"
	hold "${LARGE[@]}"
	with_settings "module = '$PWD/controller.so'"
	run ! hold --gres=gpu:1
	contains "$output" "cannot check GPU jobs" "$PWD/controller.so"
	run ! update "$job" NumNodes=2-2
	update "$job" JobName=renamed
	update "$(hold --nodes=1)" NumNodes=2-2
	((EUID != 0)) || sbatch --hold --gres=gpu:1 --wrap true
	ln -s "$SMOE_PREFIX/lib/smoe/controller.so" .
	hold --gres=gpu:1
}

@test "a Lua error inside smoe's check goes by on_error" {
	use_script "smoe = { site = '$SITE' }" "dofile('$SCRIPT')" "slurm.log_info = nil"
	run ! hold --gres=gpu:1
	contains "$output" "cannot check GPU jobs"
	hold --nodes=1
}

@test "a site file or recipe that others could replace is refused, but a sticky directory is fine" {
	plan=$(real_plan --moe-recipe=small)
	chmod o+w "$RECIPES/small.yaml"
	CARRIED_PLAN=$plan refused policy-plan "${LARGE[@]}"
	contains "$output" "small.yaml is writable by group or others"
	with_settings
	chmod 777 "$CLUSTER"
	run ! hold --gres=gpu:1
	contains "$output" "$CLUSTER is writable by group or others"
	chmod 1777 "$CLUSTER"
	hold --gres=gpu:1
	needs_root
	chown nobody "$SITE"
	with_settings
	run ! hold --gres=gpu:1
	contains "$output" "is owned by uid"
}

@test "a site's own script runs first, keeps its comment and its refusals, and cannot fail open" {
	use_script 'function slurm_job_submit(job)
			if job.name == "banned" then return slurm.ESLURM_INVALID_TIME_LIMIT end
			if job.name == "crash" then error("a fault of our own") end
			if job.name == "moved" then job.partition = "batch" end
			job.admin_comment = "ticket-7"
			return slurm.SUCCESS
		end
		function slurm_job_modify() return slurm.SUCCESS end' \
		"smoe = { site = '$SITE' }" "dofile('$SCRIPT')" 'return slurm.SUCCESS'
	job=$(as_user sbatch --parsable --hold --moe-recipe=small --wrap true)
	contains "$(scontrol show job "$job")" "AdminComment=ticket-7 smoe:recipe=small;"
	run ! hold --job-name=banned
	contains "$output" "time limit"
	refused policy-require-recipe --job-name=moved --partition=free "${LARGE[@]}"
	refused policy-require-recipe --job-name=crash "${LARGE[@]}"
}

@test "a copy of the installed script finds its module and the installation's site file, which must exist" {
	default=$SMOE_PREFIX/etc/smoe/site.yaml
	use_script "$(cat "$SCRIPT")"
	run ! hold --gres=gpu:1
	contains "$output" "cannot check GPU jobs" "$default"
	hold --nodes=1
	install -D -m 644 /dev/null "$default"
	job=$(as_user sbatch --parsable --hold --moe-recipe=qwen3-30b-gb200-8-bf16 -p free --wrap true)
	rm "$default"
	contains "$(job_field "$job" AdminComment)" "recipe=qwen3-30b-gb200-8-bf16;origin=builtin"
	use_script "$(sed "s|^local site = nil|local site = '$SITE'|" "$SCRIPT")"
	refused policy-require-recipe "${LARGE[@]}"
}

@test "the module exports only its entry, and links no Lua" {
	module=$SMOE_PREFIX/lib/smoe/controller.so
	equal "$(nm -D --defined-only "$module" | awk '{ print $3 }' | xargs)" luaopen_smoe
	lacks "$(readelf -d "$module")" liblua libslurm libhwloc
}

@test "queued jobs survive a restart of the controller, with their plan and their limits" {
	# shellcheck disable=SC2016 # for the job's shell
	job=$(as_user sbatch --parsable --hold --moe-recipe=small -o out --wrap 'echo "$SMOE_RECIPE $SMOE_EP"')
	exclusive=$(hold --nodes=1 --exclusive)
	comment=$(job_field "$job" AdminComment)
	restart_controller
	equal "$(job_field "$job" AdminComment)" "$comment"
	update_refused world-expert-grid "$job" NumNodes=3-3
	update_refused policy-require-recipe "$exclusive" NumNodes=2-2
	as_user scontrol release "$job"
	await 120 has_left_queue "$job"
	equal "$(tail -n 1 out)" "small 8"
}

@test "an update that makes the controller read the site file succeeds" {
	job=$(hold --nodes=1 --gres=gpu:1)
	restart_controller
	update "$job" Partition=free
	write_site
	update "$job" Partition=batch
}

@test "the guide's command holds the queued recipe jobs and no others" {
	recipe=$(as_user sbatch --parsable --begin=now+1hour --moe-recipe=small --wrap true)
	other=$(as_user sbatch --parsable --begin=now+1hour --gres=gpu:1 -n2 --wrap true)
	eval "$(grep 'xargs -r scontrol hold' "$SMOE_SOURCE/docs/admins.md")"
	equal "$(job_field "$recipe" Reason)" JobHeldAdmin
	lacks "$(job_field "$other" Reason)" Held
}
