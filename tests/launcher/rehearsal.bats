#!/usr/bin/env bats
# Rehearsing a job script: reaching its trainer, what is certain, and what only a script shows.
# shellcheck disable=SC2016,SC2154

load ../lib/common
load ../lib/scripts

SOUND='$TRAINER --global-batch-size 64'
BROKEN='$TRAINER --global-batch-size 63'
STYLES=(arrays container bridge second submitter)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_trainers
	cp "$FIXTURES/scripts/model.env" .
}

# style NAME [SED-SCRIPT]
style() {
	sed -E "${2-}" "$FIXTURES/scripts/$1.sh" >job.sh
}

@test "a sound script of each style reaches its trainer, and draws nothing" {
	for name in "${STYLES[@]}"; do
		style "$name"
		check 0
		equal "$name: $(found)" "$name: "
		equal "$(json '[.plan.gpus, .plan.tp, .plan.gbs, .script.has_plan, .script.trainers[0].doubt]')" '[16,2,64,true,null]'
		[[ ! -e runs && ! -e node.sh ]]
	done
}

@test "a wrong TP, batch, node count or export in each style is reported" {
	for name in "${STYLES[@]}"; do
		style "$name" 's/^TP=.*/TP=3/'
		check 1
		contains "$name: $(found)" error:world-dense-grid
		style "$name" 's/^GBS=.*/GBS=60/'
		check 1
		equal "$name: $(found)" "$name: error:gbs-divisible"
		style "$name" 's/(--nodes[= ]|-N )2/\13/'
		check 1
		contains "$name: $(found)" error:gbs-divisible
		style "$name" 's/CONNECTIONS=1/CONNECTIONS=8/'
		# Megatron-Bridge does not make that check.
		if [[ $name == bridge ]]; then check 0; else check 1; fi
		contains "$name: $(found)" env-connections-tp
		contains "$(json .findings)" "CONNECTIONS=8"
	done
}

@test "a fault comes with its line, in the script or in a second one, and with a way out" {
	job 'echo one' "srun $BROKEN"
	run -1 smoe check job.sh
	contains "$output" "error: job.sh:4: global batch 63" "try: --global-batch-size 64 in the script"
	printf '#!/bin/bash\n\n\n\n%s\n' "$BROKEN" >inner.sh
	job 'srun bash inner.sh'
	run -1 smoe check job.sh
	contains "$output" "error: inner.sh:5: global batch 63"
	run -0 smoe check job.sh --skip gbs-divisible
}

@test "the script gets its arguments, the user's variables and the size that the options give" {
	style arrays
	TP=4 check 0 --nodes 4 large
	equal "$(json '.plan | [.gpus, .tp, .ep]')" '[32,4,8]'
	job 'echo "$1 $SLURM_JOB_NAME $SLURM_NTASKS $SLURM_GPUS_ON_NODE $SLURM_TASKS_PER_NODE"' \
		'srun -N1 -n2 printenv SLURM_NTASKS SLURM_PROCID'
	check 3 -- --flag
	equal "$(json .script.output)" "$(printf '%s\n' '--flag job.sh 16 8 8(x2)' 2 0)"
}

@test "a script that starts itself under srun is followed there" {
	job '[[ $SLURM_STEP_ID ]] || exec srun bash "$0"' "$BROKEN"
	check 1
	equal "$(found)" error:gbs-divisible
}

@test "with a recipe the script gets its variables, and is compared with it" {
	local recipe=qwen3-30b-gb200-8-bf16 line='srun python pretrain_gpt.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS'
	line+=' --mock-data --tokenizer-type NullTokenizer --train-iters 9 --eval-interval 9 --lr 1e-4'
	printf '#!/bin/bash\n#SBATCH --moe-recipe=%s --moe-set=routing=natural,mbs=2\n%s\n' $recipe "$line" >job.sh
	run -0 smoe check job.sh --json
	equal "$(found) $(json '.script.trainers[0].command | index("--num-experts") > 0')" " true"
	printf '#!/bin/bash\n%s\n' "$line --expert-model-parallel-size 3" >job.sh
	run -1 smoe check $recipe job.sh --json
	contains "$(found)" error:experts-ep warning:command-differs
	printf '#!/bin/bash\nexport NVTE_FWD_LAYERNORM_SM_MARGIN=3\n%s\n' "$line" >job.sh
	run -0 smoe check $recipe job.sh
	contains "$output" "job.sh:3: NVTE_FWD_LAYERNORM_SM_MARGIN=3 (from the script) stands in place of"
}

