#!/usr/bin/env bats
# Many mixed submissions against one slurmctld, with edits to the policy among them.
#   SMOE_SUBMISSIONS=10000 tests/run tests/slurm/endurance.bats    the full run
#   SMOE_VALGRIND=1 ...                                            slurmctld under valgrind

load ../lib/controller

setup_file() {
	start_controller
}

# Each kind of job is "its plan;the rule that it draws under the production policy;its options".
kinds_of_job() {
	cat <<-EOF
		;;--nodes=4
		;;--gres=gpu:4
		;;--partition=free --nodes=4 --exclusive
		;policy-require-recipe;--nodes=2 --gpus-per-node=4
		;policy-unbounded;--ntasks=100 --exclusive
		;size-limit;--gres=gpu:1 --account=$(printf %02000d 0)
		;policy-require-recipe;--nodes=1 --gres=gpu:4 : --nodes=1 --gres=gpu:4
		honest;;--nodes=2 --gpus-per-node=4
		honest;policy-max-gpus;--nodes=4 --gpus-per-node=4
		honest;world-expert-grid;--nodes=3 --gpus-per-node=4
		builtin;policy-recipe;--nodes=2 --gpus-per-node=4
		forged;policy-plan;--nodes=2 --gpus-per-node=4
		unknown;policy-plan;--nodes=2 --gpus-per-node=4
		cut;plan-damaged;--nodes=2 --gpus-per-node=4
	EOF
}

# expected MODE RULE: "STATUS RULE", as submit_all prints it. `open` is a site without policies.
expected() {
	case $1:$2 in
	*:) echo "0 " ;;
	warn:policy-* | enforce:policy-unbounded) echo "0 $2" ;;
	open:policy-*) echo "0 " ;;
	*) echo "1 $2" ;;
	esac
}

# Reads "PLAN-FILE OPTION..." lines. In a shell of its own, since bats traces every command.
submit_all() {
	# shellcheck disable=SC2016
	without_smoe bash -fc 'while read -r plan options; do
		unset CARRIED_PLAN
		[[ $plan == - ]] || { read -r CARRIED_PLAN <"$plan" && export CARRIED_PLAN; }
		said=$(sbatch --hold $options --wrap true 2>&1 </dev/null)
		status=$? rule=
		[[ ! $said =~ \[([a-z-]+)\] ]] || rule=${BASH_REMATCH[1]}
		echo "$status $rule"
	done'
}

resident_kib() {
	awk '/^VmRSS/ { print $2 }' "/proc/$(controller_pid)/status"
}

@test "every verdict is right, and the controller and the nodes are none the worse" {
	local total=${SMOE_SUBMISSIONS:-260} modes=(enforce warn open enforce broken) made=0 round=0
	write_site
	real_plan --moe-recipe=small >honest
	real_plan --moe-recipe=qwen3-30b-gb200-8-bf16 >builtin
	resealed "$(sed s/key.tp=2/key.tp=4/ honest)" >forged
	resealed "$(sed s/name=small/name=absent/ honest)" >unknown
	cut -c 1-50 honest >./cut
	[[ -z ${SMOE_VALGRIND-} ]] ||
		restart_controller valgrind --leak-check=full --show-leak-kinds=all --keep-debuginfo=yes \
			--num-callers=30 "--log-file=$PWD/valgrind.%p"
	for _ in 1 2 3 4; do kinds_of_job; done >kinds
	awk -F';' '{ print ($1 == "" ? "-" : $1), $3 }' kinds >requests
	for mode in enforce warn open; do
		while IFS=';' read -r _ rule _; do expected "$mode" "$rule"; done <kinds >"$mode.expected"
	done
	cp enforce.expected broken.expected # the last good policy holds

	for (( ; made < total; round++, made += $(wc -l <kinds))); do
		mode=${modes[round % ${#modes[@]}]}
		case $mode in
		open) write_site ;;
		broken) echo "policies: [$round" >"$SITE" ;;
		*) write_site "mode: $mode" "$PRODUCTION" ;;
		esac
		submit_all <requests | diff "$mode.expected" -
		job=$(hold --partition=free --ntasks=4 --gres=gpu:4)
		update "$job" Partition=batch
		scancel --quiet --state=pending
	done

	echo "# $made submissions, $round edits, slurmctld at $(resident_kib) KiB" >&3
	equal "$(grep -c 'cannot be checked' "$LOG")" 0
	run -0 without_smoe srun --nodes=4 true
	[[ -n ${SMOE_VALGRIND-} ]] || return 0
	# Another script makes Slurm close the old Lua state, and with it all that the module holds.
	use_script 'function slurm_job_submit() return 0 end' 'function slurm_job_modify() return 0 end'
	hold
	restart_controller
	contains "$(cat valgrind.*)" "HEAP SUMMARY"
	# Any block or error with a frame of ours, whether lost or still reachable.
	ours=$(grep -hE 'arena_|controller\.so|\((module|fields|admission[a-z_]*|site_cache|slurm_request|admin_comment|association|claim|decision|exposure|user_cache|unix_user|report|review[a-z_]*|tables)\.c:' valgrind.* | sort -u)
	equal "$ours" ""
}
