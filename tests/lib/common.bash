# shellcheck shell=bash
# shellcheck disable=SC2154 # bats sets status, output and stderr
# What every bats file shares. tests/run provides SMOE_PREFIX, SMOE_SOURCE, SMOE_BUILD, SMOE_WORK.

bats_require_minimum_version 1.5.0

: "${SMOE_PREFIX:?run the tests through tests/run}"
PATH=$SMOE_PREFIX/bin:$PATH:/usr/sbin:/sbin
export FIXTURES=$SMOE_SOURCE/tests/fixtures

# The caller's own tuning, or an enclosing job, must not reach the tests.
while read -r name; do
	unset "$name"
done < <(compgen -e | grep -E '^(CUDA_|NCCL_|NVTE_|PYTORCH_|TORCH_|CUBLAS_|MASTER_|SBATCH_|SALLOC_|SRUN_|SLURM_)' | grep -vx SLURM_CONF)
# Without a configuration, Slurm's commands look for one in the DNS.
[[ ${SLURM_CONF-} == "$SMOE_WORK"/* ]] || export SLURM_CONF=/dev/null

# A rehearsal that takes over a second says so, as any may on a busy machine. This is for sed.
DROP_PROGRESS='/smoe: still rehearsing /d'

# bats's own `run`, less that line.
declare -F bats_own_run >/dev/null || eval "bats_own_$(declare -f run)"
# shellcheck disable=SC2034 # for the tests
run() {
	bats_own_run "$@" || return
	[[ $output${stderr-} == *"still rehearsing"* ]] || return 0
	output=$(sed "$DROP_PROGRESS" <<<"$output")
	stderr=$(sed "$DROP_PROGRESS" <<<"${stderr-}")
	mapfile -t lines < <(grep . <<<"$output")
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# equal ACTUAL EXPECTED
equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# contains TEXT PART...
contains() {
	local part
	for part in "${@:2}"; do
		[[ $1 == *"$part"* ]] || fail "expected to find: $part" "in: $1" || return
	done
}

# lacks TEXT PART...
lacks() {
	local part
	for part in "${@:2}"; do
		[[ $1 != *"$part"* ]] || fail "expected not to find: $part" "in: $1" || return
	done
}

# Empty files in place of the trainers that most tests name, since smoe refuses one that is missing.
make_trainers() {
	touch pretrain_gpt.py pretrain_hybrid.py run_recipe.py train.py
}

# training COMMAND...: makes data sets, checkpoints and the flags of their tiny model.
training() {
	"$SMOE_SOURCE/tests/lib/training.py" "$@"
}

# json FILTER: applies a jq filter to the output of the last `run`.
json() {
	jq -rc "$1" <<<"$output"
}

# example PAGE LANGUAGE NUMBER: that fenced block of a page in the source tree.
example() {
	awk -v fence="\`\`\`$2" -v wanted="$3" \
		'/^```/ { inside = $0 == fence && ++seen == wanted; next } inside' "$SMOE_SOURCE/$1"
}

# prints_as_shown PAGE NUMBER [RUNNER]: runs a console block, in which ... stands for any text.
prints_as_shown() {
	local shown said line pattern
	shown=$(example "$1" console "$2")
	said=$(sed -n 's/^\$ //p' <<<"$shown" | while read -r line; do
		echo "\$ $line"
		eval "${3-} $line" 2>&1 </dev/null || true
	done | sed "$DROP_PROGRESS")
	pattern=${shown//\\/\\\\}
	pattern=${pattern//[/\\[}
	# shellcheck disable=SC2053 # a pattern
	[[ $shown && $said == ${pattern//.../*} ]] || fail "$1 shows: $shown" "but it prints: $said"
}
