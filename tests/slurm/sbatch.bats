#!/usr/bin/env bats
# The main job on 64 nodes: what sbatch fills in and refuses, and what 256 ranks get.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/ranks

setup_file() {
	use_topology gb200.xml
	start_cluster --nodes 64
}

refused() {
	run -1 --separate-stderr as_user sbatch "$@" --wrap true
	equal "$output" ""
	queue_is_empty
}

@test "one option runs 256 tuned ranks on 64 nodes for an unprivileged user" {
	script 'srun ./probe'
	run_job "$ULTRA" job.sh
	equal "$(grep -c 'filled in' submit)" 1
	contains "$(cat submit)" "--nodes=64 --ntasks=256 --ntasks-per-node=4 --gpus-per-node=4 --exclusive --mem=0"
	equal "$(job_field "$JOB" JobState)" COMPLETED
	equal "$(find . -name 'seen.*' | wc -l)" 256
	for variable in CUDA_DEVICE_MAX_CONNECTIONS=32 NCCL_GRAPH_REGISTER=0 NCCL_NVLS_ENABLE=0 \
		PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True TORCH_NCCL_HIGH_PRIORITY=1 \
		TORCH_NCCL_AVOID_RECORD_STREAMS=1 NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN=16 \
		NUM_OF_TOKENS_PER_CHUNK_COMBINE_API=128 NVLINK_DOMAIN_SIZE=72 USE_MNNVL=1 \
		NVTE_FWD_LAYERNORM_SM_MARGIN=20 NVTE_BWD_LAYERNORM_SM_MARGIN=20 NVTE_CPU_OFFLOAD_V1=1 \
		NVTE_CUTEDSL_FUSED_GROUPED_MLP=1 WORLD_SIZE=256 "MASTER_ADDR=$(node_address n1)" \
		CUDA_DEVICE_ORDER=PCI_BUS_ID \
		"MASTER_PORT=$(saw seen.0 MASTER_PORT)" SMOE_RECIPE=nemotron3-ultra-256 SMOE_TP=4 \
		SMOE_PP=4 SMOE_CP=1 SMOE_EP=16 SMOE_ETP=1 SMOE_DP=16 CUDA_VISIBLE_DEVICES=0,1,2,3; do
		equal "$variable $(grep -lxF "$variable" seen.* | wc -l)" "$variable 256"
	done
	run awk -F= 'FNR == 1 { rank = substr(FILENAME, 6) } { seen[rank, $1] = $2 }
		END {
			for (r = 0; r < 256; r++)
				if (seen[r, "RANK"] != r || seen[r, "LOCAL_RANK"] != r % 4 ||
				    seen[r, "SLURMD_NODENAME"] != "n" (int(r / 4) + 1) ||
				    seen[r, "SMOE_CPUS"] != seen[r, "cpus"] || seen[r, "policy"] !~ /^bind:/)
					print "wrong rank " r
		}' seen.*
	equal "$output" ""
}

@test "the README's commands print what it shows" {
	example README.md sh 1 >train.sh
	prints_as_shown README.md 1 as_user
	example docs/users.md sh 2 >job.sh
	run -0 as_user sbatch --hold --moe-recipe=nemotron3-ultra-256 job.sh
	lacks "$output" job.sh
}

@test "a model goes from its config.json to a running job, as the manual shows" {
	ln -s probe python
	example docs/new-model.md json 1 >config.json
	example docs/new-model.md sh 1 | sed 's/python/.\/python/' >job.sh
	prints_as_shown docs/new-model.md 3
	prints_as_shown docs/new-model.md 4 as_user
	await 120 queue_is_empty
	equal "$(find . -name 'seen.*' | wc -l)" 32
	contains "$(cat seen.0)" "--num-layers 46" "--expert-model-parallel-size 32"
}

@test "sbatch warns of the peak, with cures in its own spelling, and submits" {
	run -0 as_user sbatch "$ULTRA" --moe-set=mbs=4 --hold --wrap true
	contains "$output" "[memory-peak]" "warning: smoe: try --moe-set=mbs=2 or " "--nodes=128"
}

@test "the user's guide's job scripts run as written" {
	ln -s probe python
	install -m 755 "$SMOE_SOURCE/tests/lib/torchrun" torchrun
	example docs/users.md sh 2 >job.sh
	PATH=$PWD:$PATH run_job "$ULTRA" job.sh
	equal "$(saw seen.255 RANK)" 255
	rm seen.*
	example docs/users.md sh 3 >job.sh
	PATH=$PWD:$PATH run_job job.sh
	lacks "$(cat submit err)" error torchrun-per-gpu command-differs
	equal "$(saw seen.255 RANK) $(saw seen.255 SMOE_DP)" "255 16"
	equal "$(saw seen.255 SMOE_CPUS)" "$(saw seen.255 cpus)"
}