@test "each usual wrapper passes its command on" {
	local wrapper
	printf '#!/bin/bash\nexec "$@"\n' >pass.sh
	touch image.sif
	for wrapper in 'uv run --no-sync' 'conda run -n env' 'nsys profile -o out' 'env A=b' 'timeout 4h' \
		'smoe exec --bind none --' 'apptainer exec --nv -B /a:/b image.sif' 'bash pass.sh' \
		'--container-image a.sqsh --container-mounts "$PWD:/mounted" bash /mounted/pass.sh' '-lu -c 4 --exact /usr/bin/env'; do
		job "srun $wrapper $BROKEN"
		check 1
		equal "$wrapper: $(found)" "$wrapper: error:gbs-divisible"
	done
	job "srun /opt/nowhere/bin/${BROKEN/\$TRAINER/python3.12 pretrain_gpt.py $MODEL}"
	check 1
}

@test "a fault that depends on a stand-in is at most a warning" {
	local unknown
	for unknown in 'GBS=$(python batch.py)' 'GBS=$(( $(nproc) * 7 ))' 'GBS=$(lscpu | grep -c Core)' \
		'GBS=$(scontrol show job | awk "/Gbs/ { print \$2 }")' 'lscpu >cpus; GBS=$(wc -l <cpus)' \
		'GBS=$(grep -c . /proc/cpuinfo)1' 'GBS=$((SLURM_CPUS_ON_NODE - 1))' \
		'GBS=63; if nvidia-smi | grep -q H100; then GBS=64; fi' \
		'GBS=63; [[ $(nvidia-smi) != *H100* ]] || GBS=64' \
		'GBS=63; gpu=$(nvidia-smi); case $gpu in *H100*) GBS=64 ;; esac' \
		'set -e; git status; GBS=63; python -c "import deep_ep" || GBS=64' \
		'GBS=63; eval "$(settings)"' 'GBS=63; source /only/on/nodes.sh' 'module load site; GBS=$SITE_BATCH' \
		'GBS=3; for node in $(sinfo -h); do GBS=$((GBS + 4)); done' \
		'GBS=3; while read -r node; do GBS=$((GBS + 4)); done < <(sinfo -h)' \
		'echo GBS=63 >batch; perl -pi -e s/63/64/ batch; . ./batch' \
		'GBS=63; command -v deepspeed || GBS=64'; do
		job "$unknown" 'srun $TRAINER --global-batch-size $GBS'
		check 0 || fail "refused after: $unknown"
		equal "$(json '.script.trainers | length')" 1
	done
	printf '#!/bin/sh\n#SBATCH -N2 -n16\nGBS=63\n[ "$(vendor)" != x ] || GBS=64\n%s\n' 'srun $TRAINER --global-batch-size $GBS' >job.sh
	check 0
	contains "$(json .findings)" "global batch 63" "not certain, since job.sh:4"
}

@test "a fault that depends on this machine, and not on a compute node, is at most a warning" {
	local condition
	for condition in '[[ $HOSTNAME == gb* ]]' 'hostname | grep -q ^gb' '[[ $(uname -m) == riscv64 ]]' \
		'[[ $HOSTTYPE == riscv64 ]]' '[[ -e /dev/nvidia3 ]]' 'ls /dev/nvidia[0-9]*' '[[ -d /raid-of-a-node/data ]]' \
		'[[ -r /raid-of-a-node/data ]]' 'prepare --out made.bin; [[ -f made.bin ]]' \
		'grep -q Rocky /etc/os-release' '[[ -f /etc/dgx-release ]]' 'grep -q el9 /proc/version' \
		'[[ $(ulimit -n) == 77 ]]' 'files=$(ulimit -n); ((files == 77))'; do
		job "if $condition; then GBS=64; else GBS=63; fi" 'srun $TRAINER --global-batch-size $GBS'
		check 0 || fail "refused after: $condition"
		equal "$(json '.script.trainers | length')" 1
	done
}

