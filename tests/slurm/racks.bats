#!/usr/bin/env bats
# 72 nodes in four racks of 18, which only the site file knows of.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

# An expert group of 32 ranks, which is 8 nodes.
export WIDE=--moe-recipe=qwen3-235b-gb200-128

setup_file() {
	start_cluster --nodes 72
}

in_order() {
	echo 'partitions: {default: {nvlink_domains: ["n[1-18]", "n[19-36]", "n[37-54]", "n[55-72]"]}}' >"$SITE"
}

# Racks whose names take turns: n1 and n5 share one, n2 and n6 the next.
interleaved() {
	local rack
	echo 'partitions: {default: {nvlink_domains: [' >"$SITE"
	for rack in 1 2 3 4; do
		echo "  \"n[$(seq -s , "$rack" 4 72)]\"," >>"$SITE"
	done
	echo ']}}' >>"$SITE"
}

# eight NODES [SBATCH-ARGUMENT...]: a job with one expert group on these eight nodes.
eight() {
	run_job "$WIDE" --moe-set=pp=1,gbs=32 --moe-skip=memory-floor -w "$@" job.sh
}

@test "a Slurm without segments or blocks says that the step may be refused" {
	held "$ULTRA"
	contains "$(cat submit)" "may be refused" "[segment-unsupported]"
	lacks "$(cat submit)" segment-choice
	slurm_at_least 24.05 || lacks "$(cat submit)" "--segment="
}

@test "a group whose rack nothing tells is warned of, and one inside a node is not" {
	script 'srun ./pretrain_gpt.py' 'srun --moe-set=ep=4 ./pretrain_gpt.py 2>inside' 'srun hostname 2>>inside'
	run_job --moe-recipe=qwen3-30b-gb200-8-bf16 -w 'n[1-2]' job.sh
	contains "$(grep warning err)" "which rack holds n[1-2]" nvlink_domains "[racks-unknown]"
	lacks "$(cat inside)" racks-unknown
	[[ -e seen.7 ]]
	in_order
	run_job --moe-recipe=qwen3-30b-gb200-8-bf16 -w 'n[1-2]' job.sh
	lacks "$(cat err)" racks-unknown
}

@test "a HybridEP group over two racks is refused, naming ranks and nodes" {
	in_order
	script 'srun ./pretrain_gpt.py || echo refused' 'srun hostname | wc -l'
	eight 'n[15-22]'
	contains "$(cat submit)" "[segment-unfilled]"
	contains "$(grep error err)" "ranks 0-31 on n[15-18] | n[19-22]" "[group-spans-domains]"
	equal "$(xargs <out)" "refused 32"
	[[ ! -e seen.0 ]]
	eight 'n[19-26]'
	lacks "$(cat err)" group-spans-domains
	[[ -e seen.31 ]]
}

@test "with another dispatcher, or a smaller HybridEP domain, a split group is a warning" {
	in_order
	script 'srun --ntasks-per-node=1 --moe-set=dispatcher=alltoall ./pretrain_gpt.py' \
		'PROBE_NAME=halves srun --ntasks-per-node=1 --moe-set=env.NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN=16 ./pretrain_gpt.py'
	eight 'n[15-22]'
	equal "$(grep -c 'warning.*group-spans-domains' err)" 2
	[[ -e seen.7 && -e halves.7 ]]
}

@test "racks with interleaved names split a group of neighbours, and not one that is chosen" {
	interleaved
	script 'srun ./pretrain_gpt.py'
	eight 'n[1-8]'
	contains "$(grep error err)" "n[1,5] | n[2,6] | n[3,7] | n[4,8]"
	eight 'n[1,5,9,13,17,21,25,29]'
	lacks "$(cat err)" group-spans-domains
	[[ -e seen.31 ]]
}

@test "ranks dealt out cyclically are checked where they really are" {
	in_order
	script 'PROBE_NAME=block srun ./pretrain_gpt.py' 'srun -m cyclic ./pretrain_gpt.py'
	run_job --moe-recipe=qwen3-30b-gb200-8-bf16 -w 'n[17-20]' job.sh
	contains "$(grep error err)" "2 of 2 HybridEP groups"
	[[ -e block.15 && ! -e seen.0 ]]
}

@test "HybridEP across nodes that are each their own domain draws nothing" {
	echo 'partitions: {default: {nvlink_domains: [n1, n2, n3, n4]}}' >"$SITE"
	script 'srun ./pretrain_gpt.py'
	run_job --moe-recipe=qwen3-30b-h100-16 --gpus-per-node=4 -w 'n[1-4]' job.sh
	lacks "$(cat submit err)" group-spans-domains --segment "[segment"
	[[ -e seen.15 ]]
}
