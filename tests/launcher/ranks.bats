#!/usr/bin/env bats
# smoe ranks, as a user sees it. tests/unit/ranks_test.c covers the arithmetic.

load ../lib/common

ULTRA=nemotron3-ultra-256

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "ranks gives every rank's groups, node and rack as JSON" {
	run -0 smoe ranks "$ULTRA" --json
	equal "$(json '.ranks | length')" 256
	equal "$(json '.ranks[121] | [.rank, .tp_rank, .cp_rank, .dp_rank, .pp_rank]')" "[121,1,0,14,1]"
	equal "$(json '.ranks[121] | [.etp_rank, .ep_rank, .edp_rank]')" "[0,9,3]"
	equal "$(json '.ranks[121] | [.node, .local_rank, .rack, .split]')" "[30,1,1,false]"
}

@test "ranks draws stages and expert groups, and marks those that could split" {
	run -0 smoe ranks "$ULTRA"
	contains "$output" "[2222][2222][2222][2222]" "inside one NVLink domain"
	run -0 smoe ranks "$ULTRA" --set segment=none --svg split.svg
	contains "$output" "[0000][0000]{00" "00}[0000][1111]" "2 of 16 expert groups"
	equal "$(grep -c 'class="split"' split.svg)" 4
}

@test "a job of any size fits one screen" {
	for size in "qwen3-30b-gb200-8-bf16" "dsv3-h100-1024" \
		"$ULTRA --gpus 65536 --set gbs=65536,segment=none,ep=8" \
		"$ULTRA --gpus 65536 --set gbs=65536,segment=1,ep=4,gpu_memory=400"; do
		read -ra arguments <<<"$size"
		run -0 --separate-stderr smoe ranks "${arguments[@]}"
		(($(wc -l <<<"$output") < 24))
		(($(wc -L <<<"$output") <= 80))
	done
}

@test "named nodes are placed in the site's racks" {
	echo 'partitions: {default: {nvlink_domains: ["n[1-18]", "n[19-36]"]}}' >site.yaml
	run -0 smoe ranks "$ULTRA" --site site.yaml --nodelist 'n[5-36]'
	contains "$output" "n[5-18]" "n[19-36]" "1 of 8 expert groups"
	run -2 smoe ranks "$ULTRA" --site site.yaml --nodelist 'n[6-37]'
	contains "$output" "n37 is" "in none of"
	run -2 smoe ranks "$ULTRA" --gpus 256 --nodelist 'n[1-32]'
	contains "$output" "32 nodes are named, but the job takes 64"
}

@test "a segment that is refused is still drawn, and a broken grid is not" {
	run -1 smoe ranks "$ULTRA" --set segment=2
	contains "$output" "[segment-splits-group]" "16 of 16 expert groups"
	run -1 --separate-stderr smoe ranks "$ULTRA" --nodes 63
	equal "$output" ""
}

@test "a recipe's name stays text in the picture" {
	echo "extends: $ULTRA" >'a<b>&.yaml'
	run -0 smoe ranks './a<b>&.yaml' --svg -
	contains "$output" "<title>a&#60;b&#62;&#38;: "
	run -2 smoe ranks "$ULTRA" --svg missing/a.svg
	contains "$output" "cannot write missing/a.svg"
}

@test "a picture that cannot be written whole leaves the old one, or none" {
	mkdir pictures
	echo old >pictures/old.svg
	ln -s old.svg pictures/link.svg
	for name in old link new; do
		# With the signal ignored, a write past the limit fails as it does on a full disk.
		run -2 bash -c 'trap "" XFSZ; ulimit -f 1; exec "$@"' - smoe ranks "$ULTRA" --svg "pictures/$name.svg"
		contains "$output" "cannot write pictures/"
		equal "$(cat pictures/old.svg)" old
		equal "$(find pictures -mindepth 1 -printf '%f\n' | sort | xargs)" "link.svg old.svg"
	done
}

@test "a picture keeps its file's mode, and follows links" {
	smoe ranks "$ULTRA" --svg - >expected
	umask 027
	mkdir links
	install -m 604 /dev/null old.svg
	ln -s ../old.svg links/old
	ln -s ../later.svg links/later
	for path in new.svg links/old links/later; do
		smoe ranks "$ULTRA" --svg "$path"
		cmp "$path" expected
	done
	equal "$(stat -c %a new.svg old.svg later.svg | xargs)" "640 604 640"
	ln -s loop loop
	run -2 smoe ranks "$ULTRA" --svg loop
	run -2 smoe ranks "$ULTRA" --svg links
}

@test "a picture goes into a pipe, or a file that is open already" {
	smoe ranks "$ULTRA" --svg - >expected
	contains "$(smoe ranks "$ULTRA" --svg /dev/stdout)" "$(cat expected)"
	mkfifo pipe
	timeout 60 cmp pipe expected 3>&- &
	smoe ranks "$ULTRA" --svg pipe
	wait $!
	touch open.svg
	ln open.svg same.svg
	smoe ranks "$ULTRA" --svg /dev/fd/7 7>open.svg
	cmp same.svg expected
}

@test "docs/ultra-ranks.svg is current" {
	smoe ranks "$ULTRA" --svg - | cmp - "$SMOE_SOURCE/docs/ultra-ranks.svg" ||
		fail "renew it: smoe ranks $ULTRA --svg docs/ultra-ranks.svg"
}
