#!/usr/bin/env bats
# smoe bind on every kind of machine, with real hwloc, and smoe exec outside Slurm.
# shellcheck disable=SC2016,SC2154

load ../lib/common

TOPOLOGIES=$FIXTURES/topologies

bind() {
	run -0 smoe bind --json --topology "$TOPOLOGIES/$1" "${@:2}"
}

cpus() {
	json '[.ranks[].cpus] | join(" ")'
}

# Prints what is wrong with the placement of every machine in a folder's expected-locality.tsv.
misplaced() {
	local file
	while read -r file; do
		smoe bind --json --topology "$1/$file" | jq -r --arg file "$file" --rawfile table "$1/expected-locality.tsv" '
			def ids: [split(",")[] | split("-") | map(tonumber) | range(.[0]; .[-1] + 1)];
			[$table | split("\n")[] | split("\t") | select(.[0] == $file)] as $gpus
			| [.ranks[].cpus | ids] as $shares
			| (select(($gpus | length) != ($shares | length)) | "\($file): wrong rank count"),
			  (select(($shares | add | length) != ($shares | add | unique | length)) | "\($file): overlap"),
			  (.ranks[] | . as $rank | $gpus[.local_rank] as $gpu | $shares[.local_rank] as $share
			   | ($gpu[4] | ids) as $local | ($gpu[5] | tonumber) as $cores
			   | ([$gpus[] | select(.[4] == $gpu[4])] | length) as $peers
			   | select($rank.gpu != $gpu[2] or ($share - $local) != []
				or ($share | length) != ($local | length) / $peers
				or (($gpu[3] | ids) - ($rank.mems | ids)) != [])
			   | "\($file): rank \(.local_rank)")' || echo "$file: no result"
	done < <(tail -n +2 "$1/expected-locality.tsv" | cut -f 1 | uniq)
}

@test "every GB200 tray gives each rank 36 cores, and never GPU memory" {
	for tray in "$TOPOLOGIES"/gb200*.xml; do
		bind "${tray##*/}"
		equal "$(cpus) $(json '[.ranks[].mems] | unique')" '0-35 36-71 72-107 108-143 ["0-1"]'
	done
	bind gh200-x4.xml
	equal "$(json '[.ranks[].mems] | unique')" '["0-3"]'
}

@test "no rank is misplaced on any constructed machine" {
	equal "$(misplaced "$TOPOLOGIES")" ""
}

@test "no rank is misplaced on captures of real machines, where there are some" {
	captures=${SMOE_TOPOLOGIES:-$SMOE_SOURCE/../shared/topologies}
	[[ -f $captures/expected-locality.tsv ]] || skip "SMOE_TOPOLOGIES names no folder of captures"
	equal "$(misplaced "$captures")" ""
}

@test "shares are whole cores with their siblings, for GPUs in PCI order" {
	bind epyc-nps4-a100.xml
	equal "$(json '.ranks[0:3] | map(.gpu + " " + .cpus) | join("; ")')" \
		"0000:07:00.0 48-55,176-183; 0000:0f:00.0 56-63,184-191; 0000:47:00.0 16-23,144-151"
}

@test "numa mode gives all local cores, and none gives nothing" {
	bind gb200.xml --mode numa
	equal "$(cpus)" "0-71 0-71 72-143 72-143"
	bind gb200.xml --mode none
	equal "$(json '[.ranks[].cpus] | unique')" "[null]"
}

@test "unknown locality gives an even split and a note" {
	bind cloud-vm-no-locality.xml
	equal "$(json '[.ranks[].cpus] | unique | length') $(json '.findings[] | .severity + " " + .rule')" "8 note binding-locality"
}

@test "a cgroup that takes some local cores shrinks the shares evenly" {
	bind gb200.xml --cpus 0-9,40-50,72-143
	equal "$(cpus) $(json .findings)" "0-9 40-50 72-107 108-143 []"
}

@test "a cgroup that takes all of a GPU's cores leaves it distant ones, with a warning" {
	bind gb200.xml --cpus 0-71
	equal "$(cpus) $(json '.findings[].rule')" "0-17 18-35 36-53 54-71 binding"
	bind epyc-nps4-a100.xml --cpus 0-15,48-63 --visible 0,2
	equal "$(cpus)" "48-63 0-15"
}

@test "with fewer cores than ranks they share, with a warning" {
	bind gb200.xml --cpus 5,72-73
	equal "$(cpus) $(json '.findings[].rule')" "5 5 72 73 binding"
}

@test "part of a node keeps to its own GPUs' share, in the order that CUDA sees them" {
	CUDA_VISIBLE_DEVICES=3,0 bind gb200.xml
	equal "$(cpus)" "108-143 0-35"
	bind gb200.xml --visible 2,3 --cpus 72-103
	equal "$(cpus)" "72-87 88-103"
}

@test "UUIDs are looked up in the driver's files" {
	for gpu in 0008:aaaa 0009:bbbb 0018:cccc 0019:dddd; do
		mkdir -p "$BATS_TEST_TMPDIR/proc/driver/nvidia/gpus/${gpu%:*}:01:00.0"
		printf 'Model: \t GB200\nGPU UUID: \t GPU-%s-1234\nDevice Minor: \t 200\n' "${gpu#*:}" \
			>"$BATS_TEST_TMPDIR/proc/driver/nvidia/gpus/${gpu%:*}:01:00.0/information"
	done
	HWLOC_FSROOT=$BATS_TEST_TMPDIR bind gb200.xml --visible GPU-cccc-1234,GPU-bbbb
	equal "$(cpus)" "72-107 36-71"
}

