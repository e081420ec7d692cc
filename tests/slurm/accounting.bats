#!/usr/bin/env bats
# Policies by account and QOS, smoe doctor and smoe audit, with a real slurmdbd.

load ../lib/admin

# The users are ones that every Debian has.
#   sys     research (default), with QOS normal and high; ops, where the default QOS is high
#   daemon  vision, a child of research, with the one QOS high and no default
#   bin     depth, a child of vision
setup_file() {
	((EUID == 0)) || return 0
	start_controller --accounting --more-nodes 1:gb200:4::8 \
		--conf 'PartitionName=batch Nodes=n[1-4] Default=YES' \
		--conf AccountingStorageTRES=gres/gpu,gres/gpu:gb200,gres/shard
	sacctmgr -i add qos high
	sacctmgr -i add account research,ops
	sacctmgr -i add account vision parent=research
	sacctmgr -i add account depth parent=vision
	sacctmgr -i add user sys account=research qos=normal,high defaultqos=normal
	sacctmgr -i add user sys account=ops qos=normal,high defaultqos=high
	sacctmgr -i add user daemon account=vision qos=high
	sacctmgr -i add user bin account=depth
	await 60 as bin sbatch --test-only --wrap true
}

setup() {
	needs_root
	enter_test_directory
	write_site
}

teardown() {
	((EUID != 0)) || leave_cluster_idle
}

# Slurm 26.05 finds no association for the user nobody.
as_user() {
	as sys "$@"
}

# policy KEYS: the site's one policy allows no GPU, where these keys say.
policy() {
	write_site "policies: [{name: lab, max_gpus: 0, $1}]"
}

# submit USER SBATCH-ARGUMENT...: a job that ends at once. Prints its number.
submit() {
	as "$1" sbatch --parsable -o /dev/null "${@:2}" --wrap true
}

# is_refused USER SBATCH-ARGUMENT...
is_refused() {
	[[ $(as "$1" sbatch --test-only "${@:2}" --wrap true 2>&1) == *"[policy-max-gpus]"* ]]
}

# Sets SINCE to a time after the end of every earlier job.
start_period() {
	SINCE=$(date -d '1 second' +%FT%T)
	sleep 1
}

# sacct_has COUNT: so many ended jobs of the period. Slurm 22.05 takes up to 5 s to write them.
sacct_has() {
	[[ $(sacct -anXP -S "$SINCE" -o End | grep -vc Unknown) == "$1" ]] && queue_is_empty
}

@test "a policy goes by the account that a job names, or else the user's default" {
	policy 'when: {account: [Research]}'
	refused policy-max-gpus --gres=gpu:1
	refused policy-max-gpus --gres=gpu:1 --account=RESEARCH
	job=$(hold -N1 --gres=gpu:1 --account=ops)
	update_refused policy-max-gpus "$job" Account=research
	run ! hold --gres=gpu:1 --account=vision
	contains "$output" "Invalid account"
}

@test "a policy goes by the QOS that a job names, or else its association's default" {
	policy 'when: {qos: [high]}'
	refused policy-max-gpus --gres=gpu:1 --qos=high
	refused policy-max-gpus --gres=gpu:1 --account=ops
	hold --gres=gpu:1 --account=ops --qos=normal
	job=$(hold -N1 --gres=gpu:1)
	equal "$(job_field "$job" QOS)" normal
	update_refused policy-max-gpus "$job" QOS=high
}

@test "an exemption goes by the defaults too" {
	policy 'unless: {account: [ops], qos: [high]}'
	hold --gres=gpu:1 --account=ops
	refused policy-max-gpus --gres=gpu:1 --account=ops --qos=normal
	refused policy-max-gpus --gres=gpu:1 --qos=high
}

@test "the doctor finds accounts and QOS that do not exist" {
	policy 'when: {account: [OPS, "d*"], qos: [Normal, high], user: ["sy*"]}'
	finds 0 ""
	policy 'when: {account: [opps], qos: [hihg]}, unless: [{account: ["x*"]}, {qos: [norml]}]'
	finds 0 policy-names "'opps' under \`when\`, which matches no account; did you mean ops?" \
		"did you mean high?" "'x*' under \`unless\`" "did you mean normal?"
	equal "$(as sys smoe doctor --json)" "$output"
}

@test "the doctor names the child accounts that a policy misses" {
	policy 'when: {account: [research]}'
	as bin sbatch --hold --gres=gpu:1 --wrap true
	finds 0 policy-child-accounts "covers account research, but not the accounts below it: depth, vision"
	policy 'when: {account: [research, vision]}, unless: {account: [depth]}'
	finds 0 ""
}

@test "the doctor names the users whose one QOS the controller is not told, and its cure works" {
	policy 'when: {qos: [normal]}'
	finds 0 policy-default-qos "wrongly covers" "daemon (account vision, QOS high)"
	policy 'when: {qos: [high]}'
	job=$(as daemon sbatch --parsable --hold --gres=gpu:1 --wrap true)
	equal "$(job_field "$job" QOS)" high
	finds 0 policy-default-qos "misses" "daemon (account vision, QOS high)"
	read -ra cure < <(json '.findings[0].cure' | cut -d '`' -f 2)
	"${cure[@]}" -i
	finds 0 ""
	await 30 is_refused daemon --gres=gpu:1
}

