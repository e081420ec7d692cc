#!/usr/bin/env bats
# smoe compare, on logs. tests/slurm/why.bats has real jobs.

load ../lib/common
load ../lib/logs

LOGS=$FIXTURES/logs

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# record NODES IMAGE VARIABLES [OVERRIDES]
record() {
	echo "smoe: version 0.2.0, recipe qwen3-30b-h100-16 (builtin), digest 0${4:+, set $4}"
	echo "srun: smoe: step 7.0: 16 ranks on $1, 8 each; GPU h100; image $2"
	echo "srun: smoe: variables from smoe: $3"
}

@test "the warm-up and the steps after a save or an evaluation do not count" {
	{
		arguments
		steps 1 5 90000 && steps 6 7 3000 && steps 8 20
		echo "saving checkpoint at iteration 20 to ckpt"
		steps 21 21 50000 && steps 22 30 && steps 31 31 50000
		echo " validation loss at iteration 30 | lm loss value: 1.0"
		steps 32 40 2000 ' throughput per GPU (TFLOP/s/GPU): 300.5 |'
		echo "[Rank 0] (after 2 iterations) memory (MB) | allocated: 1.00 | max allocated: 2048.00 |"
		echo "[Rank 8] (after 2 iterations) memory (MB) | allocated: 1.00 | max allocated: 1024.00 |"
	} >a.log
	run -0 smoe compare --json a.log
	equal "$(json '.runs[0].steps')" '{"first":8,"last":40,"counted":31,"warm_up":7,"after_pause":2}'
	equal "$(json '.runs[0] | [.step_seconds, .step_seconds_p90, .tokens_per_gpu_second, .peak_bytes] | map(round)')" \
		"[2,2,$((256 * 4096 / 2 / 16)),2147483648]"
	equal "$(json '.runs[0].estimate_bytes')" "$(smoe check --json a.log | jq .memory.peak_bytes)"
	contains "$(smoe compare a.log)" "steps 8-40, less 2 after a save or an evaluation"
}

@test "the fastest is by tokens for each GPU, among the runs that did not fail" {
	{ arguments && steps 1 20 2000; } >a.log
	{ arguments world_size=32 && steps 1 20 1500; } >b.log
	{ arguments && steps 1 20 1000 && echo "[rank0]: RuntimeError: CUDA out of memory."; } >c.log
	{ arguments && steps 1 4; } >d.log
	run -0 smoe compare {a,b,c,d}.log
	contains "$output" "Run 1 has the most tokens for each GPU: 50.0% more than run 2." "ended by gpu-memory" \
		"no timed step after the warm-up"
	run -0 smoe compare --json {d,c,b,a}.log
	equal "$(json .fastest)" 4
}

@test "only what differs is listed, and a fork's text stays hidden" {
	{ record 'n[1-2]' a.sqsh "A=1 B='x y'" && arguments save=one hf_token=abc fork_size=1; } >a.log
	{ record 'n[3-4]' a.sqsh "A=1 B='x z' C=3" && arguments save=two hf_token=xyz fork_size=2 micro_batch_size=2; } >b.log
	run -0 smoe compare --json a.log b.log
	equal "$(json '.differences[] | [.kind, .name, .values[]] | join(" ")')" \
		"$(printf '%s\n' 'job nodes n[1-2] n[3-4]' 'flag fork_size 1 2' 'flag micro_batch_size 1 2' \
			"variable B 'x y' 'x z'" 'variable C  3')"
	run -0 smoe compare "$LOGS"/srun-{ok,tp2-pp2}.log
	contains "$output" tensor_model_parallel_size
	lacks "$output" hidden_size
	contains "$(smoe compare a.log a.log)" "differ in no setting"
}

@test "the published figure stands only beside the published settings" {
	local forced=(global_batch_size=1024 expert_model_parallel_size=16 moe_token_dispatcher_type=flex
		moe_flex_dispatcher_backend=hybridep moe_router_force_load_balancing=True)
	record 'n[1-2]' a A=1 routing=forced-balance >published.log
	record 'n[1-2]' a A=1 >natural.log
	record 'n[1-2]' a A=1 routing=forced-balance,mbs=2 >changed.log
	cat published.log <(arguments "${forced[@]}") >same-flags.log
	cat published.log <(arguments seq_length=2048 "${forced[@]}") >other-flags.log
	sed 's/16 ranks/32 ranks/' published.log >larger.log
	run -0 smoe compare --json {published,natural,changed,same-flags,other-flags,larger}.log
	equal "$(json '[.runs[].published_tflops]')" '["299.352",null,null,"299.352",null,null]'
}

@test "Megatron-Bridge's log gives its size, its speed and its memory" {
	cat "$LOGS/bridge-summary" "$LOGS/hang-19.log" >a.log
	sed 's/size: 4 /size: 2 /' a.log >b.log
	run -0 smoe compare --json a.log b.log
	equal "$(json '.runs[0] | [.gpus, .tflops, .tokens_per_gpu_second, .peak_bytes / 1e8] | map(round)')" \
		'[8,396,30545,645]'
	equal "$(json '[.differences[].name]')" '["expert_model_parallel_size"]'
}

@test "a very long run is sampled from end to end" {
	{ arguments && steps 1 100000 && steps 100001 140000 4000; } >long.log
	run -0 smoe compare --json long.log
	equal "$(json '.runs[0] | [.step_seconds, .step_seconds_p90, .steps.last / 100] | map(round)')" '[2,4,1400]'
	contains "$(smoe compare long.log)" "one line in 4" ▄▄ ██
}
