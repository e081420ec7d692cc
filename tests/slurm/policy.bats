#!/usr/bin/env bats
# The controller holds an unprivileged user to the policy, whatever their client does.

load ../lib/controller

setup_file() {
	start_controller --conf 'PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE' \
		--conf 'PartitionName=closed Nodes=ALL State=DRAIN Alternate=batch'
	write_site "$PRODUCTION"
	cd "$CLUSTER" || return
	PLAN=$(real_plan --moe-recipe=small)
	contains "$PLAN" 'name=small;origin=site;'
	export PLAN
}

setup() {
	enter_test_directory
	write_site "$PRODUCTION"
}

EIGHT_GPUS=(--nodes=2 --gpus-per-node=4)

@test "a client without the plugin is refused, and told the policy, the reason and the way out" {
	refused policy-require-recipe "${EIGHT_GPUS[@]}"
	contains "$output" "policy 'production'" "needs a recipe" "--moe-recipe=NAME (allowed: small)" "fewer than 8 GPUs"
	run ! without_smoe srun "${EIGHT_GPUS[@]}" true
	contains "$output" "[policy-require-recipe]"
	run ! without_smoe salloc "${EIGHT_GPUS[@]}" true
	contains "$output" "[policy-require-recipe]"
	run ! as_user sbatch --moe-recipe=none "${EIGHT_GPUS[@]}" --wrap true
	contains "$output" "[policy-require-recipe]"
	contains "$(grep 'smoe: refused' "$LOG" | tail -n 1)" "user=$(as_user id -un)" "partition=batch gpus=8"
}

@test "jobs that no policy matches go through untouched" {
	for request in '--nodes=4' '--ntasks=100' '--gres=gpu:4' '--nodes=1 --gpus=4' \
		'--nodes=4 --gpus-per-node=1' '--partition=free --nodes=4 --gpus-per-node=4'; do
		# shellcheck disable=SC2086 # several options
		job=$(hold $request)
		equal "$(job_field "$job" AdminComment)" ""
	done
	hold --nodes=1 --exclusive
	hold --ntasks=4 --gpus-per-task=1
	hold --ntasks=4 --ntasks-per-node=4 --gpus-per-node=4
	hold --cpus-per-task=16 --gres=gpu:4
}

@test "an allowed recipe passes, and AdminComment records its overrides and digest" {
	job=$(as_user sbatch --parsable --hold --moe-recipe=small --moe-set=gbs=128 --moe-deterministic --wrap true)
	comment=$(job_field "$job" AdminComment)
	contains "$comment" "smoe:recipe=small;origin=site;set=" "gbs=128" "deterministic=yes"
	job=$(CARRIED_PLAN=$PLAN hold "${EIGHT_GPUS[@]}")
	contains "$(job_field "$job" AdminComment)" "digest=${PLAN##*digest=}"
	contains "$(grep 'smoe: admitted' "$LOG" | tail -n 1)" "recipe=small digest=${PLAN##*digest=}"
}

@test "AdminComment names an overridden variable but not its value" {
	job=$(as_user sbatch --parsable --hold -p free --moe-recipe=small --moe-set=env.HF_TOKEN=secret --wrap true)
	contains "$(job_field "$job" AdminComment)" "set=env.HF_TOKEN;"
	lacks "$(grep smoe: "$LOG")" secret
}

@test "a truncated, edited or garbled plan is refused" {
	for plan in "${PLAN:0:60}" "${PLAN/key.tp=2/key.tp=4}" 'smoe1;' $'%s%n\e[31m\nforged line'; do
		CARRIED_PLAN=$plan refused plan-damaged "${EIGHT_GPUS[@]}"
	done
	lacks "$(cat "$LOG")" $'\e' $'\nforged'
}

@test "a user's model file is never opened by the controller, and needs model_args" {
	echo 'model: {layers: 4, hidden: 512, heads: 8, experts: 8, ffn: 512, linear_bias: no}' >mine.yaml
	write_site 'policies: [{allow_recipes: [small], allow_set: [model, model_args, sp]}]'
	plan=$(real_plan --moe-recipe=small "--moe-set=model=$PWD/mine.yaml,sp=yes")
	contains "$plan" key.hidden=512
	echo 'not: [a, model' >mine.yaml
	job=$(CARRIED_PLAN=$plan hold "${EIGHT_GPUS[@]}")
	contains "$(job_field "$job" AdminComment)" origin=site
	CARRIED_PLAN=$(resealed "${plan/key.tp=2/key.tp=4}") refused policy-plan "${EIGHT_GPUS[@]}"
	write_site 'policies: [{allow_recipes: [small], allow_set: [model, sp]}]'
	CARRIED_PLAN=$plan refused policy-set "${EIGHT_GPUS[@]}"
}

