#!/usr/bin/env bats
# A step is tuned and judged by its own command. differential.bats has more for --moe-recipe=script.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/ranks
load ../lib/scripts

SMALL=--moe-recipe=qwen3-30b-gb200-8-bf16
QUEUES=CUDA_DEVICE_MAX_CONNECTIONS

setup_file() {
	use_topology gb200.xml
	start_cluster --nodes 2
}

setup() {
	enter_probed_directory
	ln -s probe python
	ln -s probe torchrun
	PATH=$PWD:$PATH
	export SOUND="$TRAINER --global-batch-size 64 --expert-model-parallel-size 4"
	printf '%s\n' 'hardware: {gpu: h100, gpus: 8, gpus_per_node: 4}' 'parallel: {ep: 4}' >hopper.yaml
}

@test "a filled-in task count reaches only the trainer, rehearsed or not" {
	local rehearse
	script '#SBATCH -N2 --gpus-per-node=4' 'srun hostname | wc -l' 'srun $SOUND' 'echo ${SLURM_NTASKS-none}'
	for rehearse in yes no; do
		rm -f seen.*
		run_job --moe-recipe=script --moe-set=gpu=gb200 --moe-rehearse=$rehearse job.sh
		equal "$(xargs <out) $(saw seen.7 WORLD_SIZE) $(saw seen.7 LOCAL_RANK) $(saw seen.7 $QUEUES)" "2 none 8 3 32"
		[[ $(saw seen.7 SMOE_CPUS) == [0-9]* ]]
		contains "$(cat err)" "a trainer on 8 tasks: TP 1" "smoe adds $QUEUES=32"
	done
}

@test "a second script that asks for its place is given it, and keeps its own port" {
	local rehearse
	printf '%s\n' '#!/bin/bash' 'start=(python)' \
		'[[ -z ${RANK:-} ]] && start=(torchrun --nnodes 2 --nproc-per-node 4 --node-rank "${NODE_RANK:-0}"' \
		'--master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${MASTER_PORT:-29500}")' \
		'echo "${start[0]}"; exec "${start[@]}" '"${SOUND#python}" >train
	chmod 755 train
	script '#SBATCH -N2 --gpus-per-node=4' 'srun ./train'
	for rehearse in yes no; do
		run_job --moe-recipe=script --moe-rehearse=$rehearse --ntasks-per-node=4 job.sh
		equal "$(sort -u out) $(saw seen.7 RANK) $(saw seen.7 WORLD_SIZE)" "python 7 8"
		[[ $(saw seen.7 MASTER_PORT) == [0-9]* ]]
		run_job --moe-recipe=script --moe-rehearse=$rehearse job.sh
		equal "$(xargs <out) $(saw seen.1 NODE_RANK) $(saw seen.1 MASTER_PORT)" "torchrun torchrun 1 <unset>"
		equal "$(saw seen.1 MASTER_ADDR)" "$(node_address n1)"
	done
}

@test "a heterogeneous job runs as it would without the option, and is told so" {
	local size=(-N1 --gpus-per-node=4)
	script "#SBATCH ${size[*]}" '#SBATCH hetjob' "#SBATCH ${size[*]}" 'srun --het-group=0,1 $SOUND'
	run_job --moe-recipe=script job.sh
	await 60 queue_is_empty
	equal "$(grep -c smoe submit) $(echo seen.*) $(saw seen.1 SMOE_RECIPE)" "1 seen.0 seen.1 <unset>"
	script true
	run -0 as_user sbatch --hold --moe-recipe=script "${size[@]}" : "${size[@]}" job.sh
	contains "$output" "warning: smoe: this job is heterogeneous"
}

@test "a bad layout that no rehearsal saw is refused at its step, and the script goes on" {
	script '#SBATCH -N2 --gpus-per-node=4' 'srun $SOUND --expert-model-parallel-size 3 || echo refused'
	run_job --moe-recipe=script --moe-rehearse=no job.sh
	equal "$(cat out) $(echo seen.*)" "refused seen.*"
	contains "$(cat err)" "[experts-ep]"
}

@test "under a named recipe, an evaluation and a conversion are not held to its layout" {
	script 'set -e' 'PROBE_NAME=converted srun -N1 -n1 torchrun --nproc-per-node 4 convert.py --tp 1' \
		'PROBE_NAME=scored srun -N1 -n4 python run_eval.py --tensor-model-parallel-size 3' 'echo done'
	run_job $SMALL job.sh
	equal "$(cat out) $(saw converted.0 NCCL_NVLS_ENABLE) $(saw scored.3 RANK)" "done 0 3"
	lacks "$(cat submit err)" world- command-differs
}

@test "under a named recipe, what the script defaults, unsets or numbers stays the script's" {
	script "export $QUEUES=\${$QUEUES:-1} LOCAL_RANK=0" 'unset NCCL_NVLS_ENABLE' 'srun ./probe'
	run_job $SMALL job.sh
	equal "$(saw seen.7 $QUEUES) $(saw seen.7 NCCL_NVLS_ENABLE) $(saw seen.7 LOCAL_RANK) $(saw seen.7 RANK)" "1 <unset> 0 7"
	equal "$(saw seen.7 NCCL_GRAPH_REGISTER)" 0
	contains "$(cat err)" "$QUEUES (left to the script)"
}

@test "under a named recipe, each trainer gets the variables that its own flags need" {
	script 'for tp in 1 2; do PROBE_NAME=tp$tp srun $SOUND --tensor-model-parallel-size $tp; done'
	run_job --moe-recipe=hopper.yaml job.sh
	equal "$(saw tp1.7 $QUEUES) $(saw tp2.7 $QUEUES)" "8 1"
	lacks "$(cat submit err)" env-
}

@test "under a named recipe, one step for each node is one job of torchrun" {
	script 'for i in 0 1; do' 'LAUNCH="torchrun --nnodes 2 --nproc-per-node 4 --node-rank $i --master-addr n1"' \
		'PROBE_NAME=node$i srun -N1 -n1 $LAUNCH ${SOUND#python} --expert-model-parallel-size 8 &' 'done' wait
	run_job --moe-recipe=hopper.yaml --moe-set=ep=8 --ntasks-per-node=1 job.sh
	equal "$(saw node0.0 NODE_RANK) $(saw node1.0 NODE_RANK) $(saw node1.0 $QUEUES)" "<unset> <unset> 8"
	lacks "$(cat submit err)" world-
}

@test "NCCL's own file beats a derived value, but not an override" {
	printf '%s\n' NCCL_NVLS_ENABLE=1 NCCL_GRAPH_REGISTER=1 >nccl.conf
	script 'srun ./probe'
	NCCL_CONF_FILE=$PWD/nccl.conf run_job --moe-recipe=hopper.yaml --moe-set=env.NCCL_GRAPH_REGISTER=0 job.sh
	equal "$(saw seen.7 NCCL_NVLS_ENABLE) $(saw seen.7 NCCL_GRAPH_REGISTER)" "<unset> 0"
}

@test "a script that submits itself keeps its recipe and its overrides" {
	script '[[ $LINK ]] || LINK=2 sbatch -o out2 -e err2 "$0"' 'PROBE_NAME=link${LINK:-1} srun ./probe'
	run_job $SMALL --moe-set=ep=4 job.sh
	await 60 queue_is_empty
	equal "$(saw link2.7 SMOE_EP) $(saw link2.7 SMOE_RECIPE)" "4 ${SMALL#*=}"
	lacks "$(cat err)" nested-job
}