@test "63 nodes are refused with the arithmetic and counts that work" {
	refused "$ULTRA" -N 63
	contains "$stderr" "63 nodes x 4 GPUs = 252 ranks" "TP 4 x PP 4 = 16 [world-dense-grid]" \
		"try --nodes=64"
}

@test "the size is checked however it is asked for" {
	for request in "-n 252" "--gpus=252" "-G gb200:252" "-N 63 --gres=gpu:4" "-N 63 --exclusive" \
		"-N 63 --gpus-per-node=gb200:4" "-n 252 --gpus-per-task=1" "-N 42 --gres=gpu:gb200:3" \
		"-n 63 --ntasks-per-node=1" "-w n[1-63]" "-N 63 --ntasks-per-node=1 --gpus-per-task=4"; do
		read -ra options <<<"$request"
		refused "$ULTRA" "${options[@]}"
		contains "$request: $stderr" "[world-dense-grid]"
	done
	SBATCH_GPUS=252 refused "$ULTRA"
	contains "$stderr" "[world-dense-grid]"
	SBATCH_GPUS_PER_NODE=3 refused "$ULTRA" -N 10
	contains "$stderr" "10 nodes x 3 GPUs"
}

@test "only what is unset is filled" {
	for request in "-N 32" "-n 128" "--gpus=128" "-N 32 --gres=gpu:gb200:4" "-n 128 --gpus-per-task=1" \
		"-w n[1-32]" "-N 32 --ntasks-per-node=4"; do
		read -ra options <<<"$request"
		held "$ULTRA" "${options[@]}"
		equal "$request: $(shape "$JOB")" "$request: 32 128"
		contains "$(cat submit)" "[gpu-count]"
		[[ $request != *gpu* ]] || lacks "$(grep 'filled in' submit)" "--gpus-per-node"
	done
	held "$ULTRA" --mem=500 --ntasks-per-node=1 --cpus-per-task=8
	equal "$(shape "$JOB") $(job_field "$JOB" MinMemoryNode) $(job_field "$JOB" CPUs/Task)" "64 64 500M 8"
}

@test "part of a node is not made exclusive" {
	echo 'hardware: {gpu: gb200, gpus: 2}' >two.yaml
	held --moe-recipe=two.yaml
	contains "$(cat submit)" "--nodes=1 --ntasks=2 --ntasks-per-node=2 --gpus-per-node=2"
	lacks "$(cat submit)" --exclusive --mem
}