@test "a forged plan with a fitting digest is refused" {
	CARRIED_PLAN=$(resealed "$PLAN") hold "${EIGHT_GPUS[@]}"
	CARRIED_PLAN=$(resealed "${PLAN/key.tp=2/key.tp=4}") refused policy-plan "${EIGHT_GPUS[@]}"
	contains "$output" "tp differs"
	CARRIED_PLAN=$(resealed "${PLAN/digest=/env.NCCL_ALGO=Tree;digest=}") refused policy-plan "${EIGHT_GPUS[@]}"
	contains "$output" "env.NCCL_ALGO differs"
	CARRIED_PLAN=$(resealed "${PLAN/origin=site/origin=builtin}") refused policy-plan "${EIGHT_GPUS[@]}"
	CARRIED_PLAN=$(resealed "${PLAN/name=small/name=small.yaml}") refused policy-plan "${EIGHT_GPUS[@]}"
	contains "$output" "is a path"
	CARRIED_PLAN=$(resealed "${PLAN/key.tp=2/set=tp=4;key.tp=4}") refused policy-set "${EIGHT_GPUS[@]}"
	CARRIED_PLAN=$(resealed "${PLAN/key.tp=2/skip=policy-skip;key.tp=2}") refused policy-skip "${EIGHT_GPUS[@]}"
}

@test "an honest plan does not cover another request" {
	CARRIED_PLAN=$PLAN refused policy-max-gpus --nodes=4 --gpus-per-node=4
	CARRIED_PLAN=$PLAN refused world-expert-grid --nodes=3 --gpus-per-node=4
	CARRIED_PLAN=$PLAN refused node-range --nodes=2-3 --gpus-per-node=4
}

@test "a user's file named like an allowed recipe is still the user's" {
	mkdir recipes
	sed 's/tp: 2/tp: 4/' "$RECIPES/small.yaml" >recipes/small.yaml
	CARRIED_PLAN=$(real_plan -p free --moe-recipe=recipes/small.yaml) refused policy-user-recipe "${EIGHT_GPUS[@]}"

	# With a site file of their own, smoe's own client calls it a site recipe.
	echo "recipe_dirs: [$PWD/recipes]" >site.yaml
	chmod 755 .
	echo "optional $PLUGIN site=$PWD/site.yaml" >plugins
	conf_with_plugins "$PWD/plugins" >slurm.conf
	SLURM_CONF=$PWD/slurm.conf run ! as_user sbatch --moe-recipe=small --wrap true
	contains "$output" "tp differs" "[policy-plan]"
}

@test "no spelling of eight GPUs gets round it" {
	for request in '-N2 --gres=gpu:4' '-N2 --gres=gpu:gb200:4' '-N2 --gres=gpu:+4' '-N2 --gpus-per-node=gb200:4' \
		'--gpus=8' '--gpus=gb200:8' '-n8 --gpus-per-task=1' '-N2 --ntasks-per-node=2 --gpus-per-task=2' \
		'-N2 --gpus-per-socket=2 --sockets-per-node=2' '-n8 --ntasks-per-gpu=1' '-N1-2 --gres=gpu:4' \
		'--nodelist=n[1-2] --gres=gpu:4' '-N2 --exclusive' '-N2 --exclusive --gres=gpu:1'; do
		read -ra options <<<"$request"
		run ! hold "${options[@]}"
		contains "$request: $output" "policy 'production' refuses"
	done
}

@test "Slurm never hands out more GPUs than the controller counted" {
	local granted=0
	for request in '-n4 --gres=gpu:1' '-n4 --gres=gpu:1 --spread-job' '-n4 --exclusive -m cyclic' \
		'-n4 --ntasks-per-node=2 --gres=gpu:1 --spread-job' '-n4 --ntasks-per-node=4 --exclusive -m cyclic' \
		'-n4 --ntasks-per-node=4 --overcommit --gres=gpu:1' '-n4 --ntasks-per-node=4 --gpus-per-task=2 --exclusive' \
		'-n4 --ntasks-per-node=4 --cpus-per-task=72 --exclusive' '-n4 --ntasks-per-node=4 --mem-per-cpu=600 --exclusive' \
		'-n1 --gpus=12 --exclusive' '--gpus=5 --exclusive' '--gpus=4 --gpus-per-node=1' '-n4 --ntasks-per-gpu=1 --gres=gpu:1' \
		'-n8 --ntasks-per-gpu=1 --gpus=2' '-N2 --ntasks-per-gpu=2' '-N1 -w n[1-4] --gres=gpu:2' '-w n1,n4 --contiguous --exclusive' \
		'-N1 -n4 -m arbitrary -w n1,n2,n3,n4 --gres=gpu:2' '-N1-4 --gpus-per-task=1 -n4' '-N2 --gpus-per-task=2' \
		'-n4 --gpus-per-socket=1 --sockets-per-node=1' '-N2 --gpus=2 --gpus-per-socket=1 --sockets-per-node=2' \
		'-N2 --exclusive=user --gres=gpu:1' '-N2 --mem=0 --gres=gpu:1' '-N1 --cpus-per-gpu=1 --gres=gpu:1 -n4'; do
		read -ra options <<<"$request"
		# What Slurm itself refuses differs by release.
		job=$(without_smoe salloc --no-shell --immediate=5 -p free "${options[@]}" 2>&1 |
			grep -oP 'Granted job allocation \K\d+') || continue
		counted=$(grep -oP 'smoe: admitted .* gpus=\K\d+' "$LOG" | tail -n 1)
		given=$(scontrol -d show job "$job" | grep -oP 'JOB_GRES=\S*:\K\d+')
		scancel "$job"
		((given <= counted)) || fail "$request: counted $counted, given $given"
		granted=$((granted + 1))
	done
	((granted >= 15))
}

