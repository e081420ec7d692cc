#!/usr/bin/env bats
# Job scripts as people write them: the kinds of step, the user's variables, nested jobs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/ranks

export SMALL=--moe-recipe=qwen3-30b-gb200-8-bf16
export DOMAIN=NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN

setup_file() {
	start_cluster --nodes 4
}

# in_job LINE...: runs these lines as a two-node job, so that only its steps are checked.
in_job() {
	script "$@"
	run_job "$SMALL" --moe-rehearse=no job.sh
}

@test "the job's standard error opens with what makes the run repeatable, and no secret" {
	echo 'partitions: {default: {nvlink_domains: ["n[1,3]", "n[2,4]"]}}' >"$SITE"
	script 'echo first >&2'
	SECRET_TOKEN=hunter2 NCCL_NVLS_ENABLE=1 run_job "$SMALL" --moe-set=ep=4 -w 'n[1-2]' job.sh
	mapfile -t record <err
	[[ ${record[0]} =~ ^smoe:\ version\ [0-9.]+,\ recipe\ qwen3-30b-gb200-8-bf16\ \(builtin\),\ digest\ [0-9a-f]{16},\ set\ ep=4$ ]]
	contains "${record[1]}" "8 GPUs" "EP 4" "DP 8"
	equal "${record[2]}" "smoe: variables that differ from the recipe: NCCL_NVLS_ENABLE=1 (from your environment)"
	equal "${record[3]} ${record[4]}" "smoe: racks: n1 | n2 first"
	run -1 grep -r hunter2 err submit "$CLUSTER/log"
}

@test "the batch script and helper steps get the environment, but no rank and no binding" {
	in_job 'PROBE_NAME=batch ./probe' 'PROBE_NAME=helper srun --ntasks-per-node=2 ./probe' 'srun -n 1 hostname'
	equal "$(job_field "$JOB" JobState)" COMPLETED
	for file in batch.0 helper.3; do
		equal "$(saw $file "$DOMAIN") $(saw $file SMOE_DP) $(saw $file RANK) $(saw $file MASTER_ADDR)" "8 8 <unset> <unset>"
		equal "$(saw $file SMOE_CPUS) $(saw $file policy)" "<unset> default"
	done
	equal "$(tail -n +5 err | grep smoe)" ""
}

@test "the environment arrives under --export=NIL, in arrays, and in a step that exports nothing" {
	script "PATH=$PATH" 'PROBE_NAME=task$SLURM_ARRAY_TASK_ID srun --export=ALL ./probe' 'srun --export=NONE ./probe'
	run_job "$SMALL" --moe-deterministic --export=NIL --array=1-2%1 job.sh
	for file in task1.7 task2.7 seen.7; do
		equal "$(saw $file RANK) $(saw $file USE_MNNVL) $(saw $file NCCL_ALGO)" "7 1 Ring"
	done
}

@test "the environment arrives under --export=NONE" {
	needs_root
	script 'srun ./probe'
	JOB=$(sbatch --parsable -o out -e err "$SMALL" --export=NONE job.sh)
	await 120 has_left_queue "$JOB"
	equal "$(saw seen.7 RANK) $(saw seen.7 CUDA_DEVICE_MAX_CONNECTIONS)" "7 32"
}

@test "the plan is frozen at submit, and survives a requeue" {
	printf '%s\n' 'extends: qwen3-30b-gb200-8-bf16' 'env: {MARK: "a b;c,d%\n"}' >mine.yaml
	script 'PROBE_NAME=run${SLURM_RESTART_COUNT:-0} srun ./probe' 'printf %s "$MARK" >mark'
	JOB=$(as_user sbatch --parsable -H -o out -e err --requeue --moe-recipe=mine.yaml job.sh)
	rm mine.yaml
	scontrol release "$JOB"
	await 120 has_left_queue "$JOB"
	scontrol requeue "$JOB"
	# A node refuses a job's new credential within the second in which it revoked the old one.
	scontrol update JobId="$JOB" StartTime=now+2
	await 120 has_left_queue "$JOB"
	equal "$(saw run0.7 SMOE_RECIPE) $(saw run1.7 SMOE_RECIPE) $(saw run1.7 "$DOMAIN")" "mine mine 8"
	cmp mark <(echo 'a b;c,d%')
}

