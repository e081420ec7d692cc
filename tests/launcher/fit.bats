#!/usr/bin/env bats
# smoe fit, as a user sees it. tests/unit/fit_test.c covers the search.

load ../lib/common

@test "each layout passes when given back as --gpus and one more --set" {
	run -0 smoe fit dsv3-h100-1024 --set routing=natural --gpu gb300 --nodes 48 --json
	equal "$(json '[.layouts[].gpus] | unique')" "[192]"
	equal "$(json '.layouts | length')" 10
	while read -r gpus set; do
		smoe check dsv3-h100-1024 --set routing=natural --gpus "$gpus" --set "$set"
	done < <(json '.layouts[] | "\(.gpus) \(.set)"')
}

@test "fit says how it orders, and gives the planning figure with its caveats" {
	run -0 smoe fit dsv3-gb200-256 --gpu h100 --gpus 1024 --limit 3
	contains "$output" "1024 h100 GPUs on 128 nodes of 8" "Nearest to the recipe first" \
		"no throughput prediction" "~1100" "not a promise" "[forced-routing]" \
		"bf16, since mxfp8 does not suit" "smoe list --model dsv3 --gpu h100"
	equal "$(grep -c '^. 1024 ' <<<"$output")" 3
}

@test "when nothing fits, fit says why and names the nearest counts" {
	run -1 smoe fit nemotron3-ultra-256 --gpus 252
	contains "$output" "No layout fits" "[world-dense-grid]" "nearest counts" " 256 "
	run -1 smoe fit nemotron3-ultra-256 --gpus 100000 --json
	equal "$(json .layouts)" "[]"
	equal "$(json '[.nearest[].gpus > 100000]')" "[false,false,true,true]"
	run -1 smoe fit nemotron3-ultra-256 --gpus 32
	contains "$output" "--skip memory-floor"
}

@test "fit suggests a GPU after a typo" {
	run -2 smoe fit nemotron3-ultra-256 --gpu gb20
	contains "$output" "did you mean gb200?"
}