@test "a request without a node count is bounded, and told so" {
	for request in '--ntasks=100 --exclusive' '--ntasks=2 --gres=gpu:4' '--gpus=2 --exclusive'; do
		# shellcheck disable=SC2086 # several options
		job=$(hold $request 2>said)
		contains "$(cat said)" "policy 'production' limits this job to 1 node" "add --nodes=N" "[policy-unbounded]"
		equal "$(job_field "$job" NumNodes)" 1-1
	done
	refused policy-require-recipe --nodelist=n1,n4 --contiguous --gres=gpu:2 --nodes=4
	# Those nodes span four. Slurm 22.05 sees at once that they cannot fit the bound.
	if slurm_at_least 24.11; then
		contains "$(job_field "$(hold --nodelist=n1,n4 --contiguous --gres=gpu:2)" NumNodes)" -3
	else
		run ! without_smoe sbatch --nodelist=n1,n4 --contiguous --gres=gpu:2 --wrap true
	fi
	hold --ntasks=100 --exclusive --nodes=1
	job=$(hold --ntasks=100 --exclusive --partition=free 2>said)
	equal "$(cat said)" ""
}

@test "a partition that hands out whole nodes counts them whole" {
	write_site "${PRODUCTION/\[batch\]/[whole]}"
	refused policy-require-recipe --partition=whole --nodes=2
	job=$(hold --nodes=2)
	update_refused policy-require-recipe "$job" Partition=whole
}

@test "a list of partitions, an alternate or a reservation does not hide the partition" {
	refused policy-require-recipe --partition=free,batch "${EIGHT_GPUS[@]}"
	refused policy-require-recipe --partition=closed "${EIGHT_GPUS[@]}"
	write_site 'default_partition: batch' "${PRODUCTION/\[batch\]/[free]}"
	scontrol create reservation=ours partition=free 'nodes=n[1-4]' starttime=now+1hour duration=1 \
		users="$(id -un)"
	run ! hold --reservation=ours "${EIGHT_GPUS[@]}"
	scontrol delete reservation=ours
	contains "$output" "[policy-require-recipe]"
}

@test "each task of an array is held to it" {
	refused policy-require-recipe --array=1-3 "${EIGHT_GPUS[@]}"
	job=$(hold --array=1-3 --partition=free --nodes=2 --exclusive)
	update_refused policy-require-recipe "${job}_2" Partition=batch
	update_refused policy-require-recipe "$job" Partition=batch
}

@test "the components of a heterogeneous job count together" {
	refused policy-require-recipe --nodes=1 : "${EIGHT_GPUS[@]}"
	refused policy-require-recipe --nodes=1 --gres=gpu:4 : --nodes=1 : --nodes=1 --gres=gpu:4
	CARRIED_PLAN=$PLAN refused heterogeneous-job "${EIGHT_GPUS[@]}" : "${EIGHT_GPUS[@]}"
	job=$(hold --nodes=1 --gres=gpu:4 : --nodes=1 --gres=gpu:2)
	update_refused policy-unbounded "$job+1" "TresPerNode=$(gpus 4)"
}

# stays_on_one_node JOB CHANGE: from 24.11 some such updates are taken, and the job is bounded.
stays_on_one_node() {
	if slurm_at_least 24.11; then
		! update "$@" || equal "$2: $(job_field "$1" NumNodes)" "$2: 1-1"
	else
		update_refused policy-unbounded "$@"
	fi
}

