#!/usr/bin/env bats
# On a Slurm that does not export its option table.
# shellcheck disable=SC2154

load ../lib/ranks

setup_file() {
	copy_installation
	install -m 755 "$SMOE_BUILD/tests/slurm/plugins/.libs/blind.so" "$OWN_MODULES/client.so"
	start_cluster --nodes 2
}

@test "sbatch prints the options to pass, and with them the job runs tuned" {
	held --moe-recipe=qwen3-30b-gb200-8-bf16
	equal "$(shape "$JOB")" "1 1"
	advice=$(cat submit)
	contains "$advice" "pass --nodes=2 --ntasks=8 --ntasks-per-node=4 --gpus-per-node=4 --exclusive --mem=0"
	read -ra options <<<"${advice##*; pass }"
	slurm_at_least 24.05 || unset 'options[-1]' # the segment
	run_job --moe-recipe=qwen3-30b-gb200-8-bf16 "${options[@]}" --wrap 'srun ./pretrain_gpt.py'
	equal "$(saw seen.7 RANK) $(saw seen.7 SMOE_DP) $(saw seen.7 USE_MNNVL)" "7 8 1"
}

@test "a wrong size is caught when the step starts" {
	run_job --moe-recipe=qwen3-30b-gb200-8-bf16 -N 1 --ntasks-per-node=4 --gres=gpu:4 --wrap 'srun ./pretrain_gpt.py'
	contains "$(cat err)" "[world-expert-grid]"
	[[ ! -e seen.0 ]]
}
