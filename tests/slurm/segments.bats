#!/usr/bin/env bats
# 72 nodes in four of Slurm's blocks of 18, on the releases that have segments.
# shellcheck disable=SC2154

load ../lib/ranks

export WIDE=--moe-recipe=qwen3-235b-gb200-128

setup_file() {
	slurm_at_least 24.05 || return 0
	mkdir -p "$CLUSTER"
	printf '%s\n' 'BlockName=a Nodes=n[1-18]' 'BlockName=b Nodes=n[19-36]' \
		'BlockName=c Nodes=n[37-54]' 'BlockName=d Nodes=n[55-72]' BlockSizes=18 >"$CLUSTER/topology.conf"
	start_cluster --nodes 72 --conf TopologyPlugin=topology/block
}

setup() {
	needs_slurm 24.05
	enter_probed_directory
}

teardown() {
	! slurm_at_least 24.05 || leave_cluster_idle
}

@test "the filled segment keeps Ultra's groups in their racks" {
	script 'srun --ntasks-per-node=1 ./pretrain_gpt.py'
	run_job "$ULTRA" job.sh
	contains "$(cat submit)" "--segment=16"
	contains "$(as_user smoe check nemotron3-ultra-256 --json)" "the smallest safe one, 4"
	lacks "$(cat submit err)" group-spans-domains segment-unsupported segment-choice
	equal "$(cat seen.* | grep ^SLURM_TOPOLOGY_ADDR= | cut -d. -f1 | sort | uniq -c | awk '{ print $1 }' | xargs)" "16 16 16 16"
	equal "$(grep -c '^smoe: racks: .* | .* | .* | ' err)" 1
}

@test "EP 32 on 72 nodes gets a segment of 8, not the largest divisor" {
	run as_user sbatch --test-only "$WIDE" --moe-set=pp=1,gbs=1152 --moe-skip=memory-floor -N 72 --wrap true
	contains "$output" "--segment=8"
}

@test "a user's segment that cuts a group is refused, naming those that work" {
	run -1 as_user sbatch "$ULTRA" --segment=2 --wrap true
	contains "$output" "[segment-splits-group]" "4, 8 or 16" "try --segment=16"
	held "$ULTRA" --segment=4
	lacks "$(cat submit)" "--segment"
}

@test "Slurm's blocks stand in where the site names no domains" {
	script 'srun --ntasks-per-node=1 ./pretrain_gpt.py'
	run_job "$WIDE" --moe-set=pp=1,gbs=96 --moe-skip=memory-floor -w 'n[1-24]' job.sh
	contains "$(grep error err)" "1 of 3 HybridEP groups" "ranks 64-95 on n[17-18] | n[19-24]"
	[[ ! -e seen.0 ]]
}

@test "a segment that is larger than the job is cut to it, so that the job starts" {
	script 'srun ./probe'
	run_job --moe-recipe=qwen3-30b-gb200-8-bf16 --segment=16 job.sh
	contains "$(cat submit)" --segment=2
	run_job --moe-recipe=qwen3-30b-gb200-8-bf16 --moe-set=segment=16 job.sh
	contains "$(cat submit)" --segment=2
	equal "$(job_field "$JOB" JobState)" COMPLETED
}

@test "smoe submit writes the script that the manual shows" {
	prints_as_shown docs/launcher.md 1
}
