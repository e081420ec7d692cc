#!/usr/bin/env bats
# smoe fit, as a user sees it. tests/unit/fit_test.c covers the search.
# shellcheck disable=SC2030,SC2031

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
	equal "$(grep -c '^ *[123]  . 1024 ' <<<"$output")" 3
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

# rows_agree MODEL OPTION...: each --row, given back alone, is the plan of that row of the table.
rows_agree() {
	local table row
	table=$(smoe fit "$@" --limit 4 --json)
	equal "$(jq -c '[.layouts[].row]' <<<"$table")" '[1,2,3,4]'
	for row in 1 2 3 4; do
		run -0 --separate-stderr smoe fit "$@" --row $row
		equal "${#lines[@]}" 1
		run -0 --separate-stderr smoe check "$1" --set "$output" --json
		equal "$(jq -S .plan <<<"$output")" "$(jq -S ".layouts[$row - 1].plan" <<<"$table")"
	done
}

@test "a row that is chosen by its number is whole, and gives the table's layout" {
	cd "$BATS_TEST_TMPDIR"
	example docs/new-model.md json 1 >config.json
	rows_agree nemotron3-ultra-256 --gpus 128
	rows_agree dsv3-gb200-256 --gpu h100 --nodes 128 --set 'gbs=4096,tp=2,args=--lr 1' --set env.A=b,c
	rows_agree qwen3-30b-h100-16 --gpus 32 --gpus-per-node 4
	rows_agree qwen3-30b-h100-16 --gpus 32 --nodes 8 --set gpus=64,spare_nodes=0
	rows_agree none --set model=qwen3-235b --gpu gb200
	rows_agree config.json --gpu gb200 --gpus 32
	run -0 smoe submit config.json --set "$(smoe fit config.json --gpu gb200 --gpus 32 --row 2)" \
		--dry-run -- hostname
	contains "$output" "#SBATCH --nodes=8"
}

@test "the rows' numbers do not depend on --limit" {
	local asked all limit
	for asked in "dsv3-h100-1024 --gpus 512" "--set model=qwen3-235b --gpu h100 --gpus 256"; do
		read -ra asked <<<"$asked"
		all=$(smoe fit "${asked[@]}" --limit 50 --json | jq -c '[.layouts[] | [.row, .set]]')
		for limit in 1 2 12; do
			run -0 smoe fit "${asked[@]}" --limit $limit --json
			equal "$(json '[.layouts[] | [.row, .set]]')" "$(jq -c ".[:$limit]" <<<"$all")"
		done
		run -0 smoe fit "${asked[@]}" --limit 1 --row 12 --json
		equal "$(json '[.layouts[] | [.row, .set]]')" "$(jq -c '.[11:12]' <<<"$all")"
	done
}

@test "a row that does not exist prints nothing, and fails" {
	local count
	count=$(smoe fit qwen3-30b-h100-16 --gpus 8 --limit 1000 --json | jq '.layouts | length')
	run -2 --separate-stderr smoe fit qwen3-30b-h100-16 --gpus 8 --row $((count + 1))
	equal "$output" ""
	contains "$stderr" "the table has $count rows"
	run -1 --separate-stderr smoe fit nemotron3-ultra-256 --gpus 252 --row 1
	equal "$output" ""
	contains "$stderr" "no layout fits"
	run -0 smoe submit nemotron3-ultra-256 --set "" --dry-run -- hostname
}
