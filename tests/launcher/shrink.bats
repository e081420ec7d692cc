#!/usr/bin/env bats
# smoe shrink, on one configuration and on a small tree laid out like Megatron-LM's.
# shellcheck disable=SC2154 # bats sets stderr

load ../lib/common

CONFIG=$FIXTURES/megatron/model_config.yaml
SUITES=tree/tests/test_utils/recipes/gb200
CASES=tree/tests/functional_tests/test_cases

# add_case MODEL/CASE TP PP
add_case() {
	mkdir -p "$CASES/$1"
	printf 'MODEL_ARGS:\n  --tensor-model-parallel-size: %s\n  --pipeline-model-parallel-size: %s\n' \
		"$2" "$3" >"$CASES/$1/model_config.yaml"
}

# listing CASE SCOPE
listing() {
	printf '  - test_case: [%s]\n    products:\n      - environment: [dev]\n' "$1"
	printf '        scope: [%s]\n        platforms: [dgx_gb200]\n' "$2"
}

# Every name and byte in the tree, and the files' inodes, which a rewrite would change.
snapshot() {
	find tree -printf '%p %i\n' -type f -exec cksum {} \; | sort
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p "$SUITES"
	cp "$FIXTURES/megatron/suite.yaml" "$SUITES/moe.yaml"
	add_case moe/fits 2 1
	add_case moe/piped 2 4
	add_case moe/wide 8 1
	add_case moe/chosen 1 1
	add_case moe/at_night 1 2
	add_case moe/broken 1 1
}

@test "a configuration that fits is copied byte for byte, in silence" {
	smoe shrink "$CONFIG" --gpus 8 2>&1 | cmp - "$CONFIG"
}

@test "an adaptation rewrites one value, drops the layout, and says so" {
	run -0 --separate-stderr smoe shrink "$CONFIG" --gpus 4
	equal "$output" "$(sed '/-layout:/d; s/size: "2"/size: "1"/' "$CONFIG")"
	contains "$stderr" "--pipeline-model-parallel-size 2 -> 1" "-layout removed" "[world-expert-grid]"
	echo "$output" >small.yaml
	run -0 smoe check small.yaml --gpus 4
	run -0 smoe shrink "$CONFIG" --gpus 4 --json
	equal "$(json '[.ok, .outcome, .changes[].to]')" '[true,"adaptation","1",null]'
	equal "$(json .config)" "$(cat small.yaml)"
}

@test "an impossible size prints nothing but the reason" {
	run -1 --separate-stderr smoe shrink "$CONFIG" --gpus 1
	equal "$output" ""
	contains "$stderr" "impossible for 1 GPU" "TP 2" "[world-dense-grid]"
	run -1 smoe shrink "$CONFIG" --gpus 1 --json
	equal "$(json '[.ok, .outcome, .config]')" '[false,"impossible",null]'
}

@test "--skip lets a configuration through that breaks a rule at any size" {
	sed '/--sequence-parallel/d' "$CONFIG" >c.yaml
	run -1 smoe shrink c.yaml --gpus 4
	contains "$output" "refused at any size" "[moe-tp-needs-sp]"
	run -0 smoe shrink c.yaml --gpus 4 --skip moe-tp-needs-sp
}

@test "a file from Windows keeps its mark and line ends, and UTF-16 is copied but not rewritten" {
	windows() { printf '\xef\xbb\xbf' && sed 's/$/\r/'; }
	windows <"$CONFIG" >windows.yaml
	cmp <(smoe shrink windows.yaml --gpus 4) <(smoe shrink "$CONFIG" --gpus 4 | windows)
	iconv -f UTF-8 -t UTF-16 "$CONFIG" >wide.yaml
	cmp <(smoe shrink wide.yaml --gpus 8) wide.yaml
	run -2 smoe shrink wide.yaml --gpus 4
	contains "$output" "save it as UTF-8"
}

@test "options that do not suit the operand are refused" {
	run -2 smoe shrink "$CONFIG"
	contains "$output" "--gpus 4"
	run -2 smoe shrink "$CONFIG" --gpus 4 --write
	run -2 smoe shrink tree --gpus 2
	run -2 smoe shrink "$CASES"
	contains "$output" "the top of a Megatron-LM tree"
}

@test "a tree's mr and mr-slim cases are reported, and nothing is written" {
	local before
	before=$(snapshot)
	run -0 smoe shrink tree
	contains "$output" "copy        moe/fits:" "adaptation  moe/piped" "size 4 -> 2" \
		"impossible  moe/wide:" "TP 8" "4 of 4 cases" "With --write"
	lacks "$output" at_night broken commented_out
	equal "$(snapshot)" "$before"
}

@test "--scope chooses other cases, and an unused one names the tree's" {
	run -0 smoe shrink tree --scope nightly --scope mr-broken --json
	equal "$(json '[.cases[].case]')" '["piped","at_night","broken"]'
	run -0 smoe shrink tree --scope nighlty
	contains "$output" "No case has the scope nighlty" "mr, mr-broken, mr-slim, nightly, weekly"
}

