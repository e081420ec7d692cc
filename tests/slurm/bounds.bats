#!/usr/bin/env bats
# What Slurm really gives the requests that a count alone gets wrong. tests/sizes draws many more.

load ../lib/controller

# batch has nodes of 4 GPUs and 16 cores, big two nodes of 8, cpu two of none, and mixed all three.
setup_file() {
	start_controller --nodes 1 --cores 8 --socket-gpus --more-nodes 8:gb200:4:gb200:8 \
		--more-nodes 2:h100:8:hopper --more-nodes 2::0:nogpu \
		--conf 'PartitionName=batch Nodes=n[2-9] Default=YES' --conf 'PartitionName=big Nodes=n[10-11]' \
		--conf 'PartitionName=cpu Nodes=n[12-13]' --conf 'PartitionName=mixed Nodes=n[2-3],n[10-13]'
}

# policy KEYS
policy() {
	cat >"$SITE" <<-END
		default_partition: batch
		partitions:
		  default: {gpu: gb200, gpus_per_node: 4}
		  big: {gpu: h100, gpus_per_node: 8}
		  cpu: {gpus_per_node: 0}
		  mixed:
		    node_types:
		      gb200: {gpus_per_node: 4, gres_type: gb200}
		      h100: {gpus_per_node: 8, feature: hopper}
		      cpu: {gpus_per_node: 0, feature: nogpu, nodes: "n[12-13]"}
		policies: [{name: size, $1}]
	END
}

NEEDS_RECIPE='when: {min_gpus: 16}, require_recipe: yes'
GB200=--moe-recipe=qwen3-30b-gb200-8-bf16
H100=--moe-recipe=qwen3-30b-h100-16-fp8cs

is_running() {
	[[ $(squeue -h -j "$1" -o %T) == RUNNING ]]
}

# Sets $got to the job's GPUs and $nodes to its nodes, and ends it.
measure() {
	await 60 is_running "$1"
	got=$(scontrol -d show job "$1" | awk -f "$SMOE_SOURCE/tests/lib/gpus.awk" | cut -d ' ' -f 3)
	nodes=$(squeue -h -j "$1" -o %N)
	leave_cluster_idle
}

# start SBATCH-ARGUMENT...: likewise for a new job. sbatch's messages are in ./said.
start() {
	job=$(as_user sbatch --parsable -o /dev/null "$@" --wrap 'exec sleep 600' 2>said) || fail "$(cat said)"
	measure "$job"
}

# reserve NAME PARTITION NODES: Slurm shows its script only what changed in a later second.
reserve() {
	sleep 1
	scontrol create reservation="$1" partition="$2" nodes="$3" starttime=now duration=5 users="$(as_user id -u)"
}

teardown() {
	leave_cluster_idle
	scontrol -o show reservation | grep -oP '^ReservationName=\K\S+' | xargs -rI {} scontrol delete reservation={}
}

@test "--ntasks-per-node counts in full beside a smaller --ntasks" {
	policy 'max_gpus: 8'
	run hold -N8 -n8 --ntasks-per-node=4 --gpus-per-task=1
	contains "$output" "it could get 32 GPUs" "[policy-max-gpus]"
}

@test "--prefer cannot pass the cap, at submit or by an update" {
	policy 'max_gpus: 8'
	job=$(hold --gres=gpu:4 '--prefer=gb200*8' 2>said)
	contains "$(cat said)" "policy 'size' limits this job to 2 nodes, so that it gets at most 8 GPUs"
	equal "$(job_field "$job" NumNodes)" 1-2
	update_refused policy-unbounded "$(hold --gres=gpu:4)" 'Prefer=gb200*8'
}

@test "GPUs per socket stay what was asked for, however many sockets the cores take" {
	policy 'max_gpus: 8'
	start -N8 --gpus-per-socket=1 --sockets-per-node=1 -c9
	equal "$got" 8
	contains "$(cat said)" "policy 'size' limits this job to 1 GPU on each node"
}

@test "a job with several reservations counts on the largest nodes of any" {
	policy 'max_gpus: 8'
	reserve a big 'n[10-11]'
	reserve b batch 'n[2-3]'
	refused policy-max-gpus --reservation=a,b -N2 --exclusive
	refused policy-max-gpus --reservation=b,a -N2 --exclusive
	job=$(hold -N2 --exclusive --reservation=b)
	update_refused policy-max-gpus "$job" ReservationName=a,b
}

@test "a reservation that Slurm does not show is held to every partition's policy" {
	policy 'when: {partition: [big]}, max_gpus: 8'
	refused policy-max-gpus --reservation=unseen -N2 --exclusive
}

@test "a shard is part of a GPU" {
	policy 'max_gpus: 0'
	refused policy-max-gpus --gres=shard:4
	policy 'max_gpus: 1'
	start --gres=shard:2
	equal "$got" 1
}

