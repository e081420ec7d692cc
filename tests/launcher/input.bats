#!/usr/bin/env bats
# Recipes and overrides as people save and type them, good and bad.

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >r.yaml <<-'YAML'
		format: 1
		model: qwen3-30b
		hardware:
		  gpu: h100
		  gpus: 32
		parallel:
		  tp: 2
		  ep: 8
		  etp: 2
		  sp: yes
		env:
		  my_Name: Yes
	YAML
}

# same_as_clean: the file on standard input gives exactly what r.yaml gives.
same_as_clean() {
	mkdir -p saved
	cat >saved/r.yaml
	equal "$(smoe check saved/r.yaml --json 2>&1)" "$(smoe check r.yaml --json)"
}

# within MIB COMMAND...: under a cap on memory, except for ASan, which reserves terabytes.
within() (
	[[ ${SMOE_SANITIZED-} ]] || ulimit -v $(($1 * 1024))
	exec "${@:2}"
)

# rejects ARGUMENT... -- PART...: exits 2 under a 256 MiB cap, saying each part and nothing on
# standard output. The timeout only keeps a hang from stopping the suite.
rejects() {
	local arguments=()
	while [[ $1 != -- ]]; do
		arguments+=("$1")
		shift
	done
	run -2 --separate-stderr within 256 timeout 60 smoe check "${arguments[@]}"
	equal "$output" ""
	# shellcheck disable=SC2154 # bats sets it
	contains "$stderr" "${@:2}"
}

# rejects_text TEXT PART...: the same for a recipe with this text, in which \n is a line break.
rejects_text() {
	printf '%b\n' "$1" >bad.yaml
	rejects bad.yaml -- "${@:2}"
}

# repeat COUNT TEXT: with & for the number of each copy.
repeat() {
	seq "$1" | sed "s/.*/$2/" | tr -d '\n'
}

@test "the clean file is read as written" {
	run -0 smoe check r.yaml --json
	equal "$(json '[.plan.tp, .plan.ep, .plan.etp, .plan.dp, .plan.experts, .env.my_Name]')" \
		'[2,8,2,16,128,"Yes"]'
}

@test "line ends, encodings and stray spaces change nothing" {
	sed 's/$/\r/' r.yaml | same_as_clean
	sed 's/$/  /' r.yaml | same_as_clean
	head -c -1 r.yaml | same_as_clean
	{ printf '\xef\xbb\xbf' && cat r.yaml; } | same_as_clean
	{ printf '\xff\xfe' && sed 's/$/\r/' r.yaml | iconv -t UTF-16LE; } | same_as_clean
	{ printf '\xfe\xff' && iconv -t UTF-16BE r.yaml; } | same_as_clean
	{ printf '%%YAML 1.1\n---\n' && cat r.yaml && printf '...\n---\n'; } | same_as_clean
}

@test "quotes, letter case, other switches and other scripts change nothing" {
	sed -E 's/: ([0-9]+)$/: "\1"/' r.yaml | same_as_clean
	sed 's/parallel/Parallel/; s/ tp:/ TP:/; s/^env/ENV/; s/h100/H100/; s/sp: yes/Sp: ON/' r.yaml | same_as_clean
	{ echo 'description: Größe 模型 🚀' && cat r.yaml; } | same_as_clean
}

@test "flow style, anchors, merge keys and JSON change nothing" {
	same_as_clean <<-'YAML'
		env: {my_Name: Yes}
		parallel: {<<: {tp: &two 2, ep: 4}, ep: 8, etp: *two, sp: true}
		hardware: {gpu: h100, gpus: !!int 32}
		model: qwen3-30b
	YAML
	jq --tab -n '{model: "qwen3-30b", hardware: {gpu: "h100", gpus: 32},
		parallel: {tp: 2, ep: 8, etp: 2, sp: true}, env: {my_Name: "Yes"}}' | same_as_clean
}

@test "extends merges key by key, from a path beside the file" {
	mkdir below
	printf 'extends: ../r.yaml\nmodel: {layers: 4}\nparallel: {ep: 4}\nenv: {my_Name: null}\n' >below/child.yaml
	run -0 smoe check below/child.yaml --json
	equal "$(json '[.plan.layers, .plan.experts, .plan.tp, .plan.ep, .env.my_Name]')" '[4,128,2,4,null]'
}

