#!/usr/bin/env bats
# A rehearsal leaves no trace, and keeps to its limits.
# shellcheck disable=SC2016,SC2154

load ../lib/common
load ../lib/scripts

BROKEN='srun $TRAINER --global-batch-size 63'

setup_file() {
	cc -o "$BATS_FILE_TMPDIR/listener" "$SMOE_SOURCE/tests/launcher/listener.c"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	[[ -z ${helper-} ]] || kill "$helper" 2>/dev/null || true
}

# rehearse LINE...: sets $printed to what they print. The recipe spares the other takes.
rehearse() {
	printf '%s\n' '#!/bin/bash' '#SBATCH -J test' "$@" >job.sh
	run -0 --separate-stderr smoe check qwen3-30b-gb200-8-bf16 job.sh --json --show-output
	printed=$(json .script.output)
}

@test "writes go to memory, where the script sees them, and nothing outside changes" {
	mkdir -p tree/deep && echo old >tree/kept && echo old >tree/deep/gone && ln -s tree link
	local before
	before=$(find tree link -printf '%p %s %m %T@\n')
	rehearse 'set -e' 'echo new >>link/kept; cat tree/kept' 'sed -i s/old/edited/ tree/deep/gone; cat tree/deep/gone' \
		'chmod 0 tree/kept; cp job.sh tree/deep/; mv tree/deep/job.sh tree/moved; rm -r tree/deep; ls tree' \
		'mkdir -p /usr/made/here; cd $_; echo echo second >run; chmod +x run; ./run; pwd -P' \
		'[[ -w /etc ]]; touch /etc/smoe-rehearsed /dev/shm/smoe-rehearsed "$(mktemp)"' \
		"readlink -f $PWD/link/kept" "! echo through >/.host$PWD/tree/kept 2>/dev/null"
	equal "$(head -n 8 <<<"$printed" | xargs)" "old new edited kept moved second /usr/made/here $PWD/tree/kept"
	equal "$(find tree link -printf '%p %s %m %T@\n')" "$before"
	[[ ! -e /usr/made && ! -e /etc/smoe-rehearsed && ! -e /dev/shm/smoe-rehearsed ]]
}

@test "a descriptor that smoe inherits, and a named pipe, are out of reach" {
	mkfifo in out
	exec 7>open 8<>in 9<>out
	echo waiting >&8
	rehearse 'echo lost >&7' 'cat in' 'echo lost >out' 'echo went on'
	contains "$printed" "went on"
	lacks "$printed" waiting
	equal "$(cat open)" ""
	read -r -t 1 line <&8
	equal "$line" waiting
	run ! read -r -t 0.1 line <&9
}

@test "only the shell and text tools run, by name or by path" {
	cp "$BATS_FILE_TMPDIR/listener" own
	cp own cat
	printf '#!/usr/bin/perl\nprint "perl ran";\n' >script.pl
	chmod +x script.pl
	run -2 ./own
	contains "$output" usage
	rehearse './own; PATH=$PWD:$PATH; own; env own; echo x | xargs ./own; awk "BEGIN { system(\"./own\") }"' \
		'sh -c "own; nowhere"; cp own copy; ./copy; /lib*/ld-linux*.so.* ./own; ./script.pl; perl -e "print 6 * 7"' \
		'./cat </dev/null; /usr/bin/uptime; /bin/echo tools | /usr/bin/tr t T'
	equal "$printed" Tools
}

@test "no socket is reached" {
	"$BATS_FILE_TMPDIR/listener" socket reached >port 3>&- &
	helper=$!
	until [[ -s port ]]; do sleep 0.05; done
	rehearse "echo x >/dev/tcp/127.0.0.1/$(cat port) || echo no network" "echo x >socket; cat socket"
	contains "$printed" "no network"
	[[ ! -e reached && -S socket ]]
	: >"/dev/tcp/127.0.0.1/$(cat port)"
	wait "$helper"
	[[ -e reached ]]
}

@test "no process is signalled, and none outlives the rehearsal" {
	sleep 60 3>&- &
	helper=$!
	rehearse "kill -9 $helper; pkill sleep; kill -9 1" "(exec -a outliving-$$ tail -f /dev/null) & disown" \
		'trap "" TERM; kill 0; echo went on'
	contains "$printed" "went on"
	kill -0 "$helper"
	run ! pgrep -f "outliving-$$"
}

@test "no job is submitted, even by a path or a script of the site's" {
	mkdir bin
	printf '#!/bin/sh\ntouch %s/submitted\necho real\n' "$PWD" >bin/sbatch
	chmod +x bin/sbatch
	rehearse 'sbatch --parsable "$0"' 'bin/sbatch --wrap true' '/usr/bin/sbatch job.sh'
	equal "$(xargs <<<"$printed")" "1000 Submitted batch job 1000 Submitted batch job 1000"
	[[ ! -e submitted ]]
}

@test "time, memory, processes and output are capped, and a rehearsal cut short refuses nothing" {
	local case
	for case in 'time|while :; do :; done' 'memory|tail /dev/zero' 'memory|cat /dev/zero >big' \
		'processes|for _ in {1..900}; do tail -f /dev/null & done; wait' 'output|yes'; do
		job '#SBATCH --moe-recipe=qwen3-30b-gb200-8-bf16 --gpus-per-node=4 --ntasks-per-node=4' "$BROKEN" "${case#*|}"
		run -0 smoe check job.sh
		contains "$output" "cut short at its limit on ${case%%|*}" "global batch 63"
	done
	job "$BROKEN" 'exec sleep infinity'
	run -1 smoe check job.sh
}

@test "the script's output and its variables are not shown unless asked for" {
	job 'export TOKEN=secret-value' 'set -x; env; echo printed' "$BROKEN"
	for json in '' --json; do
		run -1 smoe check job.sh $json
		lacks "$output" secret-value printed
	done
	run -1 smoe check job.sh --show-output
	contains "$output" "> printed"
	lacks "$output" _smoe_
}

@test "without a working sandbox nothing is run, and the reason is given" {
	mkdir bin
	printf '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2\nexit 1\n' >bin/bwrap
	chmod +x bin/bwrap
	job "touch $PWD/ran" "$BROKEN"
	PATH=$PWD/bin:$PATH run -2 smoe check job.sh
	contains "$output" "cannot be rehearsed" "No permissions"
	run -2 env PATH=/nowhere "$SMOE_PREFIX/bin/smoe" check job.sh
	contains "$output" "cannot run bwrap"
	[[ ! -e ran ]]
}