@test "the audit counts past jobs with the GPUs that they got, and tallies them by user" {
	start_period
	whole=$(submit sys -N2 --exclusive --gres=gpu:1 --job-name=$'a|b\n1|2\e[31m')
	array=$(submit bin --array=1-2 --gres=gpu:gb200:3)
	submit bin --gres=gpu:2
	submit root -N4 --gres=gpu:4
	parts=$(submit daemon --gres=gpu:2 : --gres=gpu:2)
	shards=$(submit daemon -p free --gres=shard:2)
	await 60 sacct_has 8
	pending=$(hold --gpus=5)
	audit 1 'max_gpus: 2' --starttime "$SINCE"
	equal "$(json '[.jobs, .refused, .unsure, .notes, .policies[0].matched]')" '[7,4,0,[],6]'
	equal "$(json '.policies[0].users[] | [.user, .refused, .most_gpus, .examples]')" \
		"[\"sys\",2,8,[$pending,$whole]]
[\"bin\",1,3,[$array]]
[\"daemon\",1,4,[$parts]]"
	audit 1 'when: {account: [vision], qos: [high]}, max_gpus: 2' --starttime "$SINCE"
	equal "$(json '[.policies[0].users[].user]')" '["daemon"]'
	audit 1 'when: {partition: [free]}, max_gpus: 0' --starttime "$SINCE"
	equal "$(json '.policies[0].users[] | [.most_gpus, .examples]')" "[1,[$shards]]"
	audit 1 'unless: {group: [sys, daemon]}, max_gpus: 2'
	equal "$(json '[.starttime, .policies[0].users[].user]')" '["now-7days","bin"]'
}

@test "the audit finds a past job's recipe in the record, or else on its command line" {
	start_period
	use_script 'function slurm_job_submit() return 0 end' 'function slurm_job_modify() return 0 end'
	typed=$(submit bin --moe-recipe=small --moe-set=gbs=128)
	printf '%s\n' '#!/bin/sh' '#SBATCH --moe-recipe=small -o /dev/null' >job.sh
	hidden=$(as daemon sbatch --parsable job.sh)
	use_script "$(cat "$CLUSTER/script")"
	as sys sbatch job.sh
	await 60 sacct_has 3
	audit 1 'require_recipe: yes, allow_set: []' --starttime "$SINCE"
	equal "$(json '[.jobs, (.policies[0].users[] | .examples, (.rules | keys))]')" \
		"[3,[$typed],[\"policy-set\"],[$hidden],[\"policy-require-recipe\"]]"
	equal "$(json '[.notes[].name]')" '["recipe-unrecorded","recipe-from-submit-line"]'
	contains "$(json '.notes[].message')" "1 job refused for lack of a recipe may have named one"
}

@test "the audit fails on a time that sacct does not take" {
	audit 2 'max_gpus: 1' --starttime=soon
	# shellcheck disable=SC2154 # bats sets it
	contains "$stderr" "Invalid time" "sacct failed"
}

@test "the audit calls no past job clean if Slurm does not track GPUs" {
	sed -i /^AccountingStorageTRES/d "$SLURM_CONF"
	restart_controller
	start_period
	job=$(submit sys -N4 --gres=gpu:4)
	await 60 sacct_has 1
	audit 1 'max_gpus: 2' --starttime "$SINCE"
	equal "$(json '[.ok, .refused, .unsure, .policies[0].users[].unsure_examples]')" "[false,0,1,[$job]]"
	run -1 smoe audit --site new.yaml --starttime "$SINCE"
	contains "$output" "add gres/gpu to AccountingStorageTRES" "[shards-untracked]" "$job?" "1 could not be judged"
}

@test "Slurm's operators may update a job as root may" {
	write_site 'policies: [{max_gpus: 4}]'
	job=$(hold -N1 --gres=gpu:4)
	update_refused policy-max-gpus "$job" NumNodes=2-2
	sacctmgr -i modify user bin set adminlevel=operator
	await 30 as bin scontrol update "JobId=$job" NumNodes=2-2
	sacctmgr -i modify user bin set adminlevel=none
	equal "$(job_field "$job" NumNodes)" 2-2
}

@test "with --clusters, the client leaves the hardware to that cluster's controller" {
	echo 'partitions: {default: {gpu: h100, gpus_per_node: 8}}' >login.yaml
	chmod 755 .
	echo "optional $PLUGIN site=$PWD/login.yaml" >plugins
	conf_with_plugins "$PWD/plugins" >login.conf
	SLURM_CONF=$PWD/login.conf run ! as_user sbatch --hold --moe-recipe=qwen3-30b-gb200-8-bf16 --wrap true
	contains "$output" "[gpu-type]"
	SLURM_CONF=$PWD/login.conf as_user sbatch --hold -M loop --moe-recipe=qwen3-30b-gb200-8-bf16 --wrap true
	SLURM_CONF=$PWD/login.conf run ! as_user sbatch --hold -M loop --moe-recipe=qwen3-30b-h100-16-fp8cs --wrap true
	contains "$output" "the partition has gb200" "[gpu-type]"
}

@test "smoe why finds a job that the controller has forgotten" {
	mkdir -m 777 logs bin
	printf '#!/bin/sh\nexit 1\n' >bin/scontrol
	chmod +x bin/scontrol
	job=$(as sys sbatch --parsable -o 'logs/train-%j.out' --wrap 'echo "[rank1]: ValueError: bad"; exit 1')
	await 60 eval "sacct -nXP -j $job -o State,WorkDir | grep -q 'FAILED|.'"
	run -0 env -C / PATH="$PWD/bin:$PATH" smoe why --json "$job"
	equal "$(json '[.cause, .rank, .state, .file]')" "[\"exception\",1,\"FAILED\",\"$PWD/logs/train-$job.out\"]"
}