@test "a bad value is named with its file, line and key" {
	rejects_text 'format: 1\nparallel:\n  tp: 4x' "bad.yaml:3: tp: '4x' is not a whole number"
	rejects_text 'parallel: {tp: 4.5}' "bad.yaml:1: tp: '4.5' is not a whole number"
	rejects_text 'parallel: {tp: 010}' "bad.yaml:1: tp: '010' has a leading zero"
	rejects_text 'parallel: {tp: 0}' "tp: 0 is too small; the least is 1"
	rejects_text 'parallel: {tp: -2}' "tp: -2 is too small"
	rejects_text 'parallel: {tp: 18446744073709551618}' "is too large; the limit is 1048576"
	rejects_text 'parallel: {tp: [2]}' "tp: expected one value, not a list"
	rejects_text 'parallel:\n  tp:' "bad.yaml:2: tp: has no value"
	rejects_text 'parallel: 4' "parallel: expected a map"
	rejects_text 'parallel: {sp: flase}' "sp: 'flase' is not a switch" "auto"
	rejects_text 'runtime: {dispatcher: hybrid-ep}' "did you mean hybridep?"
	rejects_text 'format: 2' "bad.yaml:1: format: " "upgrade smoe"
}

@test "an unknown key or name comes with the nearest" {
	rejects_text 'parallel:\n  epp: 2' "bad.yaml:2: epp: unknown key; did you mean ep?"
	rejects_text 'paralel: {tp: 2}' "did you mean parallel?"
	rejects_text 'model: qwen3-3b' "bad.yaml:1: model: " "did you mean qwen3-30b?"
	rejects_text 'extends: nemotron3-ultra-265' "bad.yaml:1: extends: " "did you mean nemotron3-ultra-256?"
}

@test "a key given twice is refused, in any letter case or section" {
	rejects_text 'parallel:\n  tp: 2\n  tp: 4' "bad.yaml:3: tp: duplicate key, also on line 2"
	rejects_text 'parallel: {tp: 2}\nbatch: {TP: 4}' "bad.yaml:2: TP: duplicate key"
	rejects_text 'env: {A: 1}\nEnv: {B: 2}' "bad.yaml:2: Env: duplicate key"
}

@test "an unquoted comma inside braces is never read as two settings" {
	rejects_text 'env: {NCCL_ALGO: Ring,Tree}' "Tree: has no value" "quote a value that holds a comma"
	rejects_text 'runtime: {cuda_graph_scopes: attn,mlp}' "mlp: unknown key" "quote a value"
}

@test "a variable that smoe or Slurm owns, or that no shell could hold, is refused" {
	rejects_text 'env: {RANK: 0}' "bad.yaml:1: RANK: smoe or Slurm sets this variable"
	rejects_text 'env: {A-B: 0}' "not a variable name"
	rejects --set env.CUDA_VISIBLE_DEVICES=0 -- "env.CUDA_VISIBLE_DEVICES: smoe or Slurm sets"
}

@test "text that is not YAML is refused with its line and cause" {
	rejects_text 'parallel:\n\ttp: 2' "bad.yaml:2: this line is indented with a tab"
	rejects_text 'format:\xc2\xa01\nmodel: dsv3' "line 1 has a no-break space"
	rejects_text 'format: 1\ndescription: caf\xe9 au lait' "bad.yaml:2: " "save it as UTF-8"
	rejects_text 'parallel: {tp: 2' "not valid YAML"
	rejects_text '#!/bin/bash\nsrun hostname' "a recipe is a YAML map"
	rejects_text 'model: {hybrid_pattern: *M}' "quote it if it is text"
	rejects_text 'tp: 2\n---\ntp: 4' "bad.yaml:3: a second YAML document"
	rejects_text 'description: "a\\0b"' "NUL"
}

@test "a cycle of extends is refused, also through a link" {
	echo 'extends: bad.yaml' >other.yaml
	ln -s bad.yaml link.yaml
	rejects_text 'extends: other.yaml' "other.yaml:1: extends: a cycle"
	rejects_text 'extends: link.yaml' "bad.yaml:1: extends: a cycle"
}

@test "what is not a readable file is refused without waiting" {
	mkfifo pipe.yaml
	mkdir folder.yaml
	ln -s loop.yaml loop.yaml
	rejects missing.yaml -- "cannot read missing.yaml: No such file"
	rejects loop.yaml -- "cannot read loop.yaml"
	rejects pipe.yaml -- "pipe.yaml is a pipe"
	rejects folder.yaml -- "folder.yaml is a directory"
	rejects /dev/zero -- "/dev/zero is a device"
	rejects r.yaml --site pipe.yaml -- "pipe.yaml is a pipe"
	rejects_text 'extends: pipe.yaml' "pipe.yaml is a pipe" "bad.yaml:1"
}