@test "every fix can be pasted onto the command" {
	for request in "-N 63" "-n 252" "--gpus=gb200:252" "--moe-set=pp=8" "--moe-set=ep=48" "-N 48"; do
		read -ra options <<<"$request"
		refused "$ULTRA" "${options[@]}"
		fixes=${stderr##*smoe: try }
		while read -r fix; do
			# This cluster is too small for some of them, which is for Slurm to say.
			run eval "as_user sbatch --test-only $ULTRA $request $fix --wrap true"
			contains "$output" "filled in"
		done <<<"${fixes// or /$'\n'}"
	done
}

@test "a node range is refused, naming the counts in it that work" {
	refused "$ULTRA" -N 20-64
	contains "$stderr" "[node-range]" "32 or 64"
}

@test "the wrong GPU, task count, recipe or option is refused" {
	refused "$ULTRA" --gpus-per-node=h100:4
	contains "$stderr" "tuned for gb200" "[gpu-type]"
	refused "$ULTRA" --ntasks-per-node=2
	contains "$stderr" "[tasks-per-node]" "--ntasks-per-node=4"
	refused --moe-recipe=nemotron-ultra-256
	contains "$stderr" "did you mean nemotron3-ultra-256?"
	refused --moe-set=tp=2
	contains "$stderr" "add --moe-recipe"
	refused "$ULTRA" --moe-set=epp=2
	contains "$stderr" "did you mean ep?"
	refused "$ULTRA" --moe-bind=socket
	refused "$ULTRA" --moe-skip=world-dense-grd
	refused --moe-recipe=inherit
	printf 'parallel:\n  tp: 4x\n' >bad.yaml
	refused --moe-recipe=bad.yaml
	contains "$stderr" "bad.yaml:2: tp:"
}

@test "a heterogeneous job is refused whichever part names the recipe" {
	script true
	run -1 as_user sbatch "$ULTRA" -N 32 : -N 1 job.sh
	contains "$output" "[heterogeneous-job]"
	run -1 as_user sbatch -N 1 : "$ULTRA" -N 32 job.sh
	contains "$output" "[heterogeneous-job]"
	queue_is_empty
}

@test "a skipped rule becomes a warning" {
	held "$ULTRA" -N 48 --moe-skip=gbs-divisible
	contains "$(cat submit)" "warning" "(skipped) [gbs-divisible]"
}

@test "the option works as a directive and in a script on standard input" {
	script "#SBATCH $ULTRA" '#SBATCH --moe-set=ep=8' '#SBATCH -N 32' true
	JOB=$(as_user sbatch --parsable -H job.sh)
	equal "$(shape "$JOB")" "32 128"
	JOB=$(as_user sbatch --parsable -H -N 16 < <(cat job.sh))
	equal "$(shape "$JOB")" "16 64"
}

@test "salloc and srun fill and refuse as sbatch does" {
	run -1 as_user salloc "$ULTRA" -N 63 true
	contains "$output" "[world-dense-grid]"
	run -1 as_user srun "$ULTRA" -N 63 true
	contains "$output" "[world-dense-grid]"
	queue_is_empty
	run -0 as_user salloc --moe-recipe=qwen3-30b-gb200-8-bf16 --moe-set=routing=forced-balance sh -c 'echo "shell $SMOE_EP $USE_MNNVL"; srun ./probe'
	contains "$output" "shell 8 1" "[forced-routing]"
	equal "$(saw seen.7 RANK) $(saw seen.7 WORLD_SIZE) $(saw seen.7 USE_MNNVL)" "7 8 1"
	rm seen.*
	run -0 as_user srun --moe-recipe=qwen3-30b-gb200-8-bf16 ./probe
	equal "$(saw seen.7 RANK) $(saw seen.7 WORLD_SIZE) $(saw seen.7 USE_MNNVL)" "7 8 1"
}

@test "the site says how GPUs are asked for, and whether nodes are whole" {
	echo 'partitions: {default: {gpu_request: gres, whole_nodes: no}}' >"$SITE"
	held "$ULTRA"
	contains "$(cat submit)" "--gres=gpu:4"
	lacks "$(cat submit)" --exclusive --mem
	echo 'partitions: {batch: {gpu_request: none}}' >"$SITE"
	held "$ULTRA" -p batch
	lacks "$(cat submit)" --gres --gpus
	contains "$(cat submit)" --exclusive
}

@test "a user's fatal variable is refused at submit, unless it is not exported" {
	NCCL_ALGO=Tree refused "$ULTRA" --moe-deterministic
	contains "$stderr" "NCCL_ALGO=Tree" "[env-determinism]" "--moe-set=env.NCCL_ALGO=Ring"
	refused "$ULTRA" --moe-deterministic --export=ALL,NCCL_ALGO=Tree
	NCCL_ALGO=Tree held "$ULTRA" --moe-deterministic --export=NIL
}

@test "a job without the option sees no difference, even with a broken site file" {
	echo 'locked_env: [' >"$SITE"
	script 'srun ./probe'
	run_job -N 1 -n 2 job.sh
	equal "$(cat submit err)" ""
	equal "$(shape "$JOB") $(saw seen.1 policy)" "1 2 default"
	run -1 grep -E '^(SMOE_(RECIPE|LEDGER)|SLURM_[^=]*(SMOE|smoe)|NCCL_|RANK=)' seen.1
	refused "$ULTRA"
	contains "$stderr" "$SITE:"
}

@test "a site file that others could replace is refused" {
	chmod 666 "$SITE"
	run -1 as_user sbatch "$ULTRA" --wrap true
	chmod 644 "$SITE"
	contains "$output" "writable by group or others"
}

@test "the plugin exports only what Slurm looks for, and links no hwloc" {
	run -0 env LC_ALL=C nm -D --defined-only --format=just-symbols "$PLUGIN"
	equal "${lines[*]}" "plugin_name plugin_type plugin_version slurm_spank_exit slurm_spank_init slurm_spank_init_post_opt slurm_spank_local_user_init slurm_spank_task_init slurm_spank_user_init spank_plugin_version"
	run -0 nm -D --defined-only --format=just-symbols "$SMOE_PREFIX/lib/smoe/topology.so"
	equal "$output" smoe_topology
	run -0 readelf -d "$PLUGIN" "$SMOE_PREFIX/bin/smoe"
	lacks "$output" libhwloc libslurm
}

@test "rows of smoe fit are submitted by their numbers" {
	local fit=(smoe fit nemotron3-ultra-256 --gpus 128) row
	script 'echo "$SMOE_TP $SMOE_PP $SMOE_EP $SMOE_DP $SLURM_JOB_NUM_NODES" >layout'
	for row in 1 2 3; do
		run_job "$ULTRA" --moe-set="$("${fit[@]}" --row $row)" job.sh
		equal "$(cat layout)" "$("${fit[@]}" --json |
			jq -r ".layouts[$row - 1].plan | [.tp, .pp, .ep, .dp, .nodes] | join(\" \")")"
	done
}