@test "--write creates the cases and a suite from the two-node spec, once" {
	run -0 smoe shrink tree --write
	cmp "$CASES"/moe/fits{,_1node}/model_config.yaml
	contains "$(cat "$CASES/moe/piped_1node/model_config.yaml")" "--pipeline-model-parallel-size: 2"
	[[ ! -e $CASES/moe/wide_1node ]]
	diff "$SUITES/moe-1node.yaml" <(
		sed '/^products:/q; s/^  nodes: 2/  nodes: 1/' "$SUITES/moe.yaml"
		listing fits_1node mr-github
		listing piped_1node "mr-github, mr-github-slim"
		listing chosen_1node "mr-github, mr-github-slim"
	)
	local before
	before=$(snapshot)
	lacks "$before" .smoe-
	run -0 smoe shrink tree --write --json
	equal "$(json '[.covered, .written, .files, .cases[].case]')" '[3,false,[],"wide"]'
	equal "$(snapshot)" "$before"
}

@test "a suite is appended to, keeps its mode, and never gets a third slim case" {
	{ echo "products: # ours" && listing mine_1node L0; } >before.yaml
	install -m 640 before.yaml "$SUITES/moe-1node.yaml"
	run -0 smoe shrink tree --write
	run -0 smoe shrink tree --write --scope nightly
	diff "$SUITES/moe-1node.yaml" <(
		cat before.yaml
		listing fits_1node mr-github
		listing piped_1node mr-github
		listing chosen_1node "mr-github, mr-github-slim"
		listing at_night_1node mr-github
	)
	equal "$(stat -c %a "$SUITES/moe-1node.yaml")" 640
}

@test "a listing in any one-node suite and scope covers a case, but not its namesake" {
	{ echo "products:" && listing fits_1node mr-github-temp-disabled; } >"$SUITES/other-1node.yaml"
	{ echo "spec: {model: gpt}" && echo "products:" && listing piped_1node mr-github; } >"$SUITES/gpt-1node.yaml"
	add_case gpt/piped 1 1
	run -0 smoe shrink tree --json
	equal "$(json '[.covered, .cases[].case]')" '[1,"piped","wide","chosen"]'
}

@test "gpt and moe each get their own suite" {
	{ printf 'spec:\n  model: gpt\n  nodes: 2\n  gpus: 8\nproducts:\n' && listing dense mr; } >"$SUITES/gpt.yaml"
	add_case gpt/dense 1 8
	run -0 smoe shrink tree --write
	diff "$SUITES/gpt-1node.yaml" <(
		printf 'spec:\n  model: gpt\n  nodes: 1\n  gpus: 4\nproducts:\n'
		listing dense_1node "mr-github, mr-github-slim"
	)
	run -0 smoe check "$CASES/gpt/dense_1node/model_config.yaml" --gpus 4
	lacks "$(cat "$SUITES/moe-1node.yaml")" dense
}

@test "a one-node case that exists is never overwritten, and is listed only if it fits" {
	add_case moe/fits_1node 4 1
	add_case moe/piped_1node 4 2
	local before
	before=$(cksum "$CASES"/moe/{fits,piped}_1node/*)
	run -0 smoe shrink tree --write
	contains "$output" "kept        moe/fits" "exists and does not fit"
	equal "$(cksum "$CASES"/moe/{fits,piped}_1node/*)" "$before"
	contains "$(cat "$SUITES/moe-1node.yaml")" fits_1node
	lacks "$(cat "$SUITES/moe-1node.yaml")" piped
}

@test "one bad case stops no other, and no name leads out of the tree" {
	rm -r "$CASES/moe/fits"
	echo "MODEL_ARGS: [" >"$CASES/moe/piped/model_config.yaml"
	listing ../moe/chosen mr >>"$SUITES/moe.yaml"
	run -0 smoe shrink tree --write --json
	equal "$(json '[.cases[].outcome]')" '["impossible","impossible","impossible","copy","impossible"]'
	contains "$(json '.cases[].reason')" "No such file" "not valid YAML" "not a plain directory name"
	equal "$(find tree -name '*_1node')" "$CASES/moe/chosen_1node"
}

@test "a suite that cannot be read stops everything before the first write" {
	echo "products: {" >"$SUITES/moe-1node.yaml"
	local before
	before=$(snapshot)
	run -2 smoe shrink tree --write
	contains "$output" "moe-1node.yaml:"
	equal "$(snapshot)" "$before"
}

@test "after a failed write no suite names a missing case, and another run finishes" {
	touch "$CASES/moe/piped_1node"
	run -2 smoe shrink tree --write
	contains "$output" "piped_1node"
	[[ ! -e $SUITES/moe-1node.yaml ]]
	rm "$CASES/moe/piped_1node"
	run -0 smoe shrink tree --write
	equal "$(grep -c _1node "$SUITES/moe-1node.yaml")" 3
}

@test "runs at the same time lose none of each other's cases" {
	local scope pids=() pid
	for scope in mr mr-slim nightly mr-broken; do
		smoe shrink tree --write --scope "$scope" >/dev/null &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	equal "$(grep -c _1node "$SUITES/moe-1node.yaml")" 5
	equal "$(grep -c slim "$SUITES/moe-1node.yaml")" 2
}
