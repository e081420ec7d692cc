#!/usr/bin/env bats
# A user's own model or run: a config.json, a log, a run_config.yaml, or a model file.
# shellcheck disable=SC2154

load ../lib/common

MODELS=$FIXTURES/models

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	example docs/new-model.md json 1 >config.json
}

@test "the walk from a config.json prints what the manual shows" {
	prints_as_shown docs/new-model.md 1
	prints_as_shown docs/new-model.md 2
	prints_as_shown docs/new-model.md 3
	prints_as_shown docs/new-model.md 5
	mkdir air && cp config.json air
	prints_as_shown docs/new-model.md 6
}

@test "each type's parameters are within 3% of the published total, and its import is the same model" {
	local billions config count=0
	while IFS=$'\t' read -r billions config; do
		echo "$config" >config.json
		run -0 --separate-stderr smoe check config.json --json
		[[ $(json ".parameters / 1e9 / $billions | . > 0.97 and . < 1.03") == true ]] ||
			fail "$(json .parameters), not ${billions}B, for $config"
		smoe import config.json >mine.yaml
		equal "$(smoe args mine.yaml --model)" "$(smoe args config.json --model)"
		count=$((count + 1))
	done < <(tail -n +2 "$MODELS/shapes.tsv")
	((count > 20))
}

