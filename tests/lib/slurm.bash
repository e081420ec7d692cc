# shellcheck shell=bash
# A private cluster for one bats file: call start_cluster in setup_file.

# shellcheck source=tests/lib/common.bash
. "$(dirname "${BASH_SOURCE[0]}")/common.bash"

export PLUGIN=$SMOE_PREFIX/lib/slurm/spank_smoe.so
export CLUSTER
CLUSTER=$SMOE_WORK/$(basename "$BATS_TEST_FILENAME" .bats)
export SITE=$CLUSTER/site.yaml
export OWN_MODULES=$CLUSTER/prefix/lib/smoe

# start_cluster [tests/cluster options]: with smoe loaded, reading $SITE (empty unless written).
# PLUGIN_ARGUMENTS adds to smoe's line in plugstack.conf, and PLUGINS_BEFORE goes above it.
start_cluster() {
	umask 022
	mkdir -p "$CLUSTER"
	touch "$SITE"
	printf '%s\noptional %s site=%s %s\n' "${PLUGINS_BEFORE-}" "$PLUGIN" "$SITE" \
		"${PLUGIN_ARGUMENTS-}" >"$CLUSTER/plugins"
	# The daemons must not hold the descriptor that bats waits on.
	"$SMOE_SOURCE/tests/cluster" up "$CLUSTER" --plugstack "$CLUSTER/plugins" "$@" 3>&-
	export SLURM_CONF=$CLUSTER/slurm.conf
}

# Before start_cluster: gives the cluster an installation of its own, whose modules in $OWN_MODULES
# the tests may change.
copy_installation() {
	(umask 022 && mkdir -p "$CLUSTER")
	cp -a "$SMOE_PREFIX" "$CLUSTER/prefix"
	PLUGIN=$CLUSTER/prefix/lib/slurm/spank_smoe.so
}

teardown_file() {
	"$SMOE_SOURCE/tests/cluster" down "$CLUSTER"
}

# Each test works in a directory of its own that its jobs can write to.
enter_test_directory() {
	umask 022
	cd "$(mktemp -d "$CLUSTER/test.XXXXXX")" && chmod 777 . && make_trainers
}

# No test may leave a job behind, or a node drained.
leave_cluster_idle() {
	squeue -h -o %A | xargs -r scancel -Q
	await 60 queue_is_empty
	equal "$(sinfo -h -R)" ""
}

setup() {
	enter_test_directory
}

teardown() {
	leave_cluster_idle
}

# await SECONDS COMMAND...
await() {
	local end=$((SECONDS + $1))
	until "${@:2}"; do
		((SECONDS < end)) || fail "timed out waiting for: ${*:2}" || return
		sleep 0.1
	done
}

queue_is_empty() {
	[[ -z $(squeue -h -o %i) ]]
}

has_left_queue() {
	! squeue -h -o %F | grep -qx "$1"
}

# Runs a command as an unprivileged user: nobody if the tests run as root, else whoever runs them.
as_user() {
	if ((EUID == 0)); then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
	else
		"$@"
	fi
}

needs_root() {
	((EUID == 0)) || skip "needs root"
}

# slurm_at_least 24.05
slurm_at_least() {
	local version
	version=$(slurmd -V) # unlike sbatch, it needs no configuration to say
	printf '%s\n' "$1" "${version##* }" | sort -VC
}

needs_slurm() {
	slurm_at_least "$1" || skip "needs Slurm $1 or later"
}

# node_address NODE
node_address() {
	scontrol show node "$1" | grep -oP 'NodeAddr=\K\S+'
}

# give_nodes_own_addresses NODE...: up to three other spellings of the one loopback address, so that
# a test can tell the nodes' addresses apart.
give_nodes_own_addresses() {
	local a b c d node spellings
	IFS=. read -r a b c d <<<"$(node_address "$1")"
	spellings=("$a.$b.$((c << 8 | d))" "$a.$((b << 16 | c << 8 | d))" "$((a << 24 | b << 16 | c << 8 | d))")
	for node; do
		scontrol update NodeName="$node" NodeAddr="${spellings[0]}"
		spellings=("${spellings[@]:1}")
	done
}

with_plugin() {
	cp "$CLUSTER/plugins" "$CLUSTER/plugstack.conf"
}

without_plugin() {
	: >"$CLUSTER/plugstack.conf"
}

# conf_with_plugins FILE: prints the cluster's slurm.conf with that list of plugins.
conf_with_plugins() {
	sed "s|^PlugStackConfig=.*|PlugStackConfig=$1|" "$SLURM_CONF"
}

# needs_tool PROGRAM: one that tests/tools installs.
needs_tool() {
	[[ -x ${SMOE_TOOLS-}/bin/$1 ]] || skip "needs $1; tests/tools installs it"
	PATH=$SMOE_TOOLS/bin:$PATH
}

# job_field JOB NAME: one value from `scontrol show job`.
job_field() {
	scontrol -o show job "$1" | grep -oP "(^| )$2=\K\S*" | head -n 1
}

# run_job SBATCH-ARGUMENT...: submits as the unprivileged user and waits. Sets JOB; the job's
# output is in ./out and ./err, and sbatch's messages are in ./submit.
run_job() {
	JOB=$(as_user sbatch --parsable -o out -e err "$@" 2>submit) || fail "$(cat submit)" || return
	sed -i "$DROP_PROGRESS" submit
	await 180 has_left_queue "$JOB"
}
