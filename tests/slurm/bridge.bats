#!/usr/bin/env bats
# Megatron-Bridge's jobs under real daemons, with a probe as the trainer.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/ranks

QWEN=qwen3_30b_a3b_pretrain_8gpu_gb200_bf16_config

setup_file() {
	use_topology gb200.xml
	start_cluster --nodes 64
}

setup() {
	enter_probed_directory
	echo 'partitions: {default: {gpu: gb200, gpus_per_node: 4}}' >"$SITE"
	mkdir bin
	ln -s ../probe bin/python
	stand_in_for_pyxis
}

# launched WORD...: a job script as Bridge's launcher writes it.
launched() {
	script '#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-node=4' '#SBATCH --export=PATH' \
		"srun --container-image=nemo.sqsh python /opt/Megatron-Bridge/scripts/training/run_recipe.py $*"
}

@test "under Bridge's launcher, a fault is refused and a sound job is bound and keeps Bridge's variables" {
	export SBATCH_MOE_RECIPE=script PATH=$PWD/bin:$PATH
	launched --recipe $QWEN -ep 3
	run -1 as_user sbatch job.sh
	contains "$output" "job.sh:4:" "[experts-ep]" "try model.expert_model_parallel_size="
	queue_is_empty

	launched --recipe $QWEN
	# With this --export, Slurm logs in as the user, and the unprivileged one has no shell.
	timeout 180 sbatch --wait -o out -e err job.sh 2>submit
	lacks "$(cat submit err)" "warning: smoe: job.sh" command-differs error
	equal "$(saw seen.7 RANK) $(saw seen.7 SMOE_RECIPE)" "7 script"
	[[ $(saw seen.7 SMOE_CPUS) == [0-9]* ]]
	equal "$(saw seen.7 NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN) $(saw seen.7 CUDA_DEVICE_MAX_CONNECTIONS)" "<unset> <unset>"
}

@test "the manual's job for the flagship starts 256 ranks, and another model draws a warning" {
	example docs/bridge.md sh 1 >ultra.sh
	PATH=$PWD/bin:$PATH run_job "$ULTRA" ultra.sh
	lacks "$(cat submit err)" ultra.sh: command-differs error
	equal "$(saw seen.255 RANK) $(saw seen.255 SMOE_BRIDGE_ARGS)" "255 $(smoe args nemotron3-ultra-256 --for bridge)"

	sed -i s/nemotron_3_ultra_/llama32_1b_/ ultra.sh
	run as_user sbatch --test-only "$ULTRA" ultra.sh
	contains "$output" "llama32_1b_pretrain_config is another model"
}
