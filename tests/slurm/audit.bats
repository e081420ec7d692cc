#!/usr/bin/env bats
# smoe audit on a cluster without slurmdbd, which has only its queue. accounting.bats has sacct.

load ../lib/admin

# n1 to n4 have four GB200, n5 and n6 eight H100 with shards, and n7 no GPU.
setup_file() {
	start_controller --more-nodes 2:h100:8:hopper:16 --more-nodes 1::0:nogpu \
		--conf 'PartitionName=batch Nodes=n[1-4] Default=YES' \
		--conf 'PartitionName=whole Nodes=n[1-4] OverSubscribe=EXCLUSIVE'
	write_site
}

# Slurm 24.11 cancels a pending heterogeneous job only as a whole.
clear_queue() {
	squeue -h -o %i | sed 's/[_+].*//' | sort -u | xargs -r scancel -Q
	await 60 queue_is_empty
}

# counts GPUS SBATCH-ARGUMENT...: a pending job, by itself in the queue, counts as so many GPUs.
counts() {
	hold "${@:2}"
	audit $(($1 > 0)) 'max_gpus: 0'
	equal "$(json '[.jobs, .policies[0].users[0].most_gpus // 0]') for ${*:2}" "[1,$1] for ${*:2}"
	clear_queue
}

@test "a pending job counts as it asks, in any spelling" {
	counts 0 -N2
	counts 4 -N2 --gres=gpu:2
	counts 6 -N1-3 --gpus-per-node=gb200:2
	counts 5 --gpus=5
	counts 3 -n3 --gpus-per-task=1
	counts 2 -N1 -n4 --ntasks-per-gpu=2 --gpus=2
	counts 4 -N2 --gpus-per-socket=1 --sockets-per-node=2
	counts 2 -N2 -p free --gres=shard:3
	counts 2 --array=1-50 --gres=gpu:2
	counts 5 --gres=gpu:1 : -N2 --gres=gpu:2
}

@test "a pending job on whole nodes counts the largest that it could get" {
	counts 8 -N2 --exclusive --gres=gpu:1
	counts 1 --exclusive=user --gres=gpu:1
	counts 4 -p whole
	counts 8 -p batch,free --exclusive
	counts 4 -p free --exclusive --gres=gpu:gb200:1
	counts 0 -p free --exclusive --constraint=nogpu
	counts 8 -p free --exclusive --constraint='nogpu|hopper'
	counts 4 -p free --exclusive --nodelist=n1,n7
	! slurm_at_least 24.11 || counts 4 -p free --exclusive --exclude='n[5-6]'
}

@test "a running job counts what it got" {
	job=$(as_user sbatch --parsable -p free -N2 --exclusive --exclude='n[2-6]' --wrap 'sleep 60')
	await 60 is_in RUNNING "$job"
	audit 1 'max_gpus: 3'
	equal "$(json '.policies[0].users[] | [.most_gpus, .examples]')" "[4,[$job]]"
}

@test "a job that names several partitions must pass on each" {
	hold -p batch,free --exclusive
	audit 0 'when: {partition: [batch]}, max_gpus: 4'
	audit 1 'when: {partition: [free]}, max_gpus: 4'
}

@test "it reads the controller's record of a recipe, and says that it saw only the queue" {
	job=$(as_user sbatch --parsable --hold --moe-recipe=small --moe-set=gbs=128,env.A=b --wrap true)
	audit 0 'require_recipe: yes, allow_recipes: [small], allow_set: [gbs, env.A]'
	equal "$(json '[.ok, .starttime, .policies[0].matched, .notes[].name]')" '[true,null,1,"no-accounting"]'
	audit 1 'allow_set: [gbs], require_deterministic: yes'
	equal "$(json '.policies[0].users[].rules')" '{"policy-set":1,"policy-deterministic":1}'
	SQUEUE_PARTITION=whole SQUEUE_STATES=R run -1 smoe audit --site new.yaml
	contains "$output" "policy 'new' matches 1 job and would refuse 1" "$(as_user id -un)" \
		"$job" "policy-set (1), policy-deterministic (1)" "only the queue was read" \
		"Of 1 job in the queue, 1 would be refused."
}

@test "root's jobs are never refused, and odd text neither breaks it nor reaches the terminal" {
	needs_root
	sbatch --hold -N4 --gres=gpu:4 --wrap true
	odd=$'a|b\n1|2\e[31m\xff'
	job=$(hold --gres=gpu:1 --job-name="$odd" --comment="$odd" --account="$odd")
	scontrol update JobId="$job" AdminComment="smoe:recipe=$odd;origin=site"
	audit 1 'allow_recipes: [small]'
	equal "$(json '[.jobs, .refused, .policies[0].users[].examples]')" "[2,1,[$job]]"
	run -1 smoe audit --site new.yaml
	lacks "$output" $'\e' $'\xff'
}

@test "it needs a site file with policies" {
	run -2 smoe audit
	contains "$output" "name one with --site"
	run -2 smoe audit --site "$SITE"
	contains "$output" "has no policies"
}
