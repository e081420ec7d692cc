#!/usr/bin/env bats
# What a trainer's step leaves in its log, and smoe why and smoe compare on real jobs.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/slurm

RECIPE=(--moe-recipe=qwen3-30b-gb200-8-bf16 --moe-set='pp=2,ep=4,ep_overlap=no' --moe-rehearse=no)
TRAIN='./python pretrain_gpt.py $SMOE_MODEL_ARGS $SMOE_MEGATRON_ARGS $DATA'

setup_file() {
	PLUGINS_BEFORE="optional $SMOE_BUILD/tests/slurm/plugins/.libs/container.so" start_cluster --nodes 2
}

# The last rank prints steps of $MS, and then rank 6 does what $FAULT says while the others wait.
setup() {
	enter_test_directory
	cp "$SMOE_SOURCE/tests/lib/logs.bash" .
	cat >python <<-'END'
		#!/bin/bash
		. ./logs.bash
		if [[ $RANK == $((WORLD_SIZE - 1)) ]]; then
			steps 1 20 "${MS:-100}" | sed "s/\[[^]]*\]/[$(date -d "${AGO:-now}" '+%F %T')]/"
			touch stepped
		fi
		[[ $FAULT ]] || exit 0
		until [[ -e stepped ]]; do sleep 0.1; done
		[[ $RANK != 6 ]] || eval "sleep 0.3; $FAULT"
		exec sleep 60
	END
	chmod +x python
}

why() {
	smoe why --json "${2:-$JOB}" | jq -r "[$1] | map(if . == null then \"-\" else tostring end) | join(\" \")"
}

@test "a failed trainer's last line points to smoe why, which names the killed rank" {
	FAULT='kill -KILL $$' run_job "${RECIPE[@]}" --wrap "srun $TRAIN"
	equal "$(tail -n 1 err)" "srun: smoe: the trainer failed; \`smoe why $JOB\` finds the first cause"
	equal "$(why '.cause, .rank, .node, .gpu, .stage, .expert_group, .last_step, .state')" \
		"signal 6 n2 2 1 1 20 FAILED"
}

@test "a sound trainer, and a helper that fails, point nowhere" {
	run_job "${RECIPE[@]}" --wrap "srun -n1 -N1 false; srun $TRAIN"
	lacks "$(cat err)" "smoe why"
	equal "$(grep -c 'smoe: step ' err)" 1
	equal "$(why '.cause, .state')" "none COMPLETED"
}

@test "the record has the nodes, the release, the image and the variables, but no secret" {
	NCCL_DEBUG=WARN HF_TOKEN=secret1 run_job "${RECIPE[@]}" --moe-set=megatron=0.20,env.MY_TOKEN=secret2 \
		--wrap "srun --distribution=cyclic --container-image=/images/nemo.sqsh $TRAIN"
	contains "$(cat err)" "step $JOB.0: 8 ranks on n[1-2,1-2,1-2,1-2], 1 each; GPU gb200; Megatron 0.20; image /images/nemo.sqsh" \
		"variables of the job's own: NCCL_DEBUG=WARN" "MY_TOKEN='***'"
	grep -q 'variables from smoe: .*CUDA_DEVICE_MAX_CONNECTIONS=' err
	lacks "$(cat err)" secret
}

@test "a step's own output files are found, and a task of an array by either of its names" {
	FAULT='echo "[rank6]: ValueError: bad" >&2; exit 1' \
		run_job "${RECIPE[@]}" -J 'a b' --array=3 -o '%x-%A_%a.out' -e /dev/null \
		--wrap "srun -o 'rank-%j.%s-%3t.log' $TRAIN 2>&1"
	equal "$(why '.cause, .rank, .file' "${JOB}_3")" "exception 6 $PWD/rank-$JOB.0-006.log"
	equal "$(why .rank) $(why .rank "a b-${JOB}_3.out")" "6 6"
}

@test "a running job tells the age of its last step, and hangs once that is too long" {
	local ago
	for ago in 'now:none' '20 minutes ago:hang'; do
		rm -f stepped
		JOB=$(AGO=${ago%:*} FAULT=: as_user sbatch --parsable "${RECIPE[@]}" --wrap "srun $TRAIN" 2>/dev/null)
		await 60 grep -qs 'iteration  *20/' "slurm-$JOB.out"
		equal "$(why '.cause, .state')" "${ago#*:} RUNNING"
		[[ $(smoe why "$JOB") =~ last\ step\ +20\ of\ [0-9]+,\ ([0-9]+\ seconds?|20\ minutes)\ ago ]]
		scancel "$JOB"
		await 60 has_left_queue "$JOB"
	done
	equal "$(why .cause $((JOB - 1))) $(why .cause)" "cancelled hang"
}

@test "a COMPLETED job without a step, a waiting job and an overwritten log are each told" {
	run_job --wrap 'echo starting'
	contains "$(smoe why "$JOB")" "COMPLETED, but its log shows no step"
	run_job "${RECIPE[@]}" --wrap "srun $TRAIN"
	run -2 smoe why $((JOB - 1))
	contains "$output" "job $JOB has written over the log"
	run -2 smoe why "$(sbatch --parsable --hold --wrap true)"
	contains "$output" "has not started"
}

@test "the manual's chain goes on without a faulty node, and stops at an error of its own" {
	{
		printf '%s\n' '#!/bin/bash' "srun $TRAIN" 'sbatch() { echo "$*" >next; }'
		example docs/failures.md sh 1
	} >job.sh
	FAULT='echo "[rank6]: ValueError: bad"; exit 1' run_job "${RECIPE[@]}" job.sh
	[[ ! -e next ]]
	rm stepped
	FAULT='echo "[rank6]: RuntimeError: CUDA error: uncorrectable ECC error encountered"; exit 1' \
		run_job "${RECIPE[@]}" job.sh
	contains "$(cat next)" --exclude=n2
}

@test "jobs are compared by their ids" {
	MS=2000 run_job "${RECIPE[@]}" -o a.log -e a.log --wrap "srun $TRAIN"
	MS=1000 NCCL_DEBUG=WARN run_job "${RECIPE[@]}" --moe-set=mbs=1 --wrap "srun $TRAIN"
	run -0 smoe compare --json $((JOB - 1)) "$JOB"
	equal "$(json '[.fastest, (.runs[] | .gpus, .tokens_per_gpu_second | round)]')" '[2,8,65536,8,131072]'
	equal "$(json '[.differences[].name]')" '["overrides","NCCL_DEBUG"]'
}
