#!/usr/bin/env bats
# The stub opens client.so and node.so only for a job that asks for smoe, and only if they are sound.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

RECIPE=--moe-recipe=pair.yaml
# The parent of a task or a batch script is slurmstepd, and only root may read its memory map.
MAP_OF_PARENT='cat /proc/$PPID/maps'

setup_file() {
	copy_installation
	start_cluster --nodes 1 --gpus 2 --cores 1
}

setup() {
	enter_probed_directory
	write_pair_recipe
	chmod 755 "$OWN_MODULES"
	cp -a --remove-destination "$SMOE_PREFIX"/lib/smoe/{client,node}.so "$OWN_MODULES"
}

# smoe's files and libyaml, among the paths on standard input.
our_files() {
	grep -oE "$CLUSTER/prefix/\S*\.so|libyaml" | sed 's|.*/||' | sort -u | xargs
}

# loaded_by CLIENT ARGUMENT...
loaded_by() {
	LD_DEBUG=files "$@" 2>loader >/dev/null </dev/null || fail "$(grep -v '^ ' loader)" || return
	grep 'calling init' loader | our_files
}

# spoil MODULE FAULT: sets CAUSE to the parts of the message that must follow.
spoil() {
	local file=$OWN_MODULES/$1.so sound=$SMOE_PREFIX/lib/smoe/$1.so
	rm -f "$file"
	case $2 in
	missing)
		CAUSE=("$file is missing" "install all of smoe")
		;;
	writable)
		install -m 775 "$sound" "$file"
		CAUSE=("$file is unsafe" "chmod go-w")
		;;
	foreign)
		install -o nobody "$sound" "$file"
		CAUSE=("$file is owned by uid" "chown it to root")
		;;
	other-version)
		LC_ALL=C sed 's/smoe build [0-9]/smoe build x/' "$sound" >"$file"
		CAUSE=("$file is from smoe build x" reinstall)
		;;
	other-interface)
		LC_ALL=C sed 's/(interface [0-9]/(interface x/' "$sound" >"$file"
		CAUSE=("$file is from" "(interface x" reinstall)
		;;
	other-module)
		cp "$OWN_MODULES/topology.so" "$file"
		CAUSE=("$file is not smoe's $1.so" reinstall)
		;;
	cut-short)
		head -c 20000 "$sound" >"$file"
		CAUSE=("$file is incomplete" reinstall)
		;;
	text)
		echo text >"$file"
		CAUSE=("cannot load $file" reinstall)
		;;
	esac
	CAUSE+=("cannot be used on $(hostname), so tell your admin")
}

faults() {
	echo missing writable other-version other-interface other-module cut-short text
	((EUID != 0)) || echo foreign
}

@test "a client loads its module only for a job with a recipe" {
	submit=(sbatch --hold --wrap true)
	equal "$(loaded_by "${submit[@]}")" spank_smoe.so
	equal "$(loaded_by "${submit[@]}" --moe-recipe=none)" spank_smoe.so
	equal "$(SBATCH_MOE_SET=ep=2 loaded_by "${submit[@]}")" spank_smoe.so
	equal "$(loaded_by salloc true)" spank_smoe.so
	equal "$(loaded_by srun true)" spank_smoe.so
	equal "$(loaded_by "${submit[@]}" $RECIPE)" "client.so libyaml spank_smoe.so"
	equal "$(SBATCH_MOE_RECIPE=pair.yaml loaded_by "${submit[@]}")" "client.so libyaml spank_smoe.so"
	equal "$(loaded_by srun $RECIPE true)" "client.so libyaml spank_smoe.so"
}