@test "a fault that depends on arithmetic with an unknown number is at most a warning" {
	local sum
	for sum in 'GBS=$((MIB > 100000 ? 64 : 63))' 'export GBS="$((63 + MIB / 100000))"' \
		'GIB=$((MIB / 1024)); GBS=63; ((GIB < 100)) || GBS=64' \
		'ALL=$((MIB * 8)); GBS=63; [[ $ALL -lt 999999 ]] || GBS=64' \
		'GBS=$((63 + $(memory) / 100000))' 'sizes=(63 64); GBS=${sizes[$((MIB > 100000))]}' \
		'let GBS=63+MIB/100000' 'GBS=$(expr 63 + $MIB / 100000)' \
		'GBS=$(awk -v mib=$MIB "BEGIN { print 63 + int(mib / 100000) }")' \
		'pick() { local size=$((63 + $1 / 100000)); GBS=$size; }; pick $MIB'; do
		job 'MIB=$(nvidia-smi --query-gpu=memory.total --format=csv,noheader,nounits | head -n 1)' \
			"$sum" 'srun $TRAINER --global-batch-size $GBS'
		check 0 || fail "refused after: $sum"
		equal "$(json '.script.trainers | length')" 1
	done
}

@test "a fault that depends on an exit status that no stand-in has is at most a warning" {
	local asks
	for asks in 'probe; [ $? -ne 3 ] || GBS=64' 'probe; case $? in 75) GBS=64 ;; esac' \
		'probe || code=$?; ((code != 124)) || GBS=64' 'probe | cat; [[ ${PIPESTATUS[0]} != 2 ]] || GBS=64'; do
		job GBS=63 "$asks" 'srun $TRAINER --global-batch-size $GBS'
		check 0 || fail "refused after: $asks"
		contains "$(found)" warning:gbs-divisible
	done
}

@test "a faulty step is only a warning if the script then starts another in its place" {
	local lines
	for lines in "srun $BROKEN || srun $SOUND" "set -e; srun $SOUND; srun $BROKEN || srun $SOUND; srun $SOUND" \
		'for mbs in 8 4; do srun $TRAINER --global-batch-size 64 --micro-batch-size $mbs && break; done' \
		"srun -N1 -n3 $SOUND || srun $SOUND" "if srun $BROKEN; then"$'\n'"srun $SOUND; else"$'\n'"srun $SOUND; fi"; do
		job "$lines"
		check 0 || fail "refused: $lines"
		contains "$(json .findings)" "not certain, since the script starts another trainer if this one fails"
	done
	for lines in "for try in 1 2 3; do srun $BROKEN && break; done" "srun $BROKEN; srun $SOUND" \
		"srun $BROKEN || srun torchrun diagnose.py" "srun $BROKEN || srun $SOUND; srun $BROKEN"; do
		job "$lines"
		check 1 || fail "not refused: $lines"
		contains "$(found)" error:gbs-divisible
	done
}

@test "the plan is the trainer's, and not that of what runs before it" {
	job 'python pretrain_gpt.py --help' 'srun -n2 python convert.py --tensor-model-parallel-size 2' \
		'srun -N1 -n8 $TRAINER --global-batch-size 8' "srun $SOUND"
	check 0
	equal "$(found) $(json '[.plan.gpus, .plan.tp, .plan.gbs]')" " [16,1,64]"
}

@test "a fault beside something unknown is still an error" {
	local beside
	for beside in 'module load cuda' 'eval "$(conda shell.bash hook)"; conda activate x' 'nvidia-smi | tee gpus' \
		'set -e; pip list >packages; git diff' 'export MASTER_ADDR=$(hostname -i)' \
		'[[ -f runs/latest ]] || mkdir -p runs' 'PATH=/not-here/bin:$PATH; uname -a; date | sed /x/d' \
		'export MASTER_ADDR=$(scontrol show hostnames | head -n 1)' \
		'for node in $(scontrol show hostnames); do echo $node; done' 'for ((n = 0; n < 2; n++)); do :; done' \
		'TRAINER+=" --save /runs/$(git describe) --save-interval 9"' \
		'set -e; ulimit -l unlimited; ulimit -a' 'export OMP_NUM_THREADS=$(($(nproc) / 8))' \
		'cores=$(nproc); export OMP_NUM_THREADS=$((cores / 8)); echo $((cores * 2))' \
		'mkdir -p runs; code=$?; [[ $code -eq 0 ]] || exit 1' 'half=$((SLURM_NNODES / 2)); ((half > 0))' \
		'while true; do nvidia-smi >>load; sleep 5; done &'; do
		job "$beside" "srun $BROKEN"
		check 1 || fail "not refused after: $beside"
	done
	TASKS=1 job 'SIZES="--nproc-per-node $(nvidia-smi -L | wc -l) --nnodes 2 --rdzv-backend c10d"' \
		'srun torchrun $SIZES ${TRAINER#python} --global-batch-size 63 --tensor-model-parallel-size ${TP:-1}'
	check 0
	contains "$(json .findings)" "global batch 63" "the number of ranks is a guess"
	TP=3 check 1
	contains "$(found)" error:heads-tp
}