@test "the manual lists the types that smoe knows" {
	local type
	echo '{"model_type": "unheard_of"}' >config.json
	run -2 smoe import config.json
	contains "$output" "config.json:1" "'unheard_of' is unknown"
	for type in ${output##*smoe knows }; do
		contains "$(cat "$SMOE_SOURCE/docs/megatron.md")" "\`${type%,}\`"
	done
}

@test "what Megatron-LM cannot say of a model is said, and so is a part that was not read" {
	grep deepseek_v4 "$MODELS/shapes.tsv" | cut -f 2 >config.json
	run -0 --separate-stderr smoe import config.json
	contains "$stderr" "only near to deepseek_v4"
	contains "$output" "only near to deepseek_v4"
	grep kimi_k25 "$MODELS/shapes.tsv" | cut -f 2 >config.json
	run -0 smoe check config.json
	contains "$output" "Only the language model"
}

@test "a config.json with a missing or bad size names it" {
	jq 'del(.n_routed_experts)' config.json >lacking.json
	run -2 smoe check lacking.json
	contains "$output" lacking.json num_experts
	sed 's/4096,/"wide",/' config.json >bad.json
	run -2 smoe check bad.json
	contains "$output" "bad.json:4" "'wide'" "a whole number"
	head -c 100 config.json >cut.json
	run -2 smoe check cut.json
	contains "$output" "cut.json:"
}

@test "a config.json reads the same with tabs, Windows line ends and a byte order mark" {
	{ printf '\xef\xbb\xbf' && jq --tab . config.json | sed 's/$/\r/'; } >saved.json
	equal "$(smoe args saved.json --model)" "$(smoe args config.json --model)"
}

@test "numbers with a point and switches in capitals read like the usual ones" {
	sed -E 's/(": [0-9]+)([,}]|$)/\1.0\2/g' config.json >pointed.json
	contains "$(cat pointed.json)" '"num_key_value_heads": 8.0'
	equal "$(smoe args pointed.json --model)" "$(smoe args config.json --model)"
	sed 's/: true/: TRUE/; s/: false/: FALSE/' "$MODELS/run_config.yaml" >capitals.yaml
	equal "$(smoe args capitals.yaml --model)" "$(smoe args "$MODELS/run_config.yaml" --model)"
}

@test "a list of the layers' kinds gives the dense ones, whatever the type" {
	local type
	for type in glm4_moe hy_v3 qwen3_moe; do
		jq --arg type $type '.model_type = $type | del(.first_k_dense_replace) |
			.mlp_layer_types = [range(46) | if . < 2 then "dense" else "sparse" end]' config.json >leading.json
		run -0 --separate-stderr smoe check leading.json --json
		equal "$(json '.plan | [.dense_layers, .moe_layer_freq]')" '[2,null]'
		jq '.mlp_layer_types[45] = "dense"' leading.json >mixed.json
		run -0 --separate-stderr smoe check mixed.json --json
		equal "$(json '.plan | [.dense_layers, .moe_layer_freq]')" '[null,"[0]*2+[1]*43+[0]*1"]'
	done
}

@test "a quantization_config of any length is passed over, and the lines after it keep their numbers" {
	{
		echo '{"note": "\"quantization_config\": {", "quantization_config": {'
		seq -f '"layers.%.0f.mlp": {"pattern": "}\"{", "bits": 4},' 60000
		echo '"last": {}},'
		tail -n +2 config.json
	} >quantized.json
	equal "$(smoe args quantized.json --model)" "$(smoe args config.json --model)"
	sed -i 's/4096,/"wide",/' quantized.json
	run -2 smoe check quantized.json
	contains "$output" quantized.json:60005
}

@test "Python's tags are passed over in a run_config.yaml, but not in a recipe or a site file" {
	{ cat "$MODELS/run_config.yaml" && printf 'env_vars: {}\nkept: !!set {a: null}\npair: !!python/tuple [1, 2]\n'; } >tagged.yaml
	equal "$(smoe args tagged.yaml)" "$(smoe args "$MODELS/run_config.yaml")"
	printf 'extends: qwen3-30b-gb200-8-bf16\nenv: !!set {}\n' >recipe.yaml
	run -2 smoe check recipe.yaml
	contains "$output" recipe.yaml:2 "is a YAML tag"
	echo 'partitions: !!set {}' >site.yaml
	run -2 smoe check qwen3-30b-gb200-8-bf16 --site site.yaml
	contains "$output" site.yaml:1 "is a YAML tag"
}

@test "a log gives the run's size, layout and settings, and nothing that was derived" {
	run -0 smoe check "$MODELS/megatron.out" --set gpu=h100,megatron=0.20 --json
	equal "$(json '.plan | [.gpus, .pp, .vpp, .ep, .vocab, .recompute, .cuda_graph_scopes]')" \
		'[16,2,4,8,151669,"selective:moe_act,layernorm","attn,moe_router"]'
	contains "$(json .plan.args)" "--exp-avg-dtype bf16" "--attention-backend fused"
	lacks "$(json .plan)" encoder data-path --lr weight_shards
	smoe import "$MODELS/megatron.out" --set gpu=h100 >mine.yaml
	equal "$(smoe check mine.yaml --json | jq .memory.peak_bytes)" "$(json .memory.peak_bytes)"
}

@test "a log may be long and hold any bytes, but not be cut inside its table" {
	{ head -c 3000000 /dev/zero && sed 's/$/\r/' "$MODELS/megatron.out" && yes | head -c 3000000; } >slurm-1.out
	equal "$(smoe args slurm-1.out)" "$(smoe args "$MODELS/megatron.out")"
	head -n 20 "$MODELS/megatron.out" >slurm-2.out
	run -2 smoe import slurm-2.out
	contains "$output" "cut short" "end of arguments"
}

@test "Bridge's run_config.yaml gives the same, and is not held to Megatron-LM's own checks" {
	run -0 smoe check "$MODELS/run_config.yaml" --set gpu=gb200,megatron=0.20 --json
	equal "$(json '.plan | [.gpus, .layout, .experts, .query_groups, .seq, .dispatcher, .gated_mlp, .untied_embeddings]')" \
		'[16,"Ettt|tL",128,4,4096,"hybridep",true,true]'
	contains "$(json .plan.args)" --grad-reduce-in-bf16 "--cross-entropy-fusion-impl te"
	equal "$(json '[.findings[] | select(.severity != "note")]') $(json .env.NVLINK_DOMAIN_SIZE)" "[] 72"
	run -1 smoe check "$MODELS/run_config.yaml" --gpus 24
	contains "$output" "[world-expert-grid]"
	run -0 smoe check "$MODELS/run_config.yaml" --json --set dispatcher=deepep,gpu=h100
	run -1 smoe check "$MODELS/run_config.yaml" --json --set dispatcher=deepep,gpu=gb200
	contains "$output" deepep-gpu
	sed 's/^peft: null/peft: {dim: 8, params_to_save: !!set {}}/; s/pretrained_checkpoint: null/pretrained_checkpoint: base/' "$MODELS/run_config.yaml" >lora.yaml
	run -0 smoe check lora.yaml --json
	equal "$(json .memory.gradient_bytes)" 0
	sed 's/external_cuda_graph: false/external_cuda_graph: true/' "$MODELS/run_config.yaml" >old-switch.yaml
	run -0 smoe check old-switch.yaml
	sed 's/data_parallel_size: 8/data_parallel_size: 1/' "$MODELS/run_config.yaml" >unsized.yaml
	run -0 smoe check unsized.yaml --json
	equal "$(json .plan.gpus)" null
	sed 's/functional.silu/functional.tanh/' "$MODELS/run_config.yaml" >other.yaml
	run -2 smoe import other.yaml
	contains "$output" "no flag for the activation" tanh
}

@test "any other file is told what smoe takes" {
	echo '{"name": "x", "dependencies": {}}' >package.json
	echo 'iteration 1 | loss: 3 | more: text' >train.log
	printf '\x89PNG\0\1' >picture.png
	for file in package.json train.log picture.png; do
		for command in check import fit; do
			run -2 smoe $command $file
			contains "$output" $file "smoe takes" config.json run_config.yaml log
		done
	done
}

@test "model=PATH gives a tuned recipe another model, and a policy counts it as model_args" {
	smoe import config.json >mine.yaml
	run -0 smoe check qwen3-30b-gb200-8-bf16 --set model=./mine.yaml,layers=4 --json
	equal "$(json '.plan | [.hidden, .layers, .dispatcher]')" '[4096,4,"hybridep"]'
	mkdir sub && printf 'extends: qwen3-30b-gb200-8-bf16\nmodel: ../mine.yaml\nlayers: 4\n' >sub/job.yaml
	equal "$(smoe check sub/job.yaml --json | jq .plan.hidden)" 4096
	echo 'policies: [{allow_set: [model, layers]}]' >site.yaml
	run -1 smoe check qwen3-30b-gb200-8-bf16 --set model=./mine.yaml,layers=4 --site site.yaml
	contains "$output" model_args "[policy-set]"
	run -2 smoe check qwen3-30b-gb200-8-bf16 --set model=config.json
	contains "$output" "smoe import config.json"
	smoe import "$MODELS/megatron.out" >run.yaml
	run -0 smoe check qwen3-30b-gb200-8-bf16 --set model=run.yaml --json
	lacks "$(json .plan)" --exp-avg-dtype
}
