#!/usr/bin/env bats
# The tools of tests/upstream, as far as they go without PyTorch and a checkout of Megatron.

load ../lib/common

TABLE=plugin/core/flags/flags.def
COMMANDS=tests/fixtures/commands/commands.tsv

# The tools write into the tree that they are in, so each test has a copy of what they use.
setup() {
	command -v python3 >/dev/null || skip "there is no python3"
	cd "$BATS_TEST_TMPDIR" || return
	(cd "$SMOE_SOURCE" && cp -r --parents tests/upstream tests/fixtures/commands plugin/core/flags "$BATS_TEST_TMPDIR")
	chmod -R u+w .
	PATH=$PWD/tests/upstream:$PATH
	export MEGATRON_PYTHON=$PWD/worker PYTHONPATH=$PWD/tests/upstream PYTHONDONTWRITEBYTECODE=1
	# It gives the answer that the checkout holds for the job.
	# shellcheck disable=SC2016 # for that script
	printf '#!/bin/sh\ncat >"$4/given"\ncat "$4/$3"\n' >worker
	chmod +x worker
}

# release MINOR: a checkout in a folder of that name, whose parser has the arguments on stdin.
release() {
	mkdir -p "$1"/megatron/{core,training}
	touch "$1/megatron/training/arguments.py"
	printf 'MAJOR = 0\nMINOR = %s\n' "$1" >"$1/megatron/core/package_info.py"
	python3 - >"$1/list-flags" <<-EOF
		import argparse, enum
		from oracle import flags
		parser = argparse.ArgumentParser(add_help=False)
		$(sed 's/.*/parser.add_argument(&)/')
		print(flags.to_json(flags.of_parser(parser)))
	EOF
}

# only_releases OLDEST NEWEST: an empty table of flags for these.
only_releases() {
	printf '#define OLDEST_MINOR %s\n#define NEWEST_MINOR %s\n' "$1" "$2" >plugin/core/flags/release.h
	echo '/* Flags. */' >"$TABLE"
}

# answers CHECKOUT VERDICT:WHY...: what it says of the cases 1, 2 and so on.
answers() {
	local answer id=0
	for answer in "${@:2}"; do
		jq -nc --arg id $((++id)) --arg verdict "${answer%%:*}" --arg why "${answer#*:}" '$ARGS.named'
	done >"$1/judge-megatron"
}

# Five commands, of which 0.20 refuses the last two.
few_commands() {
	printf 'base\tflags\ntiny\t--layers 2 --bf16 --ranks 0 1\n' >"${COMMANDS%/*}/bases.tsv"
	tr '|' '\t' >"$COMMANDS" <<-'EOF'
		id|release|base|gpu|gpus|env|drop|add|verdict|rule
		1|0.19.0|tiny|h100|8|-|-|-|refused|old
		1|0.20|tiny|h100|8|A=1 B=x=y|--layers --ranks|--layers 4|ok|-
		2|0.20|tiny|h100|8|-|-|--tp 3|ok|-
		3|0.20|tiny|h100|8|-|-|--tp 5|ok|-
		4|0.20|tiny|h100|8|-|-|--fp16|refused|two-precisions
		5|0.20|tiny|h100|8|-|-|--lost|refused|unknown-flag
	EOF
}

@test "each tool shows its use, and says what is wrong with its arguments" {
	release 20 </dev/null
	for tool in ask ask-bridge changes write-flags write-recipes write-verdicts make-data draw-bridge score-bridge; do
		run -2 "$tool"
		contains "$output" "  $tool "
		run -0 "$tool" --help
	done
	run -2 ask tests h100 8 -- --bf16
	equal "$output" "ask: tests is no checkout of Megatron-LM: it has no megatron/training/arguments.py"
	run -2 ask-bridge 20 20
	contains "$output" "20 is no checkout of Megatron-Bridge"
	run -2 ask 20 h900 8 --
	contains "$output" "no GPU is named 'h900'" gb200
	run -2 ask 20 h100 many --
	equal "$output" "ask: 'many' is no count of GPUs"
	run -2 ask 20 h100 8 NAME --
	equal "$output" "ask: 'NAME' is not NAME=VALUE"
	run -2 ask 20 <<<$'\n{"gpu": "h100", "gpus": 8}'
	equal "$output" "ask: line 2: the case has no 'flags'"
	run -2 changes --sample=0 20
	equal "$output" "changes: '0' is no count of commands"
	run -2 env MEGATRON=tests train
	equal "$output" "train: MEGATRON must name a checkout of Megatron-LM"
}