@test "a user's value stands with one warning, and allocator options merge" {
	in_job 'export CUDA_DEVICE_MAX_CONNECTIONS=8 PYTORCH_ALLOC_CONF=max_split_size_mb:64' 'srun ./probe'
	equal "$(saw seen.5 CUDA_DEVICE_MAX_CONNECTIONS)" 8
	equal "$(grep -c 'CUDA_DEVICE_MAX_CONNECTIONS=8.* 32.*env-differs' err)" 1
	contains "$(saw seen.5 PYTORCH_CUDA_ALLOC_CONF)" expandable_segments:True max_split_size_mb:64
	equal "$(saw seen.5 PYTORCH_ALLOC_CONF)" "$(saw seen.5 PYTORCH_CUDA_ALLOC_CONF)"
}

@test "a fatal value refuses the ranks with one message, and later steps still run" {
	script 'export NCCL_ALGO=Tree' 'srun ./probe || echo "refused $?"' 'srun hostname | wc -l' \
		'unset NCCL_ALGO' 'PROBE_NAME=later srun ./probe'
	run_job "$SMALL" --moe-deterministic job.sh
	equal "$(xargs <out)" "refused 1 8"
	equal "$(grep -c error err)" 1
	[[ ! -e seen.0 && -e later.7 ]]
}

@test "site variables reach every task, and locked ones beat the user's, even with smoe off" {
	cat >"$SITE" <<-'END'
		env: {NCCL_IB_TIMEOUT: 22, NCCL_DEBUG: WARN}
		locked_env: {NCCL_NVLS_ENABLE: 2}
		partitions:
		  batch: {env: {NCCL_DEBUG: INFO}, locked_env: {NCCL_SOCKET_IFNAME: eth9}}
	END
	in_job 'export NCCL_NVLS_ENABLE=1 NCCL_IB_TIMEOUT=7' 'srun --moe-set=env.NCCL_SOCKET_IFNAME=lo ./probe' \
		'PROBE_NAME=off srun --moe-recipe=none ./probe'
	equal "$(saw seen.7 NCCL_IB_TIMEOUT) $(saw seen.7 NCCL_DEBUG)" "7 INFO"
	for file in seen.7 off.7; do
		equal "$(saw $file NCCL_NVLS_ENABLE) $(saw $file NCCL_SOCKET_IFNAME)" "2 eth9"
	done
	equal "$(saw off.7 NCCL_DEBUG)" "<unset>"
	contains "$(cat err)" "[env-locked]"
}

@test "--moe-recipe=none leaves a step only the user's own variables" {
	script 'srun --moe-recipe=none ./probe'
	PYTORCH_CUDA_ALLOC_CONF=max_split_size_mb:64 run_job "$SMALL" job.sh
	run -1 grep -E '^(SMOE_(RECIPE|TP|LEDGER|MEGATRON)|NCCL_|NVTE_|RANK|MASTER_|USE_MNNVL|SLURM_SMOE_STEP|SLURM_SPANK_SMOE)' seen.7
	equal "$(saw seen.7 PYTORCH_CUDA_ALLOC_CONF) $(saw seen.7 policy)" "max_split_size_mb:64 default"
}

@test "a step's own --moe-set gets freshly derived variables, on top of the job's overrides" {
	script 'srun --moe-set=ep=4 ./probe' 'PROBE_NAME=plain srun --moe-set=dispatcher=alltoall ./probe'
	run_job "$SMALL" --moe-set=env.A=1,ep=2 --moe-set=env.B=2 job.sh
	equal "$(saw seen.7 "$DOMAIN") $(saw seen.7 SMOE_EP) $(saw seen.7 A) $(saw seen.7 B)" "4 4 1 2"
	equal "$(saw plain.7 "$DOMAIN") $(saw plain.7 SMOE_EP)" "<unset> 2"
	lacks "$(cat err)" env-differs
}

@test "a step can bring a recipe to a job that has none" {
	script "srun $SMALL ./probe"
	run_job -N 2 --ntasks-per-node=4 --gres=gpu:4 job.sh
	equal "$(saw seen.7 RANK) $(saw seen.7 "$DOMAIN")" "7 8"
}

@test "a step's own options are held to the site's policy" {
	echo 'policies: [{name: fixed, allow_set: [gbs]}]' >"$SITE"
	in_job 'srun --moe-set=ep=4 ./probe' 'PROBE_NAME=allowed srun --moe-set=gbs=1024 ./probe'
	contains "$(cat err)" "policy 'fixed'" "[policy-set]"
	[[ ! -e seen.0 && -e allowed.7 ]]
}

