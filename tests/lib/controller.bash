# shellcheck shell=bash
# shellcheck disable=SC2154 # bats sets status and output
# A cluster whose controller runs smoe, and a user whose client does not.

# shellcheck source=tests/lib/slurm.bash
. "$(dirname "${BASH_SOURCE[0]}")/slurm.bash"
# shellcheck source=tests/lib/plan.bash
. "$(dirname "${BASH_SOURCE[0]}")/plan.bash"

export SCRIPT=$SMOE_PREFIX/share/smoe/job_submit.lua
export RECIPES=$CLUSTER/recipes
export LOG=$CLUSTER/log/slurmctld.log

# start_controller [tests/cluster options]: four nodes of four GPUs; `batch` is the default partition.
start_controller() {
	umask 022
	mkdir -p "$RECIPES"
	printf 'smoe = { site = "%s" }\ndofile("%s")\n' "$SITE" "$SCRIPT" >"$CLUSTER/script"
	start_cluster --job-submit-lua "$CLUSTER/script" --conf 'PartitionName=free Nodes=ALL' "$@"
	cc -shared -fPIC -I"$(dirname "$(realpath "$(command -v sbatch)")")/../include" \
		-o "$CLUSTER/carrier.so" "$SMOE_SOURCE/tests/slurm/plugins/carrier.c"
	echo "required $CLUSTER/carrier.so" >"$CLUSTER/own-plugins"
	conf_with_plugins "$CLUSTER/own-plugins" >"$CLUSTER/own.conf"
}

# write_site [LINE...]: replaces the site file and its one recipe. The lines go at the end.
write_site() {
	echo '{gpu: gb200, gpus: 8, gpus_per_node: 4, tp: 2, etp: 1, ep: 8, mbs: 1, gbs: 64}' >"$RECIPES/small.yaml"
	printf '%s\n' "recipe_dirs: [$RECIPES]" 'partitions: {default: {gpu: gb200, gpus_per_node: 4}}' \
		"$@" >"$SITE"
}

# On `batch`, 8 GPUs or more need the recipe `small`, and no job gets more than 12.
# shellcheck disable=SC2034 # for the files that load this one
PRODUCTION='policies:
  - name: production
    when: {partition: [batch], min_gpus: 8}
    require_recipe: yes
    allow_recipes: [small]
    allow_set: [gbs]
    allow_skip: []
    max_gpus: 12'

# Runs a Slurm command as the user, from a slurm.conf of their own that leaves smoe out.
without_smoe() {
	SLURM_CONF=$CLUSTER/own.conf as_user "$@"
}

# hold SBATCH-ARGUMENT...: queues a held job without smoe's client, and prints its number.
hold() {
	without_smoe sbatch --parsable --hold "$@" --wrap true
}

# refused RULE SBATCH-ARGUMENT...
refused() {
	run ! hold "${@:2}"
	contains "$output" "[$1]"
}

# update JOB CHANGE...: as the user.
update() {
	as_user scontrol update "JobId=$1" "${@:2}"
}

# update_refused RULE JOB CHANGE...: the log is asked, since 22.05 drops the message to the user.
update_refused() {
	local before
	before=$(wc -l <"$LOG")
	run ! update "${@:2}"
	contains "$(tail -n "+$((before + 1))" "$LOG" | grep 'smoe: refused update')" "[$1]"
}

# Slurm's name for GPUs in an update: gpus 4.
gpus() {
	if slurm_at_least 23.11; then echo "gres/gpu:$1"; else echo "gres:gpu:$1"; fi
}

# real_plan SBATCH-ARGUMENT...: prints the plan that smoe's client freezes.
real_plan() {
	# shellcheck disable=SC2016 # for the job's shell
	as_user salloc --quiet "$@" sh -c 'echo "$SLURM_SPANK_SMOE_PLAN"' 2>/dev/null
}

# use_script LINE...: Slurm reads its script again when the file's time has moved on by a second.
use_script() {
	local before
	before=$(stat -c %Y "$CLUSTER/job_submit.lua")
	printf '%s\n' "$@" >"$CLUSTER/job_submit.lua"
	touch -d "@$((before + 1))" "$CLUSTER/job_submit.lua"
}

controller_pid() {
	cat "$CLUSTER/pid/slurmctld"
}

controller_is_gone() {
	[[ $(ps -o stat= -p "$(controller_pid)") != [^Z]* ]]
}

controller_answers() {
	scontrol ping | grep -q UP
}

stop_controller() {
	kill "$(controller_pid)"
	await 60 controller_is_gone
}

# restart_controller [WRAPPER...]
restart_controller() {
	stop_controller
	setsid "$@" slurmctld -D </dev/null >>"$CLUSTER/log/slurmctld.out" 2>&1 3>&- &
	echo $! >"$CLUSTER/pid/slurmctld"
	disown
	await 120 controller_answers
}
