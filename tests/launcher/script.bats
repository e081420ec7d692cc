#!/usr/bin/env bats
# The script that smoe submit writes. tests/slurm/submit.bats runs it.
# shellcheck disable=SC2016,SC2154

load ../lib/common

ULTRA=nemotron3-ultra-256

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# directives ARGUMENT...: the #SBATCH lines of Ultra's script after its name, on one line.
directives() {
	smoe submit "$ULTRA" --dry-run "$@" -- true | sed -n 's/^#SBATCH //p' | tail -n +2 | paste -sd ' '
}

@test "the script spells out every resource, and is short" {
	equal "$(directives)" \
		"--nodes=64 --ntasks=256 --ntasks-per-node=4 --gpus-per-node=4 --segment=16 --exclusive --mem=0"
	contains "$(directives --torchrun -N32 --segment 8)" \
		"--nodes=32 --ntasks=32 --ntasks-per-node=1 --gpus-per-node=4 --segment=8"
	run -0 smoe submit "$ULTRA" --dry-run --args megatron -- python train.py
	contains "$output" "python train.py --tensor-model-parallel-size 4"
	((${#lines[@]} < 40))
	bash -n <<<"$output"
}

@test "the site decides how GPUs are asked for, and the user's memory and sharing stand" {
	echo 'partitions: {a: {gpu_request: gres, whole_nodes: no, segment: none}, b: {gpu_request: none}}' >site.yaml
	contains "$(directives --site site.yaml -p a --gres=nvme:1)" "-node=4 --gres=gpu:4,nvme:1 --partition=a"
	lacks "$(SBATCH_PARTITION=b directives --site site.yaml)" gpu
	contains "$(directives --mem 10G --exclusive=user)" "--segment=16 --mem=10G --exclusive=user"
	lacks "$(directives -w 'n[1-64]' 2>/dev/null)" segment
}

@test "sbatch's options are read as sbatch reads them, and passed on as typed" {
	run -0 --separate-stderr smoe submit -t 10 "$ULTRA" -HN32 --comm --nodes --part=x -Aa --environment v --nice \
		--moe-set gbs=128 --dry-run --json -- true --nodes 1
	equal "$(json '[.plan.nodes, .plan.gbs]')" "[32,128]"
	equal "$(json '.sbatch_options | join(" ")')" \
		"--partition=x --account=a -t 10 -H --comm --nodes --environment=v --nice"
}

@test "options that would change the geometry are refused, in any spelling" {
	for option in -n8 --ntasks=8 --ntasks-per-n=2 --tasks-per-node=2 --gres=gpu:2 --gpus-per-task=1 \
		-Hmcyclic --wrap=x --moe-recipe=x -Fnodes; do
		run -2 smoe submit "$ULTRA" --dry-run "$option" -- true
		contains "$output" "cannot be used here"
	done
	run -2 smoe submit "$ULTRA" --dry-run -N 2-4 -- true
	run -2 smoe submit "$ULTRA" --dry-run : -N 2 -- true
}

@test "an option that smoe does not know is told from the recipe, and kept in the script" {
	local line words
	for line in "--mail-type END --a-switch --dry-run @" "--mail-type END --dry-run @ --a-switch" \
		"--a-switch @ --mail-type END --dry-run" "--a-switch --mail-type END --requeue @ --dry-run" \
		"@ --a-switch --dry-run --mail-type=END"; do
		read -ra words <<<"${line/@/$ULTRA}"
		run -0 --separate-stderr env PATH="$SMOE_PREFIX/bin" smoe submit "${words[@]}" -- true
		contains "$output" $'\n#SBATCH --mail-type=END\n' $'\n#SBATCH --a-switch\n'
	done
}

@test "a name that resembles one that smoe knows is still sbatch's" {
	for option in --time-min=5 --mem-bind=none --cluster=a --container=a --extra=a --net=a --sig=1; do
		contains "$(directives "$option") " " $option "
	done
	lacks "$(directives '--a --nodes' '--b"')" --a --b
}

@test "no abbreviation of a refused option gets through" {
	for option in ntasks ntasks-per-{core,gpu,node,socket,tres} tasks-per-node gpus-per-{socket,task} \
		tres-per-task spread-job distribution nodefile wrap moe-recipe; do
		for ((length = 1; length <= ${#option}; length++)); do
			[[ ${option::length} != gpus ]] || continue
			run -2 smoe submit "$ULTRA" --dry-run "--${option::length}=4" -- true
		done
	done
}

@test "a slip, a missing command and a missing sbatch each say what to do" {
	run -2 smoe submit "$ULTRA" --dryrun -- true
	contains "$output" "did you mean --dry-run?"
	run -2 smoe submit "$ULTRA" python train.py
	contains "$output" "the command goes after --"
	run -2 smoe submit "$ULTRA" --time -- true
	contains "$output" "--time needs a value"
	run -2 env PATH="$SMOE_PREFIX/bin" smoe submit "$ULTRA" -- true
	contains "$output" "cannot run sbatch" --dry-run
}

@test "a refused job gives no script, and policy sees the account" {
	run -1 --separate-stderr smoe submit "$ULTRA" -N 63 --dry-run -- true
	equal "$output" ""
	contains "$stderr" "[world-dense-grid]" "--nodes 64"
	echo 'policies: [{name: small, when: {account: [a]}, max_gpus: 8}]' >site.yaml
	run -1 smoe submit "$ULTRA" --site site.yaml -A a --dry-run -- true
	SBATCH_ACCOUNT=a run -1 smoe submit "$ULTRA" --site site.yaml --dry-run -- true
	run -0 smoe submit "$ULTRA" --site site.yaml -A b --dry-run -- true
}

@test "no text of the user's starts a line of its own" {
	odd=$'x\n#SBATCH --nodes=1\r\nescaped'
	echo "extends: $ULTRA" >"$odd.yaml"
	run -0 --separate-stderr smoe submit "./$odd.yaml" --dry-run -J "$odd" -A "$odd" "--$odd" \
		--set "env.ODD=$odd" --container-image "$odd" -- "$odd"
	equal "$(grep -c '^#SBATCH --nodes' <<<"$output")" 1
	lacks "$output" $'\nescaped' $'\r'
	bash -n <<<"$output"
}

@test "pyxis gets its options on the srun line, with our names and the user's" {
	run -0 --separate-stderr smoe submit "$ULTRA" --dry-run --container-image 'nvcr.io#a/b:1' \
		--container-mounts /a:/b --container-env MINE --container-writable -- true
	contains "${output#*srun}" "'--container-image=nvcr.io#a/b:1'" --container-mounts=/a:/b \
		--container-writable
	names=,$(grep -oP -- '--container-env=\K\S+' <<<"$output"),
	for name in MINE RANK MASTER_ADDR SMOE_TP $(smoe env "$ULTRA" --json | jq -r 'keys[]'); do
		contains "$names" ",$name,"
	done
	lacks "$(grep '^#SBATCH' <<<"$output")" container
	contains "$stderr" "[binding]"
}