# put FILE TEXT: in the imitation of /sys.
put() {
	mkdir -p "$(dirname "$BATS_TEST_TMPDIR/sys/$1")"
	echo "$2" >"$BATS_TEST_TMPDIR/sys/$1"
}

@test "without a file, CPUs, memory and GPUs come from the kernel" {
	put devices/system/cpu/online 0-7
	put devices/system/node/online 0-2
	put devices/system/node/has_cpu 0-1
	masks=(0f f0 00)
	for node in 0 1 2; do
		put "devices/system/node/node$node/cpumap" "${masks[node]}"
	done
	for cpu in {0..7}; do
		put "devices/system/cpu/cpu$cpu/topology/core_id" $((cpu / 2))
		put "devices/system/cpu/cpu$cpu/topology/thread_siblings" "$(printf %02x $((3 << cpu / 2 * 2)))"
		put "devices/system/cpu/cpu$cpu/topology/core_siblings" "${masks[cpu / 4]}"
	done
	while read -r address vendor class local; do
		put "bus/pci/devices/$address/vendor" "$vendor"
		put "bus/pci/devices/$address/class" "$class"
		put "bus/pci/devices/$address/local_cpulist" "$local"
	done <<-END
		0000:c3:00.0 0x10de 0x030200 0-3
		0000:1b:00.0 0x10de 0x030200 4-7
		0000:05:00.0 0x10de 0x068000 0-3
		0000:03:00.0 0x1a03 0x030000 0-3
		0008:01:00.0 0x10de 0x030000 0-3
	END
	HWLOC_FSROOT=$BATS_TEST_TMPDIR run -0 smoe bind --json
	equal "$(json '.ranks | map(.gpu + " " + .cpus + " " + .mems) | join("; ")')" \
		"0000:1b:00.0 4-7 0-1; 0000:c3:00.0 0-1 0-1; 0008:01:00.0 2-3 0-1"
}

@test "bad input is named, and hangs nothing" {
	mkfifo "$BATS_TEST_TMPDIR/pipe"
	for file in "$BATS_TEST_TMPDIR/pipe" "$BATS_TEST_TMPDIR" /dev/zero missing.xml "$BATS_TEST_FILENAME"; do
		run -2 timeout 60 smoe bind --topology "$file"
		contains "$output" "$file"
	done
	run -2 smoe bind --topology "$TOPOLOGIES/gb200.xml" --cpus 7-3
	run -2 smoe bind --topology "$TOPOLOGIES/gb200.xml" --cpus 500
	contains "$output" "only CPUs 0-143"
	run -2 smoe bind --topology "$TOPOLOGIES/gb200.xml" --mode socket
}

@test "exec gives a forked rank its environment and core, then becomes the command" {
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	cd "$BATS_TEST_TMPDIR"
	SMOE_TOPOLOGY=$TOPOLOGIES/two-cpu-crossed.xml CUDA_VISIBLE_DEVICES=1,0 \
		"$SMOE_SOURCE/tests/lib/torchrun" --nproc-per-node 2 --no-python smoe exec qwen3-30b-gb200-8-bf16 --set ep=2 -- "$SMOE_SOURCE/tests/lib/probe"
	equal "$(grep -hE '^(cpus|SMOE_CPUS|RANK|NUM_OF_HYBRID.*)=' seen.0 | sort | xargs)" \
		"$(printf '%s\n' cpus=0 SMOE_CPUS=0 RANK=0 NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN=2 | sort | xargs)"
	grep -qx cpus=1 seen.1
}

@test "smoe-rank binds by its own entry, and runs the command whatever is wrong" {
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	show=(sh -c 'echo "$SMOE_CPUS $(grep -o "bind:0" /proc/self/numa_maps | uniq)"; exit 7')
	SMOE_RANK_BINDING='1/0;0/' LOCAL_RANK=0 run -7 smoe-rank "${show[@]}"
	equal "$output" "1 bind:0"
	SMOE_RANK_BINDING='1/0;0/' LOCAL_RANK=1 run -7 smoe-rank -- "${show[@]}"
	equal "$output" "0 "
	SMOE_RANK_BINDING='' run -7 smoe-rank "${show[@]}"
	equal "$output" " "
	for binding in 0/0 '0/0;x/0' '0/0;0' '0/0;8000/0'; do
		SMOE_RANK_BINDING=$binding LOCAL_RANK=1 run -7 smoe-rank "${show[@]}"
		contains "$output" "smoe-rank: warning:" "[binding]"
	done
	run -127 smoe-rank ./no-such-program
	contains "$output" "SMOE_RANK_BINDING is not set"
	run -2 smoe-rank
}

@test "exec passes on the command's status, and says when it has no plan or no command" {
	run -7 smoe exec nemotron3-ultra-256 -- sh -c 'echo "$SMOE_DP:$NCCL_GRAPH_REGISTER"; exit 7'
	contains "$output" ":0"
	run -127 smoe exec nemotron3-ultra-256 -- ./no-such-program
	run -2 smoe exec -- true
	contains "$output" "name one"
	run -2 smoe exec nemotron3-ultra-256
}