@test "ask ends with the status of the worst verdict, and reports a Python that cannot answer" {
	release 20 </dev/null
	answers 20 ok:
	run -0 ask 20 gb200 16 A=b=c -- --bf16 -- x
	equal "$(jq -c '[.gpu, .gpus, .env, .words]' 20/given)" '["gb200",16,{"A":"b=c"},["--bf16","--","x"]]'
	answers 20 refused:because ok:
	run -1 ask 20 </dev/null
	equal "${lines[0]}" $'1\trefused\tbecause'
	answers 20 none: refused:
	run -2 ask 20 </dev/null
	MEGATRON_PYTHON=python3 run -2 ask 20 h100 8 --
	contains "$output" "(MEGATRON_PYTHON) could not run the checkout" ModuleNotFoundError
	MEGATRON_PYTHON=./absent run -2 ask 20 h100 8 --
	equal "$output" "ask: MEGATRON_PYTHON names ./absent, which is no program"
}

@test "forks answer in the order of the cases, and one that dies gets no verdict" {
	run -0 python3 - <<-'EOF'
		import os, sys, time
		from oracle import forks
		from oracle.cases import Case
		def judge(case):
		    time.sleep(0.2 if case.id == "slow" else 0)
		    return os._exit(3) if case.id == "dies" else {"id": case.id, "verdict": "ok", "why": "x" * 100000}
		forks.answer_each([Case(id, "h100", 1, {}, []) for id in ("slow", "dies", "quick")], judge, sys.stdout)
	EOF
	equal "$(json '[.id, .verdict, (.why | length)]' | paste -s -d ' ')" \
		'["slow","ok",100000] ["dies","none",4] ["quick","ok",100000]'
}

@test "flags.def is as its writer would write it" {
	python3 -c 'from oracle import flag_table; flag_table.write(flag_table.read())'
	diff "$SMOE_SOURCE/$TABLE" "$TABLE"
}

@test "write-flags folds the parsers of several releases into one table" {
	only_releases 1 3
	release 1 <<-'EOF'
		"--size", "--count", type=int, default=8
		"--mode", choices=["a", "b"], default="a"
		"--back", action="store_true"
		"--old", type=float, nargs="+", default=[0.5]
	EOF
	release 2 <<-'EOF'
		"--size", "--count", type=int, default=8
		"--mode", "--way", choices=["a", "b"], default="b"
		"--cache", action=argparse.BooleanOptionalAction
	EOF
	release 3 <<-'EOF'
		"--size", "--count", type=int, default=8
		"--mode", "--way", choices=list(enum.Enum("Mode", "a b c")), default="b"
		"--cache", action=argparse.BooleanOptionalAction
		"--back", action="store_true"
		"--window", type=lambda text: tuple(map(int, text.split(",")))
		"--freq", type=lambda text: [0, 0, 1], nargs="*", default='"x"'
	EOF
	run -0 write-flags 3 1 2
	diff - "$TABLE" <<-'EOF'
		/* Flags. */
		FLAG(back, "--back", SWITCH, 0, "", "", UNTIL(1) | SINCE(3))
		FLAG(cache, "--cache", SWITCH, 0, "", "", SINCE(2))
		NEGATION(cache, "--no-cache")
		FLAG(freq, "--freq", PATTERN, ANY_NUMBER, "", "\"x\"", SINCE(3))
		FLAG(mode, "--mode", TEXT, 1, "a,b,c", "b", ALL_RELEASES)
		EARLIER(mode, TEXT, 1, "a,b", "a", UNTIL(1))
		EARLIER(mode, TEXT, 1, "a,b", "b", BETWEEN(2, 2))
		FLAG(old, "--old", REAL, ONE_OR_MORE, "", "0.5", UNTIL(1))
		FLAG(size, "--size", INTEGER, 1, "", "8", ALL_RELEASES)
		ALIAS(size, "--count")
		FLAG(way, "--way", TEXT, 1, "a,b,c", "b", SINCE(2))
		EARLIER(way, TEXT, 1, "a,b", "b", BETWEEN(2, 2))
		FLAG(window, "--window", PAIR, 1, "", "", SINCE(3))
	EOF
}

