#!/usr/bin/env bats
# smoe fit, as a user sees it. tests/unit/fit_test.c covers the search.

load ../lib/common

@test "each layout passes when given back as --gpus and one more --set" {
	run -0 smoe fit dsv3-h100-1024 --gpu gb300 --nodes 48 --json
	equal "$(json '[.layouts[].gpus] | unique')" "[192]"
	equal "$(json '.layouts | length')" 10
	while read -r gpus set; do
		smoe check dsv3-h100-1024 --gpus "$gpus" --set "$set"
	done < <(json '.layouts[] | "\(.gpus) \(.set)"')
}

@test "fit says how it orders, and gives the planning figure with its caveats" {
	run -0 smoe fit dsv3-gb200-256 --gpu h100 --gpus 1024 --limit 3
	contains "$output" "1024 h100 GPUs on 128 nodes of 8" "Nearest to the recipe first" \
		"no throughput prediction" "~1100" "not a promise" \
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

write_site() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >site.yaml <<-EOF
		default_partition: batch
		partitions:
		  cpu: {gpus_per_node: 0}
		  batch: {gpu: gb200, gpus_per_node: 4}
		  newer: {gpu: h200, gpus_per_node: 8}
		  older: {gpu: h100, gpus_per_node: 8}
	EOF
}

@test "a named GPU is answered for, in the partition that has it" {
	local asked
	write_site
	for asked in "dsv3-gb200-256 --gpu h100" "dsv3-h100-1024 --gpu h100" "--set model=qwen3-30b --gpu h100" \
		"--set model=qwen3-30b,gpu=h100"; do
		# shellcheck disable=SC2086 # several words
		run -0 --separate-stderr smoe fit $asked --gpus 1024 --limit 2 --site site.yaml --json
		equal "$(json '[.layouts[].plan | [.gpu, .gpus_per_node]] | unique')" '[["h100",8]]'
		# shellcheck disable=SC2154 # bats sets it
		contains "$stderr" "partition older"
		# shellcheck disable=SC2086
		smoe check ${asked% --gpu *} --gpus 1024 --set "$(json '.layouts[0].set')" --site site.yaml -p older
	done
}

@test "a GPU that the site lacks is answered for as if there were no site" {
	write_site
	run -0 --separate-stderr smoe fit dsv3-gb200-256 --gpu b200 --gpus 512 --site site.yaml
	equal "$output" "$(smoe fit dsv3-gb200-256 --gpu b200 --gpus 512)"
	contains "$stderr" "no partition has b200"
}

@test "a partition that is named must have the GPU, and otherwise gives its own" {
	write_site
	run -2 smoe fit dsv3-gb200-256 --gpu h100 -p batch --site site.yaml
	contains "$output" "partition batch has no h100"
	run -2 smoe fit dsv3-gb200-256 --gpu h100 -p newer --site site.yaml
	run -0 smoe fit qwen3-30b-h100-16 --site site.yaml
	contains "$output" "on 16 gb200 GPUs"
	lacks "$output" "note:"
}
