#!/usr/bin/env bats
# What a refusal says besides its fixes, and the recipes that smoe points to.

load ../lib/common

ULTRA=nemotron3-ultra-256

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >site.yaml <<-END
		partitions:
		  hopper: {gpu: h100, gpus_per_node: 8}
		  hgx: {gpu: b200, gpus_per_node: 8}
		  old: {gpu: v100, gpus_per_node: 8}
		  mixed: {node_types: {h100: {gpus_per_node: 8, feature: a}, b300: {gpus_per_node: 8, feature: b}}}
	END
	export SMOE_SITE=site.yaml
}

# sibling RECIPE PARTITION [OPTION...]
sibling() {
	smoe check "$1" -p "${@:2}" | grep -oP 'use the recipe \K[^,]+(?=.*\[gpu-type\])'
}

@test "a recipe for the wrong GPU names the most alike one for the right GPU" {
	equal "$(sibling dsv3-gb200-256 hgx)" dsv3-b200-256
	equal "$(sibling dsv3-gb200-256-bf16 hgx)" dsv3-b200-256-bf16
	equal "$(sibling dsv3-gb200-256-bf16 hgx --set precision=nvfp4)" dsv3-b200-256-nvfp4
	equal "$(sibling qwen3-30b-gb200-8-mxfp8 hopper)" qwen3-30b-h100-16-fp8cs
	equal "$(sibling kimi-k2-gb200-256-mxfp8 mixed)" kimi-k2-b300-256-mxfp8
	run -1 smoe submit dsv3-gb200-256 -p hgx --dry-run -- true
	contains "$output" "use the recipe dsv3-b200-256,"
}

@test "no sibling is named where there is none, or policy forbids it" {
	run -1 smoe check dsv3-gb200-256 -p old
	contains "$output" "smoe list"
	run -1 smoe check $ULTRA -p hgx
	contains "$output" "smoe list"
	echo 'policies: [{name: few, allow_recipes: ["*-gb200-*", "*-nvfp4"]}]' >>site.yaml
	equal "$(sibling dsv3-gb200-256 hgx)" dsv3-b200-256-nvfp4
}

@test "a job that resumes is told what its checkpoint allows, if it is refused" {
	run -1 smoe check $ULTRA --nodes 63 --set 'args=--load /ckpt'
	contains "$output" "change of TP or PP" --dist-ckpt-optim-fully-reshardable "[resume-layout]"
	run -1 smoe check $ULTRA --nodes 63 --set 'args=--load /ckpt --finetune'
	lacks "$output" resume-layout
	run -0 smoe check $ULTRA --set 'args=--load /ckpt'
	lacks "$output" resume-layout
}

@test "show names the Bridge recipe that a recipe cites, or else its nearest sibling's" {
	run -0 smoe show $ULTRA
	[[ $output =~ Bridge\ recipe\ +--recipe\ nemotron_3_ultra_pretrain_config ]]
	contains "$output" "(in place of its own, nemotron_3_ultra_pretrain_256gpu_gb200_bf16_ep16_config)"
	run -0 smoe show dsv3-gb200-256 --json
	equal "$(json .bridge_recipe)" deepseek_v3_pretrain_256gpu_gb200_fp8mx_config
	echo 'parallel: {tp: 2}' >mine.yaml
	run -0 smoe show mine.yaml --json
	equal "$(json '[.bridge_recipe, .bridge_source]')" '[null,null]'
}

@test "a recipe for training names no function that a benchmark shadows" {
	named() { smoe show "$1" --json | jq -r '"\(.bridge_recipe) \(.bridge_own_recipe)"'; }
	equal "$(named dsv3-h100-1024-bf16-lib)" \
		"deepseek_v3_pretrain_config deepseek_v3_pretrain_1024gpu_h100_bf16_config"
	equal "$(named nemotron3-nano-gb200-8-bf16-lib)" \
		"nemotron_3_nano_gb200_pretrain_config nemotron_3_nano_pretrain_8gpu_gb200_bf16_config"
	equal "$(named nemotron3-super-gb200-64-bf16-lib)" \
		"nemotron_3_super_pretrain_config nemotron_3_super_pretrain_64gpu_gb200_bf16_config"
}

@test "show gives each flag of args a line" {
	run -0 smoe show $ULTRA --set 'args=--lr 1e-4 --log-throughput'
	grep -qx ' *--lr 1e-4' <<<"$output"
	grep -qx ' *--log-throughput' <<<"$output"
}