@test "sizes that Megatron-Bridge takes from its own recipe, and a fork's choices, refuse nothing" {
	job 'srun python run_recipe.py --recipe long_config train.global_batch_size=2 train.micro_batch_size=1'
	check 0
	equal "$(found) $(json .script.has_plan)" " false"
	equal "$(json '.plan | [.tp, .pp, .cp, .ep, .etp, .dp] | unique')" '[null]'
	equal "$(json '.script.trainers[0].command[2:5] | join(" ")')" "--recipe long_config train.global_batch_size=2"
	job 'srun python run_recipe.py --recipe long_config model.tensor_model_parallel_size=2'
	check 0
	equal "$(found) $(json '[.plan.tp, .plan.ep, .env]')" " [2,null,{}]"
	job "srun $SOUND --optimizer ademamix"
	check 1
	job "srun $SOUND --optimizer ademamix --ademamix-alpha 8"
	check 0
	equal "$(found)" warning:flag-unknown
}

@test "a script that ends before its trainer draws a warning with its last words" {
	local stop
	for stop in 'echo "set CONTAINER_IMAGE" >&2; exit 1' ': "${IMAGE:?set CONTAINER_IMAGE}"' \
		'[[ -f /images-of-a-site/a.sqsh ]] || { echo "set CONTAINER_IMAGE"; exit 1; }' \
		'echo "set CONTAINER_IMAGE"; exit' 'set -x; exec > >(tee log) 2>&1; echo set CONTAINER_IMAGE; KEY=secret; exit 3'; do
		job "$stop" "srun $SOUND"
		run -3 smoe check job.sh
		contains "$output" "set CONTAINER_IMAGE" "[script-stops]"
		lacks "$output" secret
	done
	run -3 smoe check job.sh --skip script-stops
	contains "$output" "[script-unseen]"
	lacks "$output" "[script-stops]"
}

@test "a script that may stop only here, or has no trainer to start, draws no such warning" {
	local line
	for line in "nvidia-smi | grep -q H100 || exit 1; srun $SOUND" 'srun hostname' \
		'srun --container-image=a.sqsh bash /workspace/run.sh' "until [[ -e data ]]; do sleep 9; done; srun $SOUND"; do
		job "$line"
		check 3
		equal "$line: $(found) $(json '[.ok, .checked]')" "$line: warning:script-unseen [false,false]"
	done
}

@test "a script is ok only if its trainer was reached, and under --strict only without a warning" {
	job 'srun hostname'
	run -3 smoe check job.sh
	equal "${lines[0]}" "job.sh: not checked"
	printf '%s\n' '#!/bin/bash' 'srun hostname' >bare.sh
	run -3 smoe check qwen3-30b-gb200-8-bf16 --skip script-unseen bare.sh
	job "srun $SOUND"
	check 0 --strict
	equal "$(json '[.ok, .checked]')" '[true,true]'
	job "srun $SOUND --save /tmp/run --save-interval 9"
	check 0
	check 1 --strict
	equal "$(found) $(json .ok)" "warning:node-local-path false"
}

@test "an override that the script contradicts is refused, and one that it leaves open is not" {
	local set
	job "srun $SOUND --expert-model-parallel-size 4"
	for set in ep=8 deterministic=yes tp=2 'args=--lr 7'; do
		check 1 --set "$set"
		contains "$set: $(found)" error:script-override
	done
	for set in ep=4 deterministic=no megatron=0.20 env.NCCL_DEBUG=INFO; do
		check 0 --set "$set"
	done
}

