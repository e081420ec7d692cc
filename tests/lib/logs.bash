# shellcheck shell=bash
# Constructed logs of any size, on standard output.

# steps FIRST LAST [MILLISECONDS [MORE]]: Megatron-LM's lines of progress, from 10:00 on 4 March.
steps() {
	awk -v first="$1" -v last="$2" -v ms="${3:-2000}" -v more="${4-}" 'BEGIN {
		for (step = first; step <= last; step++) {
			at = 36000 + int(step * ms / 1000)
			printf " [2026-03-%02d %02d:%02d:%02d.000000] iteration %8d/%8d | consumed samples: %12d" \
				" | elapsed time per iteration (ms): %.1f |%s learning rate: 1.000000E-04 | global batch" \
				" size:   256 | lm loss: 3.186217E+00 | load_balancing_loss: 1.091253E+00 | loss scale: 1.0" \
				" | grad norm: 0.447 | number of skipped iterations:   0 | number of nan iterations:   0 |\n",
				4 + at / 86400, at / 3600 % 24, at / 60 % 60, at % 60, step, 9000000, step * 256, ms, more
		}
	}'
}

# timeouts RANKS GROUP-SIZE ABSENT: every rank but one times out in its group of consecutive ranks.
timeouts() {
	awk -v ranks="$1" -v size="$2" -v absent="$3" 'BEGIN {
		for (rank = 0; rank < ranks; rank++) {
			if (rank == absent)
				continue
			prefix = "[rank" rank "]:[E304 10:20:00.000000000 ProcessGroupNCCL.cpp:1202]"
			printf "%s [Rank %d] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7," \
				" OpType=ALLREDUCE, NumelIn=4, NumelOut=4, Timeout(ms)=600000) ran for 600084" \
				" milliseconds before timing out.\n", prefix, rank % size
			printf "%s [PG ID 9 PG GUID %d(EXPERT_MODEL_PARALLEL_GROUP) Rank %d]  failure detected by" \
				" watchdog at work sequence id: 7 PG status: last enqueued work: 7, last completed work: 6\n",
				prefix, 30 + rank / size, rank % size
		}
	}'
}

# hung_job RANKS ABSENT: on nodes of 4, from its start to srun's last word.
hung_job() {
	echo "using world size: $1, data-parallel size: $1"
	steps 1 10
	timeouts "$1" 16 "$2"
	awk -v ranks="$1" 'BEGIN {
		for (rank = 0; rank < ranks; rank += 4)
			printf "srun: error: n%d: tasks %d-%d: Aborted (core dumped)\n", rank / 4 + 1, rank, rank + 3
	}'
}

# arguments NAME=VALUE...: a table of arguments, for the model of qwen3-30b unless they change it.
arguments() {
	local pair
	echo '------------------------ arguments ------------------------'
	for pair in "$@" num_layers=48 hidden_size=2048 num_attention_heads=32 kv_channels=128 \
		group_query_attention=True num_query_groups=4 num_experts=128 moe_router_topk=8 \
		moe_ffn_hidden_size=768 swiglu=True add_bias_linear=False vocab_size=151936 bf16=True \
		seq_length=4096 max_position_embeddings=4096 micro_batch_size=1 global_batch_size=256 \
		world_size=16 expert_model_parallel_size=8 moe_token_dispatcher_type=alltoall \
		use_distributed_optimizer=True log_interval=1 eval_interval=1000 save_interval=1000; do
		echo "  ${pair%%=*} ........ ${pair#*=}"
	done
	echo '-------------------- end of arguments ---------------------'
}
