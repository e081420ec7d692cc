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

# json FILTER: applies a jq filter to the output of the last `run`.
json() {
	jq -rc "$1" <<<"$output"
}