@test "a node loads its module only for a job with a recipe" {
	needs_root
	equal "$(srun sh -c "$MAP_OF_PARENT" | our_files)" spank_smoe.so
	equal "$(srun $RECIPE sh -c "$MAP_OF_PARENT" | our_files)" "libyaml node.so spank_smoe.so topology.so"
	await 60 has_left_queue "$(sbatch --parsable -o plain --wrap "$MAP_OF_PARENT")"
	equal "$(our_files <plain)" spank_smoe.so
	await 60 has_left_queue "$(sbatch --parsable -o tuned $RECIPE --wrap "$MAP_OF_PARENT")"
	equal "$(our_files <tuned)" "libyaml node.so spank_smoe.so"
}

@test "a job without a recipe runs without either module" {
	rm "$OWN_MODULES"/{client,node}.so
	run_job --wrap 'srun echo step'
	equal "$(cat submit err out)" step
	run -0 as_user srun --moe-recipe=none echo alone
	equal "$output" alone
}

@test "a client whose module is unsound refuses a job with a recipe, and says why" {
	for fault in $(faults); do
		spoil client "$fault"
		for client in sbatch salloc srun; do
			run -1 as_user "$client" $RECIPE ./probe
			contains "$output" "$client: error: smoe: " "${CAUSE[@]}"
		done
		queue_is_empty
		run -0 as_user sbatch --test-only --wrap true
		lacks "$output" smoe:
	done
}

@test "so does one whose modules are in a directory that others can write" {
	chmod o+w "$OWN_MODULES"
	run -1 as_user sbatch $RECIPE ./probe
	contains "$output" "$OWN_MODULES is writable" "chmod go-w"
}

@test "a node whose module is unsound fails the tasks of a job with a recipe, and stays up" {
	for fault in $(faults); do
		spoil node "$fault"
		run -1 as_user srun $RECIPE ./probe
		contains "$output" "smoe: error: " "${CAUSE[@]}"
		[[ ! -e seen.0 ]]
		contains "$(cat "$CLUSTER/log/n1.log")" "${CAUSE[0]}"
		run -0 as_user srun echo plain
		equal "$(grep -v '^srun: job' <<<"$output")" plain
	done
}

@test "a batch job fails there too, with the reason in its output" {
	spoil node missing
	run_job $RECIPE --wrap 'touch ran'
	contains "$(cat err)" "${CAUSE[@]}"
	equal "$(job_field "$JOB" JobState) $(job_field "$JOB" ExitCode)" "FAILED 1:0"
	[[ ! -e ran ]]
}

@test "a running job outlives an upgrade, and only a step that starts in the middle of it fails" {
	script 'touch started' 'until [ -e spoiled ]; do sleep 0.1; done' \
		'srun --help >help' 'srun true 2>during' 'touch tried' \
		'until [ -e mended ]; do sleep 0.1; done' 'srun ./pretrain_gpt.py'
	JOB=$(as_user sbatch --parsable -o out -e err $RECIPE --moe-rehearse=no job.sh)
	await 60 test -e started
	spoil node other-version
	spoil client other-version
	touch spoiled
	await 60 test -e tried
	cp -a --remove-destination "$SMOE_PREFIX"/lib/smoe/{client,node}.so "$OWN_MODULES"
	touch mended
	await 60 has_left_queue "$JOB"
	contains "$(cat help)" --moe-recipe
	contains "$(cat during)" "${CAUSE[@]}"
	equal "$(saw seen.1 RANK) $(job_field "$JOB" JobState)" "1 COMPLETED"
}

@test "smoe doctor finds an unsound module beside the plugin that plugstack.conf names" {
	for module in client node; do
		for fault in $(faults); do
			spoil $module "$fault"
			run -1 smoe doctor --json
			contains "$(json '.findings[] | select(.rule == "plugin-file") | .message')" "$OWN_MODULES/$module.so"
		done
		cp -a --remove-destination "$SMOE_PREFIX/lib/smoe/$module.so" "$OWN_MODULES"
	done
	run smoe doctor
	contains "$output" "ok: $OWN_MODULES/client.so" "ok: $OWN_MODULES/node.so"
	lacks "$output" "[plugin-file]"
}
