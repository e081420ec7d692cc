#!/usr/bin/env bats
# smoe why, on logs. tests/slurm/why.bats has real jobs.

load ../lib/common
load ../lib/logs

LOGS=$FIXTURES/logs
FULL_GPU='torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 1 has a total
capacity of 79.11 GiB of which 1.04 GiB is free. Including non-PyTorch memory, this process has 78.06 GiB
memory in use. Of the allocated memory 74.80 GiB is allocated by PyTorch, and 912.40 MiB is reserved by
PyTorch but unallocated.'
FULL_GPU=${FULL_GPU//$'\n'/ }

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# why KEYS [LOG...]: those keys of the answer, with spaces between and - for null.
why() {
	smoe why --json "${2:--}" "${@:3}" | jq -r "[$1] | map(if . == null then \"-\" else tostring end) | join(\" \")"
}

limit_at() {
	echo "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-04T$1 DUE TO TIME LIMIT ***"
}

@test "each log gives its cause, rank and node" {
	local log cause rank node count=0
	while IFS=$'\t' read -r log _ cause rank node _; do
		equal "$log $(why '.cause, .rank, .node' "$LOGS/$log")" "$log $cause $rank $node"
		count=$((count + 1))
	done < <(tail -n +2 "$LOGS/causes.tsv")
	equal "$count" "$(find "$LOGS" -name '*.log' | wc -l)"
}

@test "a log reads the same however it was saved" {
	local log form expected keys='.cause, .rank, .node, .line, .last_step, .checkpoint'
	for log in "$LOGS"/{srun-hang-aborted,srun-nan,signal-04,hang-17,none-35}.log; do
		expected=$(why "$keys" "$log")
		for form in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/^/\x1b[36m/; s/$/\x1b[0m/' 's/^/ 50%|#####\r/' 's/^/\x00\x00/'; do
			equal "$form $(sed "$form" "$log" | why "$keys")" "$form $expected"
		done
		equal "$(tr '\n' '\r' <"$log" | why '.cause, .rank')" "$(why '.cause, .rank' "$log")"
		equal "$(head -c -1 "$log" | why "$keys")" "$expected"
	done
}

@test "the answer has the place in the layout, the line, the last step and the checkpoint" {
	{
		arguments pipeline_model_parallel_size=2 expert_model_parallel_size=4
		echo " loading distributed checkpoint from ckpt at iteration 10"
		steps 11 20
		echo "  successfully saved checkpoint from iteration      20 to ckpt"
		steps 21 23
		echo "saving checkpoint at iteration      23 to ckpt"
		echo '[rank13]:   File "/src/megatron/router.py", line 8, in forward'
		echo "[rank13]: KeyError: 'bias'"
		echo "srun: error: n2: task 13: Exited with exit code 1"
	} >job.log
	equal "$(why '.cause, .rank, .node, .stage, .expert_group, .last_step, .checkpoint, .retry, .line' job.log)" \
		"exception 13 n2 1 3 23 20 false $(grep -n KeyError job.log | cut -d : -f 1)"
	run -0 smoe why job.log
	contains "$output" "rank 13 on n2, pipeline stage 1, expert group 3" "at router.py, line 8, in forward"
	equal "$(cat "$LOGS/bridge-summary" <(tail -n 2 job.log) | why '.stage')" -
	equal "$(sed 's/13/5/' <(cat "$LOGS/bridge-summary" <(tail -n 2 job.log)) | why '.stage, .expert_group')" "1 1"
}

@test "an error that the job trained on from is forgiven, and so is an earlier attempt" {
	equal "$({ steps 1 3 && echo "[rank1]: $FULL_GPU" && steps 4 20; } | why .cause)" none
	equal "$({ steps 1 3 && echo "[rank1]: $FULL_GPU" && steps 4 6; } | why '.cause, .rank')" "gpu-memory 1"
	equal "$({ steps 1 3 && echo "ValueError: in a helper" && steps 4 6; } | why .cause)" none
	equal "$(cat "$LOGS"/srun-{kill,ok}.log | why '.cause, .last_step')" "none 10"
	equal "$(cat "$LOGS"/srun-{ok,kill,data}.log | why '.cause, .rank, .last_step')" "file - -"
}

@test "standard output and standard error may be two files, in either order" {
	local log
	for log in srun-hang srun-kill srun-time srun-ok none-35; do
		grep -E 'iteration|datetime|world size|\.\.\.|arguments -' "$LOGS/$log.log" >out
		grep -vxFf out "$LOGS/$log.log" >err
		equal "$(why '.cause, .rank, .last_step' out err)" "$(why '.cause, .rank, .last_step' "$LOGS/$log.log")"
		equal "$(why '.cause, .rank, .last_step' err out)" "$(why '.cause, .rank, .last_step' out err)"
	done
}

@test "the silent rank of a hang is named only if there is exactly one" {
	equal "$(hung_job 4096 2049 | why '.cause, .rank, .node, .retry')" "hang 2049 n513 true"
	equal "$(hung_job 64 -1 | why '.cause, .rank')" "hang -"
	equal "$(hung_job 64 9 | grep -vF '[rank40]' | why .rank)" -
	# Without the world's size, or if other groups have not timed out, a gap in a group tells.
	equal "$(timeouts 16 16 9 | why .rank)" 9
	equal "$({ echo "using world size: 64," && timeouts 16 16 9; } | why .rank)" 9
	equal "$(timeouts 16 16 15 | why .rank)" -
}

@test "a time limit after a long silence is a hang, but another time zone or a first save is not" {
	{ arguments && steps 1 30; } >steps.log
	equal "$(cat steps.log <(limit_at 10:01:02) | why '.cause, .retry')" "time-limit false"
	equal "$(cat steps.log <(limit_at 10:04:00) | why '.cause, .retry')" "hang true"
	equal "$(cat steps.log <(limit_at 15:31:02) | why .cause)" time-limit
	equal "$(cat steps.log <(limit_at 02:01:02) | why .cause)" time-limit
	equal "$(cat steps.log <(limit_at 15:20:00) | why .cause)" hang
	echo "saving checkpoint at iteration 30 to ckpt" >>steps.log
	equal "$(cat steps.log <(limit_at 10:04:00) | why .cause)" time-limit
	{ echo "successfully saved checkpoint from iteration 30 to ckpt" && steps 31 40; } >>steps.log
	equal "$(cat steps.log <(limit_at 10:01:21) | why '.cause, .retry, .checkpoint')" "time-limit true 30"
	echo "saving checkpoint at iteration 40 to ckpt" >>steps.log
	equal "$(cat steps.log <(limit_at 10:04:00) | why .cause)" hang
}

@test "a chain is told to go on after a planned exit, and to stop once the training is done" {
	equal "$(why '.cause, .retry' "$LOGS/srun-ok.log")" "none true"
	equal "$(why '.cause, .retry' "$LOGS/none-35.log")" "none false"
	equal "$(why '.cause, .retry' "$LOGS/cancelled-31.log")" "cancelled true"
	{ arguments train_iters=20 && echo "[after training is done] datetime: 2026-03-04 10:00:00"; } >done.log
	lacks "$(smoe why done.log)" "trained nothing"
	sed -i '$i successfully loaded checkpoint from ckpt [ t 1/1, p 1/1 ] at iteration 20' done.log
	equal "$(why '.cause, .retry, .summary' done.log)" "none false nothing failed, but the job trained nothing"
}

@test "steps that all show a NaN are a cause, unless the loss scale is settling" {
	equal "$({ steps 1 4 && steps 5 9 | sed 's/norm: 0.447/norm: nan/'; } | why '.cause, .line')" "nan 5"
	equal "$(steps 1 9 | sed '3s/norm: 0.447/norm: nan/' | why .cause)" none
	equal "$(steps 1 9 | sed 's/1.0 | grad norm: 0.447/4096.0 | grad norm: nan/' | why .cause)" none
}

@test "a faulty node is excluded, but not one that merely reported" {
	equal "$(why .exclude "$LOGS/gpu-fault-07.log")" n1
	contains "$(smoe why "$LOGS/node-failure-32.log")" --exclude=n3
	equal "$(why .exclude "$LOGS/network-14.log") $(why .exclude "$LOGS/gpu-memory-01.log")" "- -"
	equal "$(grep -v 'Node failure' "$LOGS/node-failure-32.log" | why '.cause, .node')" "node-failure -"
}

@test "after running out of memory, each cure passes the check and takes less" {
	local estimate pairs gpus
	{ arguments micro_batch_size=2 && steps 1 3 && echo "[rank9]: $FULL_GPU"; } >job.log
	run -0 smoe why job.log
	contains "$output" "rank 9, GPU 1" "74.8 GiB allocated and 2.0 more asked for, of 79.1" "GiB at the peak" \
		--recompute-granularity
	run -0 smoe why --json job.log
	estimate=$(json .memory.estimate_bytes)
	equal "$estimate" "$(smoe check --json job.log | jq .memory.peak_bytes)"
	(($(json '.fixes | length') > 0))
	while read -r gpus pairs; do
		smoe check --json job.log --gpus "$gpus" --set "gpu=h100,$pairs" |
			jq -e ".ok and .memory.peak_bytes < 0.9 * ([$estimate, 80 * 1073741824] | min)"
	done < <(json '.fixes[] | "\(.gpus) \(.set)"')
}

@test "a cure keeps the layout that a checkpoint needs, and suits a named recipe" {
	{ arguments && steps 1 3 && echo "[rank9]: $FULL_GPU"; } >job.log
	contains "$(why '.fixes[].set' job.log)" ep=16
	sed -i '$i successfully saved checkpoint from iteration 3 to ckpt' job.log
	lacks "$(why '.fixes[].set' job.log)" ep= pp=
	{
		echo "smoe: version 0.1.0, recipe qwen3-30b-h100-16 (builtin), digest 0, set mbs=2"
		echo "[rank9]: $FULL_GPU"
	} >named.log
	contains "$(smoe why named.log)" --moe-set=mbs=1
}

@test "a GPU that another process fills gets no cure, and nor does a fork's table" {
	{ arguments && echo "[rank9]: ${FULL_GPU/78.06/20.00}"; } >job.log
	equal "$(why '.fixes | length' job.log)" 0
	contains "$(why .next job.log)" "Other processes held 58.1 GiB"
	{ arguments zero_stage=3 ds_config=a ds_pipeline=True && echo "[rank9]: $FULL_GPU"; } >job.log
	equal "$(why '.memory.estimate_bytes, (.fixes | length)' job.log)" "- 0"
}

@test "a table that the rules refuse gets their fix, unless the job took a step" {
	arguments num_experts=100 >table.log
	run -0 smoe why - < <(cat table.log && echo "[rank0]: AssertionError")
	contains "$output" "[experts-ep]" "--expert-model-parallel-size 4"
	equal "$({ cat table.log && steps 1 1 && echo "[rank0]: AssertionError"; } | why '.findings | length')" 0
}

@test "what the log does not show is unknown" {
	equal "$(why '.cause, .rank, .line, .retry' /dev/null)" "unknown - - -"
	equal "$(why .cause "$SMOE_PREFIX/share/smoe/recipes/dsv3-gb200-256.yaml")" unknown
	equal "$(grep -v Killed "$LOGS/srun-kill.log" | why '.cause, .rank')" "unknown -"
	equal "$(grep -v '^.rank3' "$LOGS/srun-exception.log" | why '.cause, .rank')" "unknown 3"
}

@test "a log's bytes stay text, and a line of any length is passed" {
	{ head -c 300000 /dev/zero | tr '\0' x && printf '\n[rank1]: ValueError: \033]0;x\007\377 %%n%%s\n'; } >$'a\033.log'
	run -0 smoe why $'a\033.log'
	contains "$output" 'a\x1b.log:2' '\x1b]0;x\x07\xff %n%s'
	equal "$(why '.rank, .line' $'a\033.log')" "1 2"
}

@test "a log that cannot be read, or a job without one, is bad input" {
	run -2 smoe why absent.log
	contains "$output" "cannot read absent.log: No such file"
	run -2 smoe why .
	run -2 env PATH="$SMOE_PREFIX/bin" smoe why 12
	contains "$output" "give the log's path"
	mkdir logs
	cp "$LOGS/srun-kill.log" logs/train-12.out
	cp "$LOGS/srun-nan.log" slurm-112.out
	run -0 env PATH="$SMOE_PREFIX/bin" smoe why --json 12
	equal "$(json '[.cause, .file]')" '["signal","logs/train-12.out"]'
}

@test "the manual's examples print as shown" {
	cp "$LOGS/gpu-fault-07.log" slurm-4359.out
	prints_as_shown docs/failures.md 1
}
