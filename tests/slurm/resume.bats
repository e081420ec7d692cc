#!/usr/bin/env bats
# A job's files at sbatch, and its checkpoint again when its step starts.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

setup_file() {
	use_topology gb200.xml
	start_cluster --nodes 2
	TINY="python pretrain_gpt.py $(training flags)"
	export TINY
}

setup() {
	enter_probed_directory
	ln -s probe python
	PATH=$PWD:$PATH
	training data data/tiny
	chmod 777 data
}

# save NAME: a checkpoint that the job's user may write.
save() {
	rm -rf ckpt
	training checkpoint "$1" ckpt
	chmod 777 ckpt
}

@test "sbatch and the job's log each say once where the job resumes" {
	save default-20
	script '#SBATCH -N1 --gpus-per-node=4' 'srun hostname' 'srun $TINY'
	run_job --moe-recipe=script job.sh
	equal "$(grep -c 'resumes step 2 of 20 from ckpt' submit err | xargs)" "submit:1 err:1"
	[[ -e seen.3 ]]
}

@test "a checkpoint that changes in the queue stops the step, however that starts its trainer" {
	local step
	printf '%s\n' '#!/bin/bash' 'cd data; exec ${TINY/pretrain/../pretrain} --load ../ckpt --data-path tiny' >inner.sh
	for step in 'srun $TINY' "srun bash -c '\$TINY'" 'srun bash inner.sh' 'srun --moe-recipe=none smoe exec ./tiny.yaml -- $TINY'; do
		save default-20
		smoe import ckpt --set gpus_per_node=4,gpus=4 >tiny.yaml
		script '#SBATCH -N1 --gpus-per-node=4 --ntasks=4' "$step"
		JOB=$(as_user sbatch --parsable --hold -o out -e err --moe-recipe=script job.sh)
		save ep1-20
		scontrol release "$JOB"
		await 180 has_left_queue "$JOB"
		equal "$step: $(grep -c '\[resume-layout\]' err)" "$step: 1"
		[[ ! -e seen.0 ]]
	done
}

@test "a named recipe's job is checked too, and its fixes keep the checkpoint's layout" {
	save default-20
	smoe import ckpt --set gpus_per_node=4,gpus=4 >tiny.yaml
	script "srun bash -c 'python pretrain_gpt.py \$SMOE_MODEL_ARGS \$SMOE_MEGATRON_ARGS --tokenizer-type NullTokenizer" \
		"--mock-data --train-iters 20 --eval-interval 20 --lr 1e-2 --load ckpt'"
	sed -i '/^srun/{N;s/\n/ /}' job.sh
	run -0 as_user sbatch --hold --moe-recipe=./tiny.yaml job.sh
	contains "$output" "resumes step 2 of 20 from ckpt"
	run -1 as_user sbatch --hold --moe-recipe=./tiny.yaml --moe-set=ep=4 job.sh
	contains "$output" "[resume-layout]"
	run -1 as_user sbatch --hold --moe-recipe=./tiny.yaml --moe-set=ep=3 job.sh
	contains "$output" "try --moe-set=ep=2"
	lacks "$output" ep=4
}

@test "sbatch's own options tell of the time limit, a dependency and the log's directory" {
	script '#SBATCH -N1 --gpus-per-node=4' 'srun $TINY --exit-duration-in-mins 230 --data-path data/later'
	run -1 as_user sbatch --hold --moe-recipe=script job.sh
	contains "$output" "[file-missing]"
	local first
	first=$(as_user sbatch --parsable --hold --wrap=true)
	run -0 as_user sbatch --hold --moe-recipe=script --time=2:00:00 --dependency="afterok:$first" job.sh
	contains "$output" "after 120 minutes" "[time-exit]" "depends on may make it"
	script '#SBATCH -N1 --gpus-per-node=4 --output=logs/%j.out' 'srun $TINY'
	if slurm_at_least 23.02; then
		run -0 as_user sbatch --hold --moe-recipe=script job.sh
		lacks "$output" logs
	else
		run -1 as_user sbatch --hold --moe-recipe=script job.sh
		contains "$output" "--output's directory" "logs does not exist"
	fi
}

@test "smoe submit checks its command's files" {
	save ep1-20
	echo 'hardware: {gpus: 4, gpus_per_node: 4}' >bare.yaml
	# shellcheck disable=SC2086 # flags
	run -1 as_user smoe submit ./bare.yaml --set ep=2 --hold -- $TINY --data-path data/none
	contains "$output" "[resume-layout]" "[file-missing]"
}