@test "small jobs without a node count run on the nodes that they would have had" {
	for request in '--gres=gpu:1 -n16' '--gres=gpu:4 -n4' '--gpus=4 --exclusive' '--gres=gpu:4 -n40'; do
		read -ra options <<<"$request"
		policy ''
		start "${options[@]}"
		unbounded=$got
		policy "$NEEDS_RECIPE"
		start "${options[@]}"
		equal "$request: $got" "$request: $unbounded"
		contains "$(cat said)" "policy 'size' limits this job to" "at most 15 GPUs" "add --nodes=N"
	done
	start --gres=gpu:1 -n4
	equal "$got $(cat said)" "1 "
	run -0 as_user srun --gres=gpu:1 -n20 echo task
	equal "$(grep -cx task <<<"$output")" 20
}

@test "a spread job without tasks does not take every node" {
	policy 'max_gpus: 8'
	[[ $(slurmd -V) != *" 24.11."* ]] || skip "this Slurm crashes on a spread job with a total of GPUs"
	start --gpus=1 --exclusive --spread-job --overcommit
	equal "$got" 4
}

@test "more tasks do not take a moved job past its bound" {
	policy 'when: {partition: [batch]}, max_gpus: 8'
	job=$(as_user sbatch --parsable --hold -o /dev/null -p free -n4 --ntasks-per-node=2 --gres=gpu:4 --wrap 'exec sleep 600')
	await 30 update "$job" Partition=batch
	as_user scontrol update "JobId=$job" NumTasks=8 || true
	as_user scontrol update "JobId=$job" NumNodes=2-2 NumTasks=6 || true
	equal "$(job_field "$job" NumNodes | sed 's/.*-//')" 2
}

@test "a job that is moved under a policy is bounded then" {
	policy 'when: {partition: [batch]}, max_gpus: 8'
	job=$(as_user sbatch --parsable --hold -o /dev/null -p free -n20 --gres=gpu:4 --wrap 'exec sleep 600')
	await 30 update "$job" Partition=batch
	as_user scontrol release "$job"
	measure "$job"
	equal "$got" 8
}

@test "CPU jobs are left alone, on their own partition and on a mixed one" {
	policy "$NEEDS_RECIPE"
	update "$(hold -p cpu --exclusive)" NumTasks=2
	start -p mixed -N2 --exclusive --constraint=nogpu
	equal "$got $nodes" "0 n[12-13]"
	start -p mixed --exclusive '--nodelist=n[12-13]'
	equal "$got $nodes" "0 n[12-13]"
	refused policy-require-recipe -p mixed -N2 --exclusive
	refused policy-require-recipe -p mixed -N2 --exclusive --constraint=nogpu --prefer=hopper
}

@test "on a mixed partition a recipe gets the nodes with its GPU" {
	policy 'max_gpus: 16'
	start -p mixed "$GB200"
	equal "$nodes" "n[2-3]"
	contains "$(cat said)" --gpus-per-node=gb200:4
	start -p mixed "$H100"
	equal "$nodes" "n[10-11]"
	contains "$(cat said)" --constraint=hopper
	run ! as_user sbatch -p mixed "$GB200" --constraint=hopper --wrap true
	contains "$output" "tuned for gb200, but this request can get only h100 nodes" "[gpu-type]"
	run -0 as_user smoe submit "${H100#*=}" --site "$SITE" -p mixed --no-plugin --dry-run -C 'a|b' -- true
	contains "$output" '#SBATCH --constraint=a|b&hopper'
}

@test "the controller decides what a reservation's nodes are" {
	policy "$NEEDS_RECIPE"
	reserve hoppers big 'n[10-11]'
	start "$H100" --reservation=hoppers
	equal "$nodes" "n[10-11]"
	run ! as_user sbatch "$GB200" --reservation=hoppers --wrap true
	contains "$output" "the partition has h100" "[gpu-type]"
	scontrol delete reservation=hoppers
	reserve both mixed 'n[2-3],n[10-11]'
	job=$(as_user sbatch --parsable --hold "$GB200" --reservation=both --wrap true)
	contains "$(job_field "$job" TresPerNode)" gpu:gb200:4
}

@test "a reservation or a Unix group can exempt a job, until an update takes it out" {
	policy "unless: [{reservation: [ours]}, {group: [no-such-group]}], max_gpus: 4"
	reserve ours batch 'n[2-3]'
	refused policy-max-gpus -N2 --exclusive
	job=$(hold -N2 --exclusive --reservation=ours)
	update_refused policy-max-gpus "$job" ReservationName=
	policy "unless: {group: [$(as_user id -gn)]}, max_gpus: 4"
	hold -N2 --exclusive
	as_user sbatch --hold "$GB200" --wrap true
	policy "when: {group: [$(as_user id -gn)]}, max_gpus: 4"
	refused policy-max-gpus -N2 --exclusive
}