@test "a filled task count does not change what the script's srun lines mean" {
	in_job 'srun --ntasks-per-node=1 hostname | wc -l' 'srun -n 1 hostname | wc -l' 'srun -N 1 -n 3 hostname | wc -l' \
		'echo "$SLURM_NTASKS"'
	equal "$(xargs <out)" "2 1 3 8"
	run_job "$SMALL" --ntasks-per-node=4 job.sh
	equal "$(xargs <out)" "2 1 3 8"
}

@test "a step may ask for its GPUs in its own way" {
	in_job 'srun --gres=gpu:4 ./probe' 'PROBE_NAME=half srun --ntasks-per-node=2 --gpus-per-node=2 --moe-set=ep=4 ./probe' \
		'PROBE_NAME=bare srun ./probe'
	equal "$(saw seen.7 WORLD_SIZE) $(saw half.3 WORLD_SIZE) $(saw half.3 SMOE_DP)" "8 4 4"
	equal "$(saw bare.7 SLURM_GPUS_PER_NODE) $(saw bare.7 CUDA_VISIBLE_DEVICES)" "4 0,1,2,3"
}

@test "one task per node gets NODE_RANK and the master, and is left unbound" {
	script '#SBATCH --ntasks-per-node=1' 'ln -s probe torchrun' 'srun ./torchrun --nproc-per-node=4 pretrain_gpt.py'
	run_job "$SMALL" job.sh
	lacks "$(cat submit err)" torchrun-per-gpu
	equal "$(saw seen.1 NODE_RANK) $(saw seen.1 MASTER_PORT)" "1 $(saw seen.0 MASTER_PORT)"
	equal "$(saw seen.1 MASTER_ADDR)" "$(node_address "$(saw seen.0 SLURMD_NODENAME)")"
	equal "$(saw seen.1 LOCAL_RANK) $(saw seen.1 SMOE_CPUS) $(saw seen.1 policy)" "<unset> <unset> default"
}

@test "torchrun once per GPU is warned of at submit and refused with the cure" {
	in_job 'ln -s probe torchrun' 'srun bash -c "./torchrun --nproc_per_node 4 pretrain_gpt.py"'
	contains "$(cat submit)" "[torchrun-per-gpu]"
	contains "$(cat err)" "error" "--ntasks-per-node=1" "[torchrun-per-gpu]"
	[[ ! -e seen.0 ]]
}

@test "a step too small for the layout is refused only for a trainer" {
	in_job 'srun -N 1 ./pretrain_gpt.py || echo refused' 'PROBE_NAME=other srun -N 1 ./probe'
	contains "$(cat err)" "4 ranks, not a multiple of EP 8 [world-expert-grid]"
	equal "$(cat out) $(saw other.3 WORLD_SIZE)" "refused 4"
	equal "$(saw other.3 SMOE_DP)" 8
	[[ ! -e seen.0 ]]
}

@test "the command's literal sizes are compared with the plan" {
	in_job 'srun ./probe --expert-model-parallel-size 4' \
		'PROBE_NAME=bad srun bash -c "cd . && ./probe model.tensor_model_parallel_size=3"' \
		'PROBE_NAME=open EP=8 srun bash -c '\''./probe --expert-model-parallel-size $EP'\' \
		'PROBE_NAME=same srun ./probe $SMOE_MEGATRON_ARGS'
	equal "$(grep -c command-differs err)" 2
	contains "$(cat err)" "the command has ep=4" "for ep=8" "cannot start: 2 nodes x 4 GPUs = 8 ranks"
	[[ -e seen.7 && ! -e bad.0 && -e open.7 && -e same.7 ]]
}

@test "concurrent steps and jobs get different master ports, and a user's master stands" {
	in_job 'PROBE_NAME=a srun --overlap ./probe &' 'PROBE_NAME=b srun --overlap ./probe &' wait \
		'PROBE_NAME=c MASTER_ADDR=elsewhere MASTER_PORT=1234 RANK=99 srun ./probe'
	in_job 'srun ./probe'
	equal "$(cat a.0 b.0 seen.0 | grep ^MASTER_PORT | sort -u | wc -l)" 3
	equal "$(saw c.3 MASTER_ADDR) $(saw c.3 MASTER_PORT) $(saw c.3 RANK)" "elsewhere 1234 3"
}

