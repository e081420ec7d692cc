#!/usr/bin/env bats
# Scripts that work without smoe work the same with --moe-recipe=script, rehearsed or not.

load ../lib/slurm
load ../lib/scripts

WAYS=(plain rehearsed unrehearsed)
TRAINERS=' (pretrain_gpt|train_rl|[a-z/]*run_recipe)\.py '
RANKS='^(APPTAINERENV_)?(RANK|WORLD_SIZE|LOCAL_RANK|NODE_RANK|MASTER_(ADDR|PORT)|SMOE_[A-Z_]*)='

# submit NAME GPU WAY: each run has a directory of its own.
submit() (
	local options=()
	[[ $3 == plain ]] || options=(--moe-recipe=script)
	[[ $3 == plain || $2 == unknown ]] || options+=("--moe-set=gpu=$2")
	[[ $3 != unrehearsed ]] || options+=(--moe-rehearse=no)
	mkdir -m 777 "$1/$3" "$1/$3/seen"
	cp "$1/job.sh" "$1/$3"
	cd "$1/$3" || return
	make_trainers
	mkdir -p scripts/training && touch scripts/training/run_recipe.py run_grpo.py train_rl.py launch.py
	as_user env -i PATH="$CLUSTER/bin:/usr/bin:/bin" SLURM_CONF="$SLURM_CONF" \
		GOOD="$MODEL --global-batch-size 64 --expert-model-parallel-size 4" \
		sbatch --parsable -o 'out%a' -e 'err%a' "${options[@]}" job.sh >id 2>submit || true
)

setup_file() {
	local name gpu way program
	start_cluster --nodes 12 --conf MinJobAge=3600
	echo 'partitions: {default: {gpus_per_node: 4, nvlink_domains: ["n[1-12]"]}}' >"$SITE"
	mkdir "$CLUSTER/bin" "$CLUSTER/runs"
	for program in python torchrun mpirun ray nvidia-smi; do
		install -m 755 "$SMOE_SOURCE/tests/lib/record" "$CLUSTER/bin/$program"
	done
	cd "$CLUSTER/runs" || return
	awk '$1 == "==>" { system("mkdir " $2); print >($2 "/head"); job = $2 "/job.sh"; $0 = "#!/bin/bash" }
		job { print >job }' "$FIXTURES/scripts/working.txt"
	while read -r _ name gpu _; do
		for way in "${WAYS[@]}"; do submit "$name" "$gpu" "$way"; done
	done < <(cat ./*/head)
	await 300 queue_is_empty
}

setup() {
	cd "$CLUSTER/runs" || return
}

# for_each_run FUNCTION: calls it with each script's name and way, and reports all that it prints.
for_each_run() {
	local name way said=''
	for name in *; do
		for way in "${WAYS[@]:1}"; do
			said+=$("$1" "$name" "$way" 2>&1 | sed -n "1s|^|\n$name, $way:\n|; 1,8p")
		done
	done
	[[ -z $said ]] || fail "$said"
}

# outcome NAME WAY
outcome() {
	scontrol -o show job "$(<"$1/$2/id")" | grep -oP ' (JobState|ExitCode)=\S+'
	cat "$1/$2"/out*
	(cd "$1/$2/seen" && grep -c '^PATH=' -- * /dev/null)
}

compare_outcomes() {
	diff <(outcome "$1" plain) <(outcome "$1" "$2")
}

# only_in NAME WAY OTHER FILE: the lines that one run's record has, and the other's lacks.
only_in() {
	comm -23 <(sort "$1/$2/seen/$4") <(sort "$1/$3/seen/$4")
}

lost_variables() {
	local file
	for file in "$1"/plain/seen/*; do only_in "$1" plain "$2" "${file##*/}"; done
}

changes_to_other_programs() {
	local file
	for file in "$1"/plain/seen/*; do
		grep -qE "$TRAINERS" "$file" || only_in "$1" "$2" plain "${file##*/}"
	done
}

compare_additions() {
	local file wanted added
	read -r _ _ _ wanted <"$1/head"
	[[ $2 == unrehearsed ]] && wanted=${wanted#*|} || wanted=${wanted%|*}
	added=$(for file in "$1"/plain/seen/*; do only_in "$1" "$2" plain "${file##*/}"; done |
		grep -vE "$RANKS" | sed -e 's/^APPTAINERENV_//; s/^CUDA_DEVICE_MAX_CONNECTIONS/Q/' \
		-e 's/^PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True$/E/; s/^NCCL_GRAPH_REGISTER=0$/G/' \
		-e 's/^NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN/H/' | sort -u | xargs)
	[[ $added == "$(xargs <<<"$wanted")" ]] || echo "added '$added', not '$wanted'"
}

# A script that trains in a way that smoe cannot see is told so. No Slurm before 24.05 has segments,
# and this machine may have fewer cores than a node has ranks.
complaints() {
	cat "$1/$2"/{submit,*err*} | grep -E '(warning|error): smoe|smoe: (warning|error)' |
		grep -vE 'segment-unsupported|more ranks than cores|job.sh is not checked'
}

@test "at least thirty scripts run, and each starts a program" {
	local name count=0
	for name in *; do
		compgen -G "$name/plain/seen/*" >/dev/null || fail "$name: $(cat "$name"/plain/{submit,err*})"
		count=$((count + 1))
	done
	((count >= 30))
	contains "$(cat stage-out/plain/out*)" "results saved" "status 1"
	equal "$(job_field "$(<fails-at-the-end/plain/id)" ExitCode)" 7:0
}

@test "each runs the same programs on the same tasks, and prints and ends the same" {
	for_each_run compare_outcomes
}

@test "no variable is changed or lost" {
	for_each_run lost_variables
}

@test "a program that is no trainer gets nothing" {
	for_each_run changes_to_other_programs
}

@test "a trainer gets what its own flags need, and no more" {
	for_each_run compare_additions
}

@test "none draws a warning" {
	for_each_run complaints
}

@test "one line says that a script was not rehearsed" {
	local name
	for name in *; do equal "$name $(grep -c 'is not checked' "$name/unrehearsed/submit")" "$name 1"; done
	equal "$(grep -l 'is not checked' ./*/rehearsed/submit | cut -d / -f 2 | xargs)" ""
	contains "$(<mpirun/rehearsed/submit)" "without srun, so that is neither tuned nor bound"
}
