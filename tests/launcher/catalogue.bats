#!/usr/bin/env bats
# smoe list, show and env, without Slurm.

load ../lib/common

@test "list shows every shipped recipe and calls throughput a planning figure" {
	run -0 smoe list
	contains "$output" "nemotron3-ultra-256 " "~1100" "planning figure, not a promise"
	run -0 smoe list --json
	equal "$(json '.recipes | length')" 120
}

@test "list narrows to a model and a GPU" {
	run -0 smoe list --model qwen3 --gpu GB200 --json
	equal "$(json '[.recipes[].gpu] | unique')" '["gb200"]'
	equal "$(json '[.recipes[].model] | unique')" '["qwen3-235b","qwen3-30b","qwen3-next-80b"]'
	run -2 smoe list --model dsv4
	contains "$output" "did you mean dsv3?"
}

@test "show keeps an unstated VPP unspecified, and gives the range and the sources" {
	run -0 smoe show qwen3-235b-gb200-128
	contains "$output" "vpp: unspecified" "TP 1 or 2" "EP 32 to 64" "card.yaml#qwen3_235b_gb200_128"
	contains "$output" "routing: natural" "no throughput figure"
}

@test "show says where each value came from" {
	run -0 smoe show nemotron3-ultra-256-deterministic --set ep=32 --json
	equal "$(json .settings.ep.from)" "--set"
	contains "$(json .settings.tp.from)" "/nemotron3-ultra-256.yaml:"
	contains "$(json .settings.deterministic.from)" "/nemotron3-ultra-256-deterministic.yaml:"
	contains "$(json .settings.experts.from)" "/models/nemotron3-ultra.yaml:"
}

@test "a published figure is not shown for other settings" {
	run -0 smoe check dsv3-gb200-256
	contains "$output" "~1100" "not a promise"
	run -0 smoe check dsv3-gb200-256 --set ep=32
	lacks "$output" "1100"
}

@test "a benchmark's figure says that it is for forced routing, wherever it is shown" {
	local command
	for command in show check fit; do
		run -0 smoe $command dsv3-gb200-256
		contains "$output" "~1100 model TFLOP/s per GPU only with --set routing=forced-balance"
		lacks "$output" "[forced-routing]"
		run -0 smoe $command dsv3-gb200-256 --set routing=forced-balance
		contains "$output" "~1100 model TFLOP/s per GPU with forced routing" "[forced-routing]"
	done
	run -0 smoe show dsv3-gb200-256 --json
	equal "$(json '[.plan.routing, .published_tflops, .published_routing]')" '["natural","~1100","forced-balance"]'
	run -0 smoe list
	contains "$output" "--set routing=forced-balance"
	grep -qE '^dsv3-gb200-256 .* natural +~1100 +forced$' <<<"$output"
	run -0 smoe list --json
	equal "$(json '[.recipes[] | [.published_tflops != null, .published_routing]] | unique')" '[[false,null],[true,"forced-balance"]]'
}

@test "a figure that names no routing is for its recipe's own" {
	cd "$BATS_TEST_TMPDIR"
	echo '{extends: dsv3-gb200-256, published_tflops: 900}' >mine.yaml
	run -0 smoe check ./mine.yaml
	contains "$output" "900 model TFLOP/s per GPU: a planning figure"
	run -0 smoe check ./mine.yaml --set routing=forced-balance
	lacks "$output" TFLOP
	echo 'published_routing: forced' >mine.yaml
	run -2 smoe check ./mine.yaml
	contains "$output" "mine.yaml:1" forced-balance
}

@test "the recipe that keeps forced routing says how to train it" {
	run -0 smoe show nemotron3-super-h100-64-bf16 --json
	run -0 smoe args nemotron3-super-h100-64-bf16 --set "$(json '.notes[]' | cut -s -d "'" -f 2)"
	lacks "$output" warning capacity force-load-balancing
}

@test "env prints exports that a shell reads back byte for byte" {
	value=$'a b\'c"$(touch x)\n;d'
	eval "$(smoe env nemotron3-ultra-256 --set "env.ODD=$value")"
	equal "$ODD" "$value"
	equal "$NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN" 16
}

@test "an unknown recipe suggests the nearest" {
	run -2 smoe show nemotron3-ultra-265
	contains "$output" "did you mean nemotron3-ultra-256?"
}
