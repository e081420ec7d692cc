#!/usr/bin/env bats
# smoe import, and Megatron-LM's test configurations in place of a recipe.

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir small_moe
	cp "$FIXTURES/megatron/model_config.yaml" small_moe/
	config=small_moe/model_config.yaml
}

@test "check reads a configuration at the size given, and offers fixes for another" {
	run -0 smoe check "$config" --nodes 2 --gpus-per-node 4 --json
	equal "$(json '.plan | [.tp, .pp, .vpp, .ep, .etp, .dp, .seq, .microbatches]')" "[2,2,2,4,1,2,512,12]"
	run -1 smoe check "$config" --gpus 4
	contains "$output" "small_moe: refused" "[world-expert-grid]" "try: --gpus 8"
}

@test "show, env and args take a configuration too" {
	run -0 smoe show "$config" --json
	equal "$(json .settings.seq.from)" "$config:28"
	equal "$(json .settings.ffn.from)" "Megatron's default"
	run -0 smoe env "$config" --json
	equal "$(json '[.CUBLAS_WORKSPACE_CONFIG, .SCRATCH_DIR]')" '[":16:8",null]'
	run -0 smoe args "$config" --for megatron
	contains "$output" "--recompute-modules moe_act mlp"
}

@test "a configuration's ENV_VARS are judged, where the GPU is known" {
	sed -i 's/CONNECTIONS: "1"/CONNECTIONS: 8/' "$config"
	run -0 smoe check "$config" --gpus 8 --set gpu=gb200
	run -1 smoe check "$config" --gpus 8 --set gpu=h100
	contains "$output" "CUDA_DEVICE_MAX_CONNECTIONS=8 (from the recipe)" "[env-connections-tp]"
}

@test "check says which sizes it left to the checkpoint" {
	printf 'MODEL_ARGS:\n  --use-checkpoint-args: true\n  --num-layers: 4\n  --expert-model-parallel-size: 8\n' >c.yaml
	run -0 smoe check c.yaml --gpus 8
	contains "$output" "heads, kv_channels, experts;" "[unspecified-sizes]"
	run -1 smoe check c.yaml --gpus 8 --set experts=12
	contains "$output" "[experts-ep]"
}

@test "a parallel size in a variable needs the variable, or --set" {
	# shellcheck disable=SC2016 # for smoe
	sed -i 's/\(--tensor-model-parallel-size:\).*/\1 ${SIZE_OF_TP}/' "$config"
	run -2 smoe check "$config"
	contains "$output" "$config:19:" "SIZE_OF_TP" "--set tp="
	SIZE_OF_TP=4 run -0 smoe check "$config" --json
	equal "$(json .plan.tp)" 4
	run -0 smoe check "$config" --set tp=2
}

@test "a run that takes part of each node is checked at that size" {
	printf 'MODEL_ENV_VARS: {MODEL_ARGS: {GPUS_PER_NODE: 2}}\nMODEL_ARGS: {--num-layers: 2}\n' >c.yaml
	run -0 smoe check c.yaml --gpus 8 --json
	equal "$(json .plan.gpus)" 8
	echo "TEST_TYPE: checkpoint-consistency" >>c.yaml
	run -0 smoe check c.yaml --gpus 8 --json
	equal "$(json .plan.gpus)" 2
	run -0 smoe check c.yaml --gpus 8 --gpus-per-node 4 --json
	equal "$(json .plan.gpus)" 4
}

@test "an emptied model_config.yaml is no empty recipe" {
	: >"$config"
	run -2 smoe check "$config"
	contains "$output" "no MODEL_ARGS"
}

@test "import prints a short recipe that gives the same plan and environment" {
	smoe import "$config" --gpus 8 --set gpu=gb200 >mine.yaml
	contains "$(cat mine.yaml)" "description: Imported from small_moe" "hardware: {gpu: gb200, gpus: 8}" \
		"batch: {mbs: 2, gbs: 48, seq: 512}" "SCRATCH_DIR."
	equal "$(smoe check mine.yaml --json | jq -cS 'del(.plan.recipe)')" \
		"$(smoe check "$config" --gpus 8 --set gpu=gb200 --json | jq -cS 'del(.plan.recipe)')"
	run -0 smoe import "$config" --gpus 8 --set gpu=gb200 --json
	equal "$(json .recipe)" "$(cat mine.yaml)"
}