@test "an update cannot grow a job by nodes, tasks, CPUs or a node list" {
	job=$(hold --nodes=1 --gres=gpu:4)
	update_refused policy-require-recipe "$job" NumNodes=2-2
	update_refused policy-require-recipe "$job" NumNodes=1-2
	for request in --gres=gpu:4 --exclusive; do
		job=$(hold "$request")
		for change in NumTasks=400 NumCPUs=400 'ReqNodeList=n[1-4]' 'Features=[a*2]'; do
			stays_on_one_node "$job" "$change"
		done
	done
	for request in --gres=gpu:4 --exclusive; do
		stays_on_one_node "$(hold --ntasks=1 "$request")" NumTasks=400
	done
	job=$(hold --nodes=1 --exclusive)
	update "$job" NumTasks=4
	update_refused policy-require-recipe "$job" NumNodes=2-2
	equal "$(squeue -h -j "$job" -o %D)" 1
}

@test "an update cannot add GPUs, hide them, or take whole nodes" {
	job=$(hold --nodes=2 --ntasks=8)
	for change in "TresPerNode=$(gpus 4)" "TresPerJob=$(gpus 8)" "TresPerTask=$(gpus 1)" \
		"TresPerSocket=$(gpus 2)" Gres=gpu:4 OverSubscribe=NO; do
		update_refused policy-require-recipe "$job" "$change"
	done
	job=$(hold --nodes=1 --gres=gpu:4)
	update_refused policy-unbounded "$job" "TresPerNode=$(gpus 0)"
}

@test "an update cannot move a job to a partition, account or QOS that would refuse it" {
	job=$(hold --partition=free "${EIGHT_GPUS[@]}")
	update_refused policy-require-recipe "$job" Partition=batch
	update_refused policy-require-recipe "$job" Partition=free,batch
	write_site 'policies: [{name: lab, when: {account: [lab]}, max_gpus: 4}, {name: urgent, when: {qos: [high]}, max_gpus: 4}]'
	update_refused policy-max-gpus "$job" Account=LAB
	update_refused policy-max-gpus "$job" QOS=high
	update "$job" Account=other
}

@test "updates cannot get there in steps, nor by failing halfway" {
	job=$(hold --partition=free --ntasks=4 --gres=gpu:4)
	update_refused policy-unbounded "$job" Partition=batch CPUsPerTask=0
	update "$job" Partition=batch
	contains "$(grep 'smoe: admitted' "$LOG" | tail -n 1)" "job=$job " "gpus=4 max_nodes=1 "
	job=$(hold --partition=free --gres=gpu:4)
	update "$job" 'ReqNodeList=n[1-4]'
	update "$job" Partition=batch
	equal "$(job_field "$job" NumNodes)" 1-1
	job=$(hold)
	update "$job" 'ReqNodeList=n[1-4]'
	update "$job" "TresPerNode=$(gpus 4)"
	equal "$(job_field "$job" NumNodes)" 1-1
	job=$(hold --partition=free "${EIGHT_GPUS[@]}")
	update_refused policy-require-recipe "$job" Partition=batch NumNodes=1-1
	equal "$(job_field "$job" Partition)" free
}

@test "updates that do not bear on policy go through" {
	job=$(hold --partition=free --cpus-per-task=16 --gres=gpu:2)
	update "$job" Partition=batch
	update "$job" ReqNodeList=n2
	update "$job" "TresPerNode=$(gpus 4)"
	job=$(hold --nodes=1)
	update "$job" NumNodes=4-4
	job=$(hold --partition=free "${EIGHT_GPUS[@]}")
	write_site 'policies: [{name: none, max_gpus: 0}]'
	update "$job" JobName=renamed Comment=hello TimeLimit=5 Partition=free
	as_user scontrol release "$job"
}

@test "an update of a recipe job goes by its stored plan, whatever became of the recipe" {
	job=$(as_user sbatch --parsable --hold -p free --moe-recipe=small --wrap true)
	rm "$RECIPES/small.yaml"
	update_refused world-expert-grid "$job" NumNodes=3-3
	update "$job" Partition=batch
	update_refused policy-max-gpus "$job" NumNodes=4-4
}

@test "policy goes by user, account and QOS, and an omitted QOS is the default one" {
	write_site "policies: [{name: me, when: {user: [$(as_user id -un)], account: [lab]}, max_gpus: 2}]"
	refused policy-max-gpus --account=Lab --gres=gpu:4
	job=$(hold --account=other --nodes=1 --gres=gpu:4)
	update_refused policy-max-gpus "$job" Account=lab
	update_refused policy-max-gpus "$job" Account=lab UserID=daemon
	write_site 'policies: [{name: others, when: {user: [somebody-else]}, max_gpus: 2}, {name: usual, when: {qos: [normal]}, max_gpus: 3}]'
	refused policy-max-gpus --gres=gpu:4
	hold --gres=gpu:3
}

@test "root's jobs are never refused, and root may change anyone's" {
	needs_root
	sbatch --hold --nodes=4 --exclusive --wrap true
	job=$(hold --nodes=1 --gres=gpu:4)
	scontrol update "JobId=$job" NumNodes=4-4
}