@test "a script gets only what its flags need, and nothing on another vendor's GPU" {
	job "srun $SOUND"
	check 0
	equal "$(json '.env | keys | join(" ")')" "CUDA_DEVICE_MAX_CONNECTIONS NCCL_GRAPH_REGISTER PYTORCH_CUDA_ALLOC_CONF"
	run -0 smoe check job.sh --json
	equal "$(json .env)" '{}'
	printf '%s\n' '#!/bin/bash' '#SBATCH -N2 --gres=gpu:mi250:8 --ntasks-per-node=8' "srun $SOUND" >job.sh
	run -0 smoe check job.sh --json
	equal "$(json .env)" '{}'
}

@test "no variable is set that one of the command's flags rejects" {
	local hybrid='--moe-token-dispatcher-type flex --moe-flex-dispatcher-backend hybridep --moe-router-dtype fp32'
	local named=(check qwen3-30b-gb200-8-bf16 job.sh --nodes 2 --gpus-per-node 4 --json)
	printf '%s\n' '#!/bin/bash' "srun $SOUND $hybrid" >job.sh
	run -0 smoe "${named[@]}"
	equal "$(json '.env | [.NUM_OF_TOKENS_PER_CHUNK_COMBINE_API, .PYTORCH_CUDA_ALLOC_CONF]')" '["128","expandable_segments:True"]'
	sed -i '$s/$/ --moe-permute-fusion-into-hybridep --rl-offload-optimizer-during-inference/' job.sh
	run --separate-stderr smoe "${named[@]}"
	equal "$(json '.env | [.NUM_OF_TOKENS_PER_CHUNK_COMBINE_API, .PYTORCH_CUDA_ALLOC_CONF]')" '[null,null]'
}

@test "torchrun is held to the step and to the allocation" {
	local rest='--rdzv-backend=c10d ${TRAINER#python} --global-batch-size 96'
	echo "torchrun --nnodes 2 --nproc-per-node 8 $rest" >node.sh
	job 'srun bash node.sh'
	check 1
	equal "$(found)" error:torchrun-per-gpu
	TASKS=1 job 'srun bash node.sh'
	check 0
	equal "$(found)" ""
	for sizes in 'error --nnodes 3 --nproc-per-node 8' 'error --nnodes 2 --nproc-per-node 16' \
		'warning --nnodes 2 --nproc-per-node 4' 'warning --nproc-per-node 8'; do
		TASKS=1 job "srun torchrun ${sizes#* } $rest"
		run smoe check job.sh --json
		equal "$sizes: $(found)" "$sizes: ${sizes%% *}:torchrun-size"
	done
	TASKS=1 job "for node in a b; do srun -N1 -n1 torchrun --nnodes 2 --nproc-per-node 8 $rest & done; wait"
	check 0
	equal "$(found)" ""
	TASKS=1 job "torchrun --nnodes 2 --nproc-per-node 8 $rest"
	check 0
	contains "$(json .findings)" "without srun"
}

@test "a size that the script leaves open is that of its widest torchrun" {
	local rest='--rdzv-backend=c10d ${TRAINER#python} --global-batch-size 64'
	printf '%s\n' '#!/bin/bash' "for n in 2 8 4; do torchrun --nproc-per-node \$n $rest; done" >job.sh
	check 0
	contains "$(json .findings)" "starts 2 ranks on each node, but the job has 8 GPUs"
	check 1 --gpus-per-node=4
	contains "$(found)" error:torchrun-size
	printf '%s\n' '#!/bin/bash' "for n in 1 4 2; do srun torchrun --nnodes \$n --nproc-per-node 8 $rest; done" 'echo "nodes=$SLURM_NNODES"' >job.sh
	check 0
	contains "$(json .script.output)" nodes=4
	check 1 --nodes=2
	contains "$(found)" error:torchrun-size
}

@test "asking a launcher for its help starts no trainer" {
	job 'ft_launcher --help' 'torchrun -h' "srun $SOUND"
	check 0
	equal "$(found) $(json '.script.trainers | length')" " 1"
}