@test "import takes a whole command line, whatever the caller's shell sets" {
	NCCL_ALGO=Tree run -0 smoe import -- torchrun --nnodes 2 --nproc-per-node=4 train.py --lr 1e-4 \
		--tensor-model-parallel-size=2 --deterministic-mode
	contains "$output" "hardware: {gpus: 8, gpus_per_node: 4}" "parallel: {tp: 2}" "deterministic: yes" \
		"--lr 1e-4"
	lacks "$output" Tree
}

@test "flags, unlike a recipe, may not give vpp beside a layout" {
	run -1 --separate-stderr smoe import -- --pipeline-model-parallel-size 2 \
		--num-virtual-stages-per-pipeline-rank 2 --pipeline-model-parallel-layout 'Et|t|t|tL'
	contains "$output" "vpp: 2"
	# shellcheck disable=SC2154 # bats sets it
	contains "$stderr" "[vpp-flags-exclusive]"
}

@test "import refuses what it cannot make a recipe of" {
	run -2 smoe import
	contains "$output" "usage: smoe import"
	run -2 smoe import "$config" -- --num-layers 2
	run -2 smoe import -- "--num-layers 2 --bf16"
	contains "$output" "a word of its own"
	run -2 smoe import -- --num-layers 2.5
	contains "$output" "--num-layers: '2.5'"
	run -2 smoe import "$SMOE_PREFIX/share/smoe/recipes/dsv3-gb200-256.yaml"
	contains "$output" "no MODEL_ARGS"
}

whole_command() {
	echo "$(smoe args "$1" --model 2>/dev/null) $(smoe args "$1" 2>/dev/null)"
}

# Each flag and its values on a line, in order.
by_flag() {
	sed 's/ --/\n--/g' | sort
}

@test "importing what args prints gives back every shipped recipe's layout and flags" {
	local name gpus flags
	set -f
	while read -r name gpus; do
		flags=$(whole_command "$name")
		# shellcheck disable=SC2086 # as a user would expand them
		smoe import -- $flags >back.yaml
		equal "$(whole_command ./back.yaml | by_flag)" "$(by_flag <<<"$flags")"
		smoe check "$name" --json >>shipped.json
		smoe check ./back.yaml --gpus "$gpus" --json >>back.json
	done < <(smoe list --json | jq -r '.recipes[] | "\(.name) \(.gpus)"')
	local layout='.plan | [.tp, .pp, (.vpp | numbers) // 1, .cp, .ep, .etp, .sp, .dp, .edp, .mbs, .gbs, .seq, .microbatches]'
	diff <(jq -c "$layout" shipped.json) <(jq -c "$layout" back.json)
	equal "$(jq -s length back.json)" 120
}

@test "a value that Megatron-LM would reject is not read as another" {
	local value
	sed -i 's/\(--recompute-granularity:\).*/\1 SELECTIVE/' "$config"
	run -2 smoe check "$config" --gpus 8
	contains "$output" "--recompute-granularity: 'SELECTIVE' is not full or selective"
	for value in "--moe-token-dispatcher-type deepep" "--num-experts none" "--cuda-graph-impl LOCAL" \
		"--num-query-groups mla --group-query-attention" "--moe-router-score-function pre-softmax" \
		"--recompute-granularity selective --recompute-modules MLP" "--tensor-model-parallel-size unspecified"; do
		# shellcheck disable=SC2086 # a flag and its value
		run -2 smoe import -- $value
		run -2 smoe check --set "args=$value"
	done
}

@test "an imported command gains no flag, and is refused for what the command is" {
	local command=(--num-layers 4 --hidden-size 1024 --num-attention-heads 16 --seq-length 512
		--max-position-embeddings 512 --micro-batch-size 1 --mock-data --tokenizer-type NullTokenizer
		--vocab-size 1024 --train-iters 9 --eval-interval 9 --lr 1e-4)
	smoe import -- "${command[@]}" --fp16 --fp8-format e4m3 >half.yaml
	run -0 smoe check half.yaml --gpus 8
	lacks "$(smoe args half.yaml)" --bf16
	smoe import -- "${command[@]}" --bf16 --cuda-graph-impl full_iteration >graph.yaml
	run -1 smoe check graph.yaml --gpus 8
	contains "$output" "[full-graph-nan-check]"
	run -0 smoe check graph.yaml --gpus 8 --set args=--no-check-for-nan-in-loss-and-grad
	smoe import -- --fp16 --fp8-format e4m3 >part.yaml
	lacks "$(smoe args part.yaml)" --bf16
}
