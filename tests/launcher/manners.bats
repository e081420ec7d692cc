#!/usr/bin/env bats
# What every command has in common: help, typos, colour, pipes, completion and the man page.

load ../lib/common

commands() {
	smoe --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# completes WORD...: the words after smoe, split as bash splits them.
completes() {
	# shellcheck source=launcher/completions/smoe
	. "$SMOE_PREFIX/share/bash-completion/completions/smoe"
	COMP_WORDS=(smoe "$@") COMP_CWORD=$#
	_smoe
	echo "${COMPREPLY[*]}"
}

on_terminal() {
	TERM=xterm script -qec "$1" /dev/null </dev/null
}

@test "every command has help with examples, within 80 columns" {
	contains "$(commands)" list submit
	for command in $(commands); do
		run -0 smoe "$command" --help
		contains "$output" "usage: smoe $command" "Examples:"
		equal "$(smoe help "$command")" "$output"
		equal "$(sed '/^Examples:/q' <<<"$output" | awk 'length > 80')" ""
	done
}

@test "the man page covers every command and option" {
	page=$(tr -d '*_' <"$SMOE_SOURCE/docs/man/smoe.1.scd")
	for command in $(commands); do
		contains "$page" "## smoe $command"
		# shellcheck disable=SC2046 # one option in each word
		contains "$page" $(smoe "$command" --help | sed -n '/^Options:/,/^$/s/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p')
	done
}

@test "a typo gets a suggestion and status 2" {
	run -2 smoe sumbit
	contains "$output" "did you mean submit?"
	run -2 smoe check --gups 8
	contains "$output" "did you mean --gpus?"
	run -2 smoe check --set gsb=8
	contains "$output" "did you mean gbs?"
}

@test "colour appears only on a terminal, and never under NO_COLOR" {
	for command in check ranks fit; do
		contains "$(on_terminal "env -u NO_COLOR smoe $command nemotron3-ultra-256")" $'\033['
		lacks "$(on_terminal "NO_COLOR=1 smoe $command nemotron3-ultra-256")" $'\033'
		lacks "$(smoe "$command" nemotron3-ultra-256)" $'\033'
	done
}

@test "a closed pipe is quiet, and a full disk is not" {
	long="smoe ranks --set tp=2 --gpus 65536 --json"
	run --separate-stderr bash -c "$long | head -n 1; trap '' PIPE; $long | head -n 1"
	# shellcheck disable=SC2154 # bats sets it
	equal "$stderr" ""
	run -2 bash -c "smoe list >/dev/full"
	contains "$output" "No space left"
}

@test "bash completes commands, options and recipes" {
	equal "$(completes su)" submit
	equal "$(completes help ra)" ranks
	equal "$(completes fit --gpu)" "--gpu --gpus --gpus-per-node"
	equal "$(completes check --nodes 4 nemotron3-ultra-2)" \
		"nemotron3-ultra-256 nemotron3-ultra-256-deterministic"
	equal "$(completes check dsv3-gb200-256 "")" ""
	equal "$(completes submit dsv3-gb200-256 -- --d)" ""
}

@test "bash completes keys, their values and other arguments" {
	equal "$(completes check --set dispa)" dispatcher=
	equal "$(completes check --set tp = 2,dispa)" 2,dispatcher=
	equal "$(completes check --set = dispatcher = h)" hybridep
	equal "$(completes check --set sp =)" "yes no auto"
	equal "$(completes check --set model = kim)" kimi-k2
	equal "$(completes check --skip seq-cp,world-d)" seq-cp,world-dense-grid
	equal "$(completes list --gpu gb)" "gb200 gb300"
	equal "$(completes args --for = "b")" bridge
}

@test "bash completes the site's recipes and partitions" {
	cd "$BATS_TEST_TMPDIR"
	mkdir recipes
	touch recipes/ours.yaml
	printf 'recipe_dirs: [%s/recipes]\npartitions: {big: {}, default: {}}\n' "$PWD" >site.yaml
	equal "$(SMOE_SITE=site.yaml completes show ou)" ours
	equal "$(SMOE_SITE=site.yaml completes submit -p "")" big
}
