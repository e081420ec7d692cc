# shellcheck shell=bash
# For tests that rehearse job scripts.

# A whole Megatron-LM command but for TP, EP and the global batch.
# shellcheck source=/dev/null
. "$FIXTURES/scripts/model.env"
export TRAINER="python pretrain_gpt.py $MODEL"

# job LINE...: writes job.sh, for two nodes with one task for each of their 8 GPUs.
job() {
	make_trainers
	printf '%s\n' '#!/bin/bash' "#SBATCH -N2 --gpus-per-node=8 --ntasks-per-node=${TASKS:-8}" "$@" >job.sh
}

# check STATUS [ARGUMENT...]: runs smoe check on job.sh for H100, with JSON.
check() {
	run "-$1" --separate-stderr smoe check job.sh --set gpu=h100 --json --show-output "${@:2}"
}

# Prints "SEVERITY:RULE ..." for the errors and warnings of the last check.
found() {
	json '[.findings[] | select(.severity != "note") | .severity + ":" + .rule] | unique | join(" ")'
}

# build_as_tool SOURCE: builds bin/$tool. Only text tools run in a rehearsal, so the program takes
# the name of one that this machine lacks.
build_as_tool() {
	for tool in yq gawk envsubst bc column ''; do
		[[ -e /usr/bin/$tool || -e /bin/$tool ]] || break
	done
	[[ $tool ]] || skip "every name of a tool is taken"
	mkdir bin
	cc -o "bin/$tool" "$SMOE_SOURCE/tests/launcher/$1"
}