@test "a nested sbatch inherits nothing, unless told to" {
	script 'sbatch -o /dev/null --wrap "PROBE_NAME=plain ./probe" 2>warned' \
		'sbatch -o /dev/null --moe-recipe=inherit --moe-set=mbs=1 --wrap "PROBE_NAME=heir srun ./probe" 2>quiet' \
		"sbatch -o /dev/null $SMALL --wrap 'PROBE_NAME=fresh srun ./probe' 2>>quiet"
	run_job "$SMALL" --moe-set=ep=4 -N 3 --moe-skip=gbs-divisible job.sh
	await 120 queue_is_empty
	contains "$(cat warned)" "--moe-recipe=inherit"
	lacks "$(cat quiet)" nested-job env-differs
	run -1 grep -E '^(SMOE_(RECIPE|TP|LEDGER)|NCCL_|NVTE_|SLURM_SPANK_[^=]*(SMOE|smoe))' plain.0
	equal "$(saw heir.11 WORLD_SIZE) $(saw heir.11 "$DOMAIN")" "12 4"
	equal "$(saw fresh.7 WORLD_SIZE) $(saw fresh.7 "$DOMAIN")" "8 8"
}

@test "one failed rank ends a trainer's step, and no other" {
	mkdir bin
	printf '#!/bin/bash\n((RANK == 5)) && exit 3\nsleep "$1" && touch "lived.$RANK"\n' >bin/pretrain_gpt.py
	chmod -R 755 bin && cp -p bin/pretrain_gpt.py bin/copy
	in_job 'srun bin/pretrain_gpt.py 600 || echo ended' 'srun bin/copy 2 || ls lived.* | wc -l'
	equal "$(xargs <out)" "ended 7"
}

@test "a plain srun leaves the spare nodes out, and one that asks for them is told" {
	script 'srun ./pretrain_gpt.py' 'PROBE_NAME=fits srun -N 2 ./pretrain_gpt.py' 'echo "$SMOE_DP"' \
		'srun hostname | wc -l' 'PROBE_NAME=script srun -N 3 ./probe' 'srun -N 3 ./pretrain_gpt.py || echo refused'
	run_job "$SMALL" --moe-set=spare_nodes=1 job.sh
	equal "$(shape "$JOB") $(xargs <out) $(saw fits.7 WORLD_SIZE)" "3 12 8 12 refused 8"
	equal "$(echo seen.*) $(saw seen.7 WORLD_SIZE) $(saw seen.7 SLURM_NTASKS)" "$(echo seen.{0..7}) 8 8"
	equal "$(saw script.11 WORLD_SIZE) $(saw script.11 SMOE_DP)" "12 8"
	equal "$(grep -c spares-idle err) $(grep -c spares-train err)" "1 1"
}

@test "torchrun on the step's nodes leaves the spares out too, unless it can hold them back" {
	script 'ln -s probe torchrun' 'srun bash -c '\''./torchrun --nnodes $SLURM_NNODES --node-rank $NODE_RANK x.py'\' \
		'PROBE_NAME=elastic srun ./torchrun --nnodes 2:3 x.py'
	run_job "$SMALL" --moe-set=spare_nodes=1 --ntasks-per-node=1 job.sh
	equal "$(echo seen.* elastic.*) $(saw seen.1 SLURM_NNODES)" "seen.0 seen.1 elastic.0 elastic.1 elastic.2 2"
}

@test "a trainer on a task or two gets its rank, and a script that may be a launcher does not" {
	in_job 'PROBE_NAME=one srun -n1 ./pretrain_gpt.py' 'PROBE_NAME=two srun -n2 ./pretrain_gpt.py' \
		'PROBE_NAME=pair srun -N1 -n2 ./probe --expert-model-parallel-size 2' \
		'PROBE_NAME=inner srun -n1 smoe exec -- ./pretrain_gpt.py' \
		'ln -s probe launch.sh' 'PROBE_NAME=launcher srun -n2 ./launch.sh pretrain_gpt.py' \
		'srun -n1 ./pretrain_gpt.py $SMOE_MEGATRON_ARGS || echo refused'
	ranks() { echo "$(saw "$1" RANK) $(saw "$1" WORLD_SIZE) $(saw "$1" LOCAL_RANK)"; }
	equal "$(ranks one.0), $(ranks inner.0), $(ranks pair.1)" "0 1 0, 0 1 0, 1 2 1"
	equal "$(ranks two.1)" "1 2 $(saw two.1 SLURM_LOCALID)"
	equal "$(saw two.1 MASTER_PORT) $(saw launcher.1 RANK)" "$(saw two.0 MASTER_PORT) <unset>"
	equal "$(cat out)" refused
}

