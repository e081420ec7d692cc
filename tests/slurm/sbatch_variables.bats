#!/usr/bin/env bats
# SBATCH_MOE_RECIPE and SBATCH_MOE_SET, for launchers that write their own scripts.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../lib/ranks

SMALL=qwen3-30b-gb200-8-bf16
OTHER=qwen3-30b-gb200-8-mxfp8

setup_file() {
	start_cluster --nodes 2
}

# overrides FILE: those in the plan that a probe saw, in order.
overrides() {
	saw "$1" SLURM_SPANK_SMOE_PLAN | tr ';' '\n' | sed -n 's/^set=//p' | xargs
}

@test "the variables size and tune a job as the options do, under any export mode" {
	script 'srun ./probe'
	run_job --moe-recipe=$SMALL --moe-set=ep=4,env.A=b job.sh
	mv seen.7 by-option
	for mode in ALL NIL; do
		SBATCH_MOE_RECIPE=$SMALL SBATCH_MOE_SET=ep=4,env.A=b run_job --export=$mode job.sh
		equal "$(saw seen.7 SLURM_SPANK_SMOE_PLAN) $(saw seen.7 A)" "$(saw by-option SLURM_SPANK_SMOE_PLAN) b"
		contains "$(cat submit)" "using SBATCH_MOE_RECIPE and SBATCH_MOE_SET from the environment"
		rm seen.*
	done
}

@test "the command line beats the variables, and they beat #SBATCH lines" {
	script "#SBATCH --moe-recipe=$OTHER --moe-set=env.A=line,env.B=line,env.C=line" ./probe
	export SBATCH_MOE_RECIPE=$SMALL SBATCH_MOE_SET=env.B=variable,env.C=variable
	run_job --moe-set=env.C=option job.sh
	equal "$(saw seen.0 SMOE_RECIPE) $(saw seen.0 A) $(saw seen.0 B) $(saw seen.0 C)" "$SMALL line variable option"
	run_job --moe-recipe=$OTHER job.sh
	equal "$(saw seen.0 SMOE_RECIPE) $(saw seen.0 C)" "$OTHER variable"
	lacks "$(cat submit)" SBATCH_MOE_RECIPE
}

@test "empty variables count as unset" {
	script "#SBATCH --moe-recipe=$SMALL" ./probe
	SBATCH_MOE_RECIPE='' SBATCH_MOE_SET='' run_job job.sh
	equal "$(saw seen.0 SMOE_RECIPE) $(overrides seen.0)" "$SMALL "
	lacks "$(cat submit)" SBATCH_MOE
}

@test "a job without a recipe is untouched, and so are its steps" {
	script 'srun ./probe'
	export SBATCH_MOE_SET=ep=4
	run_job job.sh
	equal "$(cat submit err)" ""
	lacks "$(cat seen.0)" SBATCH_MOE smoe_moe SMOE_RECIPE
	SBATCH_MOE_RECIPE=$SMALL run_job --moe-recipe=none job.sh
	equal "$(cat submit err)$(saw seen.0 SMOE_RECIPE) $(shape "$JOB")" "<unset> 1 1"
	run -1 as_user sbatch --moe-set=tp=2 job.sh
	contains "$output" "need a recipe"
}

@test "salloc and srun do not read them" {
	export SBATCH_MOE_RECIPE=$SMALL
	as_user srun ./probe
	PROBE_NAME=shell as_user salloc srun ./probe
	equal "$(saw seen.0 SMOE_RECIPE) $(saw shell.0 SMOE_RECIPE)" "<unset> <unset>"
}

@test "they reach no nested job, unless the script sets them again" {
	script 'PROBE_NAME=plain sbatch --wrap ./probe' \
		'PROBE_NAME=heir SBATCH_MOE_RECIPE=inherit sbatch --wrap ./probe' \
		"PROBE_NAME=own SBATCH_MOE_RECIPE=$OTHER sbatch --wrap ./probe"
	SBATCH_MOE_RECIPE=$SMALL SBATCH_MOE_SET=ep=4 run_job job.sh
	await 120 queue_is_empty
	equal "$(saw plain.0 SMOE_RECIPE)" "<unset>"
	equal "$(saw heir.0 SMOE_RECIPE) $(overrides heir.0)" "$SMALL ep=4"
	equal "$(saw own.0 SMOE_RECIPE) $(overrides own.0)" "$OTHER "
}

@test "a refusal names the variable, and a heterogeneous job can opt out" {
	SBATCH_MOE_SET=epp=4 run -1 as_user sbatch --moe-recipe=$SMALL --wrap true
	contains "$output" SBATCH_MOE_SET "did you mean ep?"
	export SBATCH_MOE_RECIPE=$SMALL SBATCH_MOE_SET=ep=4
	script true
	run -1 as_user sbatch --hold -N2 : -N1 job.sh
	contains "$output" SBATCH_MOE_RECIPE "[heterogeneous-job]"
	run -0 as_user sbatch --hold --moe-recipe=none -N1 : -N1 job.sh
	SBATCH_MOE_RECIPE='' run -0 as_user sbatch --hold -N1 : -N1 job.sh
}

@test "smoe submit keeps its own recipe, and applies the overrides once, before its own" {
	export SBATCH_MOE_RECIPE=$OTHER SBATCH_MOE_SET=ep=2,env.A=b
	for way in --parsable --no-plugin; do
		as_user smoe submit $SMALL $way --set ep=4 -o out -e err -- ./probe
		await 120 queue_is_empty
		equal "$(saw seen.7 SMOE_RECIPE) $(overrides seen.7)" "$SMALL ep=2 env.A=b ep=4"
		rm seen.*
	done
}
