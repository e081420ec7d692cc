#!/usr/bin/env bats
# A job gets its secrets, and no log or record has them.
# shellcheck disable=SC2016 # for the jobs' shells

load ../lib/admin

setup_file() {
	start_controller
}

setup() {
	enter_test_directory
	write_site
}

script() {
	printf '%s\n' '#!/bin/bash' "$@" >job.sh
}

@test "overrides reach the tasks, but not the job's log, its comment, the daemons' logs or an audit" {
	script 'srun -vv sh -c "printenv WANDB SMOE_MEGATRON_ARGS >got"' "smoe args small --site $SITE" 'smoe show'
	job=$(as_user sbatch --parsable --hold -o out --moe-recipe=small --moe-set=env.WANDB=hunter2,env.NCCL_DEBUG=INFO \
		--moe-set='args=--hf-token=hunter2 --key hunter2 --seed 77' job.sh 2>said)
	comment=$(job_field "$job" AdminComment)
	contains "$comment" env.WANDB, --hf-token= --seed%2077
	audit 1 'allow_set: [gbs]'
	contains "$output" policy-set
	as_user scontrol release "$job"
	await 120 has_left_queue "$job"
	contains "$(cat got)" $'hunter2\n' --hf-token=hunter2
	contains "$(cat out)" 'env.WANDB=***' env.NCCL_DEBUG=INFO '--key *** --seed 77' "without the job's"
	lacks "$comment $output $(cat said out) $(grep -h smoe: "$CLUSTER"/log/*)" hunter2
}

@test "a script's unknown flag is not copied into its plan" {
	script '#SBATCH --nodes=1 --gpus-per-node=4' 'echo "$SLURM_SPANK_SMOE_PLAN" >plan' \
		'srun torchrun --nproc-per-node 4 train.py --num-layers 4 --hidden-size 512 --num-attention-heads 8 --micro-batch-size 1 --global-batch-size 8 --hf-token hunter2'
	job=$(as_user sbatch --parsable -o out --moe-recipe=script job.sh 2>said)
	await 120 has_left_queue "$job"
	contains "$(cat plan)" name=script
	lacks "$(cat plan said) $(grep smoe: out)" hunter2
}
