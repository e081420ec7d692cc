# shellcheck shell=bash
# For tests that look at what tasks saw, through tests/lib/probe.

# shellcheck source=tests/lib/slurm.bash
. "$(dirname "${BASH_SOURCE[0]}")/slurm.bash"

export ULTRA=--moe-recipe=nemotron3-ultra-256

# Jobs run as a user who may not be able to read the source tree.
use_topology() {
	mkdir -p "$CLUSTER"
	install -m 644 "$FIXTURES/topologies/$1" "$CLUSTER/topology.xml"
	export PLUGIN_ARGUMENTS=topology=$CLUSTER/topology.xml
}

enter_probed_directory() {
	enter_test_directory
	: >"$SITE"
	install -m 755 "$SMOE_SOURCE/tests/lib/probe" probe
	ln -sf probe pretrain_gpt.py
}

setup() {
	enter_probed_directory
}

# script LINE...: writes job.sh.
script() {
	printf '%s\n' '#!/bin/bash' "$@" >job.sh
}

# saw FILE NAME: one value from a probe's file, or <unset>.
saw() {
	local line
	[[ -f $1 ]] || fail "no $1; the job said: $(cat err 2>/dev/null)" || return
	line=$(grep -m 1 "^$2=" "$1") || line='=<unset>'
	echo "${line#*=}"
}

# held SBATCH-ARGUMENT...: submits a job that stays in the queue, and sets JOB.
held() {
	JOB=$(as_user sbatch --parsable --hold "$@" --wrap true 2>submit) || fail "$(cat submit)"
}

# shape JOB: "NODES TASKS".
shape() {
	local nodes
	nodes=$(job_field "$1" NumNodes)
	echo "${nodes%-*} $(job_field "$1" NumTasks)"
}

# two-cpu-crossed.xml puts GPU 0 next to CPU 1 and GPU 1 next to CPU 0, so that neither leaving
# ranks alone nor binding them in order passes.
needs_two_cpus() {
	if ! taskset -c 0 true || ! taskset -c 1 true; then
		skip "needs CPUs 0 and 1"
	fi
}

# A recipe for one such node.
write_pair_recipe() {
	printf '%s\n' 'hardware: {gpu: gb200, gpus: 2, gpus_per_node: 2}' 'parallel: {ep: 2}' >pair.yaml
}

# Takes the options of pyxis off srun's line, and runs the tasks on the host.
stand_in_for_pyxis() {
	cat >bin/srun <<-END
		#!/bin/bash
		for word; do [[ \$word == --container-* ]] || words+=("\$word"); done
		exec $(command -v srun) "\${words[@]}"
	END
	chmod 755 bin/srun
}