@test "nodes that share a rank, or a master on loopback, are found" {
	local rest='--nnodes 2 --nproc-per-node 8 ${TRAINER#python} --global-batch-size 64'
	TASKS=1 job "srun torchrun --node-rank \$SLURM_NODEID --master-addr head $rest"
	check 1
	equal "$(found)" error:same-rank
	TASKS=1 job "srun bash -c 'torchrun --node-rank \$SLURM_NODEID --master-addr head $rest'"
	check 0
	equal "$(found)" ""
	sed -i s/head/localhost/ job.sh
	check 1
	equal "$(found)" error:master-loopback
	for rank in '$PMIX_RANK' '${RANK:-0}'; do
		TASKS=1 job "srun --mpi=pmix --container-image=a bash -c 'torchrun --node-rank $rank --master-addr head $rest'"
		check 0
		equal "$rank: $(found)" "$rank: "
	done
	job 'export MASTER_ADDR=127.0.0.1' "srun $SOUND"
	check 0
	equal "$(found)" warning:master-loopback
	check 0 --nodes 1
	equal "$(found)" ""
	job "srun bash -c \"RANK=\$SLURM_PROCID $SOUND\""
	check 0
	equal "$(found)" warning:same-rank
}

@test "numactl or taskset over the binding is found, unless smoe does not bind" {
	job "srun bash -c 'numactl --cpunodebind=\$((SLURM_LOCALID / 8)) $SOUND'"
	check 0
	contains "$(json .findings)" binding-replaced "--cpunodebind=0" "the same one for all"
	job "srun bash -c 'taskset -c \$SLURM_LOCALID $SOUND'"
	check 0
	equal "$(found)" warning:binding-replaced
	lacks "$(json .findings)" "the same one"
	job '#SBATCH --moe-bind=none' "srun numactl -l $SOUND"
	check 0
	equal "$(found)" ""
}

@test "a cache or a checkpoint under /tmp is found on several nodes" {
	job "srun $SOUND --data-cache-path /tmp/cache-\$SLURM_JOB_ID"
	check 0
	equal "$(found)" warning:node-local-path
	check 0 --nodes 1
	equal "$(found)" ""
	job 'export NEMO_HOME=/tmp/nemo' "srun $SOUND"
	check 0
	contains "$(json .findings)" "NEMO_HOME is under /tmp"
	job "srun --container-image=a --container-mounts=/shared:/tmp/c $SOUND --data-cache-path /tmp/c/x"
	check 0
	equal "$(found)" ""
}

@test "#SBATCH lines after a command are found, and are not obeyed" {
	job 'set -e' '#SBATCH --nodes=4' "srun $SOUND"
	check 0
	equal "$(found) $(json .plan.nodes)" "warning:sbatch-ignored 2"
	contains "$(json .findings)" "job.sh:4" "since line 3"
}

@test "a script's import is a recipe with its size, its flags and its exports" {
	style container 's/^GBS=/export NCCL_DEBUG=WARN HF_TOKEN=secret\n&/'
	smoe import job.sh --set gpu=h100 >mine.yaml
	lacks "$(cat mine.yaml)" secret UNKNOWN
	run -0 smoe check mine.yaml --json
	equal "$(json '[.plan.nodes, .plan.gpus, .plan.tp, .plan.ep, .plan.layers, .env.NCCL_DEBUG]')" '[2,16,2,4,8,"WARN"]'
	job 'echo no data; exit 1'
	run -2 smoe import job.sh
	contains "$output" "no data" "starts no trainer"
}

@test "a file that sbatch would refuse, or that is not a shell's, is told so" {
	job "srun $SOUND"
	sed 's/$/\r/' job.sh >windows.sh
	run -2 smoe check windows.sh
	contains "$output" windows.sh dos2unix
	printf '#!/usr/bin/env python3\nopen("ran", "w")\n' >job.py
	run -3 smoe check job.py
	contains "$output" "not a script for bash"
	run -3 smoe check qwen3-30b-gb200-8-bf16 job.py
	contains "$output" "job.py is not checked" "; its recipe is"
	[[ ! -e ran ]]
	run -2 smoe check missing.sh
	contains "$output" missing.sh "No such file"
}

@test "the page on scripts prints what it shows" {
	example docs/scripts.md sh 1 >train.sh
	prints_as_shown docs/scripts.md 1
}
