#!/usr/bin/env bats
# The same tray with two threads in each of its 2 x 2 cores: CPUs 0 and 1 are one core.
# shellcheck disable=SC2154

load ../lib/guest

setup_file() {
	start_guest --cores 2 --threads 2
}

@test "a rank gets both threads of its cores, or under --hint=nomultithread one" {
	script 'srun ./probe' 'PROBE_NAME=hint srun --hint=nomultithread ./probe'
	in_guest salloc "$RECIPE" bash job.sh
	equal "$(each cpus)" "0-1 2-3 4-5 6-7"
	equal "$(saw hint.0 cpus) $(saw hint.1 cpus) $(saw hint.2 cpus) $(saw hint.3 cpus)" "0 2 4 6"
}

@test "the job's hint reaches the ranks that a launcher forks" {
	script 'srun ./torchrun --nproc-per-node 4 --no-python smoe exec -- ./probe'
	in_guest sbatch --wait -o out "$RECIPE" --hint=nomultithread --ntasks-per-node=1 job.sh
	equal "$(each cpus)" "0 2 4 6"
}