@test "a refused step runs nothing on a node that lacks the plugin" {
	# Each srun and each step on a node reads plugstack.conf anew, so only this client has smoe.
	conf_with_plugins "$CLUSTER/plugins" >client.conf
	echo '0-7 ./probe' >programs
	script 'export NCCL_ALGO=Tree' 'srun ./probe; echo $?' 'srun --multi-prog programs || echo 1' \
		'unset NCCL_ALGO' 'PROBE_NAME=later srun ./probe'
	without_plugin
	SLURM_CONF=$PWD/client.conf run as_user salloc -Q "$SMALL" --moe-deterministic bash job.sh
	with_plugin
	equal "$(grep -x '[0-9]*' <<<"$output" | xargs) $(saw later.7 RANK)" "1 1 <unset>"
	contains "$output" "[env-determinism]"
	[[ ! -e seen.0 ]]
}

@test "a command that only names a trainer, or may not reach it, is not refused" {
	cat >job.sh <<-'END'
		#!/bin/bash
		srun bash -c 'echo no torchrun here' | wc -l
		srun bash -c 'if [[ $USE_TORCHRUN ]]; then torchrun x.py; else ./probe; fi'
		srun bash -c 'cat <<NOTES
		python pretrain_gpt.py --tensor-model-parallel-size 3
		NOTES' | wc -l
	END
	run_job "$SMALL" job.sh
	equal "$(xargs <out) $(saw seen.7 RANK)" "8 8 7"
	lacks "$(cat err)" error
}

@test "a script that submits itself is warned that the first job's overrides are lost" {
	script "#SBATCH $SMALL" 'sbatch --test-only job.sh 2>again' 'sbatch --test-only --moe-recipe=inherit job.sh 2>heir'
	run_job --moe-set=ep=4 job.sh
	contains "$(cat again)" "differ in ep" --moe-recipe=inherit "[plan-differs]"
	lacks "$(cat heir)" plan-differs
	run_job job.sh
	lacks "$(cat again)" plan-differs
}

@test "garbage in the plan fails that task alone" {
	in_job 'SLURM_SPANK_SMOE_PLAN=${SLURM_SPANK_SMOE_PLAN/ep=8/ep=4} srun ./probe || echo refused' 'PROBE_NAME=next srun ./probe'
	contains "$(cat out err)" refused "cut short or edited"
	[[ ! -e seen.0 && -e next.7 ]]

	conf_with_plugins /dev/null >bare.conf
	JOB=$(SLURM_CONF=$PWD/bare.conf SLURM_SPANK_SMOE_PLAN=$'smoe1;\e[31m%00' \
		as_user sbatch --parsable -e err -o out --no-requeue --wrap 'touch ran')
	await 120 has_left_queue "$JOB"
	contains "$(cat err)" "plan is damaged"
	equal "$(job_field "$JOB" JobState)" FAILED
	[[ ! -e ran ]]
}

@test "a site file that breaks while the job waits fails neither the job nor the node" {
	held "$SMALL" -e err -o out --no-requeue
	echo 'locked_env: [' >"$SITE"
	scontrol release "$JOB"
	await 120 has_left_queue "$JOB"
	contains "$(cat err)" "the site file cannot be used"
	equal "$(job_field "$JOB" JobState)" COMPLETED
}

@test "forced routing that saves is refused at submit, but never stops a job that was admitted" {
	local line='srun ./python pretrain_gpt.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS --tokenizer-type NullTokenizer --train-iters 9 --eval-interval 9 --lr 1e-4 --data-path corpus --save run --save-interval 9'
	install -m 755 probe python
	script "${line/.\/python/python}"
	run -1 as_user sbatch "$SMALL" --moe-set=routing=forced-balance job.sh
	contains "$output" "[forced-routing-saves]"
	script "$line"
	run_job "$SMALL" --moe-set=routing=forced-balance --moe-rehearse=no job.sh
	equal "$(saw seen.7 RANK)" 7
}