@test "write-flags adds a release from its checkout alone, once release.h names it" {
	only_releases 1 1
	release 1 <<<$'"--size", "--count", type=int\n"--old"'
	release 2 <<<$'"--size", type=int\n"--new"'
	write-flags 1
	run -2 write-flags 2
	contains "$output" "is 0.2; first add that to" release.h
	run -2 write-flags 1 1
	contains "$output" "are both 0.1"
	sed -i 's/NEWEST_MINOR 1/NEWEST_MINOR 2/' plugin/core/flags/release.h
	run -0 write-flags 2
	diff - "$TABLE" <<-'EOF'
		/* Flags. */
		FLAG(count, "--count", INTEGER, 1, "", "", UNTIL(1))
		FLAG(new, "--new", TEXT, 1, "", "", SINCE(2))
		FLAG(old, "--old", TEXT, 1, "", "", UNTIL(1))
		FLAG(size, "--size", INTEGER, 1, "", "", ALL_RELEASES)
	EOF
}

@test "changes shows the flags and the verdicts that differ from the nearest release" {
	only_releases 20 20
	few_commands
	release 20 <<<$'"--size", type=int\n"--old"'
	release 21 <<<$'"--size", type=int, default=4\n"--new"'
	write-flags 20
	answers 20 ok: ok: ok: refused: refused:
	run -0 changes 20
	equal "$(grep -c 'no change' <<<"$output")" 2
	equal "$(head -n 1 20/given | jq -c '[.env, .words]')" '[{"A":"1","B":"x=y"},["--bf16","--layers","4"]]'
	answers 21 'none:needs a checkpoint' 'refused:TP 3 a.py:17' 'refused:TP 5 a.py:17' ok: refused:
	run -1 changes 21
	diff - <(echo "$output") <<-'EOF'
		Flags of 0.21, against 0.20 in flags.def:
		  added    --new
		  gone     --old
		  changed  --size: default (none) -> 4
		Verdicts of 0.21 on 5 commands, against 0.20:
		  ok -> refused: TP 3 a.py:17
		      id 2 3
		  ok -> none: needs a checkpoint
		      id 1
		  refused -> ok: no longer breaks two-precisions
		      id 4
	EOF
	answers 20 ok: ok:
	run -0 changes --sample=2 20
	equal "$(jq -r .id 20/given | paste -s -d ' ')" "1 3"
}

@test "write-verdicts adds a release once, without the commands that get no verdict" {
	few_commands
	release 21 </dev/null
	answers 21 none: ok: refused: ok: refused:
	run -0 write-verdicts 21
	equal "$output" "Added 4 of 5 commands for 0.21."
	equal "$(tail -n +8 "$COMMANDS" | cut -f 1,2,9,10 | paste -s | tr '\t' ' ')" \
		"2 0.21 ok - 3 0.21 refused unnamed 4 0.21 ok - 5 0.21 refused unknown-flag"
	run -2 write-verdicts 21
	contains "$output" "already has 0.21"
}

@test "a table of Bridge's recipes is written as differences, and reads back whole" {
	run -0 python3 - <<-'EOF'
		from oracle import bridge_table
		table = {"a": {"x": "1", "y": "k=v", "z": "3"}, "b": {"x": "1", "y": "k=v"}, "vision": {}}
		text = bridge_table.text_of(table)
		assert bridge_table.parse(text) == table
		print(text.replace("\t", " "))
	EOF
	equal "$output" $'a - x=1 y=k=v z=3\nb a ~z\nvision -'
}

@test "a change that many of Bridge's recipes share takes one line" {
	run -0 python3 - <<-'EOF'
		from oracle import compare
		old = {"a": {"ep": "8"}, "b": {"ep": "8"}, "c": {"ep": "8"}, "lost": {"ep": "1"}, "old": {}}
		new = {"a": {"ep": "4"}, "b": {"ep": "4"}, "c": {"ep": "8"}, "lost": {}, "new": {}}
		print(*compare.tables(old, new), sep="\n")
	EOF
	diff - <(echo "$output") <<-'EOF'
		added    new
		gone     old
		changed  a and 1 more: ep 8 -> 4
		changed  lost: lost its fields
	EOF
}

@test "make-data writes an index that describes its tokens" {
	run -0 make-data tiny 3 50
	equal "$(head -c 7 tiny.idx)" MMIDIDX
	equal "$(stat -c %s tiny.idx)" $((34 + 12 * 3 + 8 * 4))
	read -r first second third < <(od -An -t d4 -j 34 -N 12 tiny.idx)
	equal "$(stat -c %s tiny.bin)" $((2 * (first + second + third)))
	equal "$(od -An -v -t u2 -w2 tiny.bin | grep -cw 49)" 3
}