@test "a file that the user may not read is refused" {
	local as_user=()
	((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod 000 r.yaml
	run -2 "${as_user[@]}" smoe check r.yaml
	contains "$output" "cannot read r.yaml: Permission denied"
}

@test "a bad override names the key and the cause" {
	rejects --set tp -- "'tp' is not KEY=VALUE"
	rejects --set tp= -- "tp: has no value"
	rejects --set tp=2,pp -- "tp: '2,pp' is not a whole number"
	rejects --set ep=2,gsb=64 -- "gsb: unknown key; did you mean gbs?"
	rejects --set parallel.tp=2 -- "did you mean tp?"
	rejects --set NCCL_DEBUG=INFO -- "for a variable write env.NCCL_DEBUG="
	rejects --set model=dsv3-gb200-256 -- "no model is named"
	rejects --set recompute=all -- "is not selective:MODULE"
}

@test "a file past a limit on size or nesting is refused" {
	truncate -s 4G huge.yaml
	rejects huge.yaml -- "larger than the limit of 1048576 bytes"
	rejects_text "notes: $(repeat 100000 '[')" "nested deeper than the limit of 32"
	rejects_text "notes: [$(repeat 100000 a,)]" "over the limit of 100000 values"
	rejects_text "env: {$(repeat 1025 'A&: 1,')}" "over the limit of 1024 keys"
	rejects_text "env: {$(repeat 513 'A&: 1,')}" "A513: over the limit of 512 variables"
	rejects_text "env: {A: $(repeat 8193 a)}" "over the limit of 8192 bytes"
	rejects_text "notes: [$(repeat 257 '\&a& x,')]" "over the limit of 256 anchors"
	rejects_text "$(repeat 50000 '%TAG !a&! b\\n')---\ntp: 2" "over the limit of 64 %TAG"
}

@test "aliases cannot expand past the limits, in values or in bytes" {
	local level bomb='a0: &a0 [x,x,x,x,x,x,x,x,x,x]'
	for level in {1..12}; do
		bomb+="\na$level: &a$level [$(repeat 10 "*a$((level - 1)),")]"
	done
	rejects_text "$bomb" "over the limit of 100000 values, with aliases expanded"
	rejects_text "description: &a $(repeat 200000 a)\noffload: [$(repeat 50000 '*a,')]" \
		"over the limit of 4194304 bytes of text"
}

@test "a chain of extends has a limit on depth, and shares the limits on size" {
	local link notes
	for link in {1..17}; do
		echo "extends: $((link + 1)).yaml" >"$link.yaml"
	done
	echo 'tp: 2' >18.yaml
	run -0 smoe check 2.yaml
	rejects 1.yaml -- "deeper than the limit of 16"
	notes="notes: [$(repeat 99000 a,)]"
	for link in {2..17}; do
		echo "$notes" >>"$link.yaml"
	done
	rejects 2.yaml -- "3.yaml and the files before it are over the limit of 100000 values"
}

@test "overrides past a limit are refused" {
	rejects --set "$(repeat 513 tp=1,)" -- "over the limit of 512 overrides"
	rejects --set "env.A=$(repeat 40000 a)" -- "over the limit of 32768 bytes"
	rejects --set "$(repeat 100 model=dsv3,)" -- "over the limit of 64 files"
	rejects --set 'moe_layer_freq=([1]*9999)*9999' -- "at most 16384 layers"
	run -1 smoe check --set 'layout=E(t*99999999999999999999)*9999L'
	contains "$output" "expands past the limit of 65536 symbols"
}

@test "hundreds of overrides that each expand to the limit take little memory" {
	local set
	set=$(repeat 225 'layout=(t*9)*7000,moe_layer_freq=[1]*16384,')$(repeat 60 model=dsv3,)
	run -1 within 64 smoe check --set "$set"
	contains "$output" "the layout places 63000 layers" "moe_layer_freq lists 16384 layers"
}

@test "the largest sizes give a verdict in valid JSON" {
	local size=1048576 key set=layers=16384,gbs=1073741824,seq=1073741824,gpu=gb200,dispatcher=hybridep
	for key in hidden heads ffn experts; do set+=,$key=$size; done
	run -1 smoe check --set "$set" --gpus 16777216 --json
	equal "$(json '.parameters > 0 and .memory.floor_bytes > 0')" true
	for key in tp pp cp ep vpp mbs; do set+=,$key=$size; done
	run -1 smoe check --set "$set" --gpus 16777216 --json
	contains "$(json '.findings[0].message')" "= 1152921504606846976"
}

@test "control characters never reach the terminal raw, and JSON stays valid" {
	local escape=$'\e[2J\a' command
	printf 'description: "a\\e[2J\\a\\x9b"\nnotes: ["\\e[2J"]\nlayout: "E\\e[2JL"\nenv: {A: "\\e[2J"}\n' >"$escape.yaml"
	for command in check show; do
		run smoe "$command" "./$escape.yaml" --set $'env.B=\xff\e[2J'
		contains "$output" '\x1b[2J'
		lacks "$output" $'\e' $'\a' $'\xc2\x9b' $'\xff'
		run smoe "$command" "./$escape.yaml" --set $'env.B=\xff\e[2J' --json
		json type
		iconv -f UTF-8 -t UTF-8 <<<"$output" >/dev/null
		lacks "$output" $'\e' $'\a'
	done
	rejects --set "tp=$escape" -- "'\\x1b[2J\\x07' is not a whole number"
	rejects_text '"\\e[2J": 1' 'bad.yaml:1: \x1b[2J: unknown key'
}
