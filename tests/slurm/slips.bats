#!/usr/bin/env bats
# A slip in the site file costs no job that is queued or running.
# shellcheck disable=SC2016,SC2154

load ../lib/ranks

SMALL=--moe-recipe=qwen3-30b-gb200-8-bf16

setup_file() {
	start_cluster --nodes 2 --conf 'PartitionName=other Nodes=ALL'
}

setup() {
	rm -f "$SITE"
	enter_probed_directory
	with_plugin
	cat >"$SITE" <<-'END'
		default_partition: batch
		env: {FROM_SITE: "a,b; c"}
		locked_env: {LOCKED: site}
		partitions:
		  batch: {env: {FROM_PARTITION: batch}, mem: 900}
		  other: {env: {FROM_PARTITION: other}, locked_env: {LOCKED: other}}
	END
}

typo() {
	echo 'polices: []' >>"$SITE"
}

# queue SBATCH-ARGUMENT...: holds job.sh, and sets JOB.
queue() {
	JOB=$(as_user sbatch --parsable --hold -o out -e err "$@" job.sh 2>submit) || fail "$(cat submit)"
}

finish() {
	scontrol release "$JOB"
	await 120 queue_is_empty
	[[ $(job_field "$JOB" JobState) == COMPLETED ]] || fail "$(cat err)"
}

# In a job script: waits there until the test has made its slip.
PAUSE='touch paused; until [[ -e resumed ]]; do sleep 0.1; done'

# during_pause COMMAND...
during_pause() {
	scontrol release "$JOB"
	await 60 test -e paused
	"$@"
	touch resumed
	await 120 queue_is_empty
	[[ $(job_field "$JOB" JobState) == COMPLETED ]] || fail "$(cat err)"
}

site_variables() {
	echo "$(saw "$1" FROM_SITE)|$(saw "$1" FROM_PARTITION)|$(saw "$1" LOCKED)"
}

# warnings [FILE]
warnings() {
	grep -c 'warning: .*\[site-unusable\]$' "${1:-err}" || true
}

runs_on_after() {
	script 'PROBE_NAME=batch ./probe' 'srun ./probe 2>step'
	LOCKED=mine queue "$SMALL"
	"${@:2}"
	finish
	equal "$(site_variables batch.0) $(site_variables seen.7)" "a,b; c|batch|site a,b; c|batch|site"
	equal "$(warnings) $(warnings step)" "1 1"
	contains "$(cat step)" "the site's variables as they were" "tell your admin" "$SITE" "$1"
}

@test "a queued job runs on after a typo, with one warning at its start and one for each step" {
	runs_on_after "did you mean policies?" typo
	contains "$(cat "$CLUSTER/log/n2.log")" "smoe: job $JOB: the job runs on"
}

make_unsafe() {
	echo 'locked_env: {LOCKED: planted}' >"$SITE"
	chmod 666 "$SITE"
}

@test "a queued job runs on when the file is unsafe, and takes nothing from it" {
	runs_on_after "writable by group or others" make_unsafe
}

@test "a queued job runs on when the file has gone" {
	runs_on_after "no longer exists" rm "$SITE"
}

@test "a site that never had a file draws no warning, and an emptied one takes its variables back" {
	script 'srun ./probe'
	queue "$SMALL"
	: >"$SITE"
	finish
	equal "$(site_variables seen.7) $(warnings)" "<unset>|<unset>|<unset> 0"
	rm "$SITE"
	queue "$SMALL"
	finish
	equal "$(saw seen.7 SLURM_SPANK_SMOE_SITE_COPY) $(warnings)" "<unset> 0"
}

@test "a running job's next steps keep the variables that it started with" {
	script "$PAUSE" 'srun ./probe' 'PROBE_NAME=off srun --moe-recipe=none ./probe' \
		'PROBE_NAME=own srun --moe-set=gbs=64 ./probe'
	queue "$SMALL"
	sed -i 's/LOCKED: site/LOCKED: edited/' "$SITE"
	during_pause typo
	equal "$(site_variables seen.7) $(site_variables own.7)" "a,b; c|batch|edited a,b; c|batch|edited"
	equal "$(site_variables off.7) $(warnings)" "<unset>|<unset>|edited 3"
}

@test "a step with a recipe runs on in a job that has none" {
	script "srun $SMALL ./probe"
	queue -N2 -n8 --gpus-per-node=4
	typo
	finish
	equal "$(saw seen.7 SMOE_EP) $(warnings)" "8 1"
}

@test "salloc's steps run on" {
	as_user salloc "$SMALL" bash -c "$PAUSE; srun ./probe" 2>err 3>&- &
	await 60 test -e paused
	typo
	touch resumed
	wait $!
	equal "$(site_variables seen.7) $(warnings)" "a,b; c|batch|site 1"
}

@test "a file that only the nodes cannot use draws one warning too" {
	cp "$SITE" login.yaml
	chmod go-w .
	echo "optional $PLUGIN site=$PWD/login.yaml" >plugstack.conf
	conf_with_plugins "$PWD/plugstack.conf" >login.conf
	typo
	SLURM_CONF=$PWD/login.conf as_user srun "$SMALL" printenv LOCKED >out 2>err
	equal "$(grep -cx site out) $(warnings)" "8 1"
}

@test "a job gets the variables of the partition that it runs on, also after a move" {
	script 'srun --export=NONE ./probe'
	queue "$SMALL" -p batch
	# Slurm 24.11 and 26.05 sometimes answer "Resource temporarily unavailable".
	await 30 scontrol update job="$JOB" partition=other
	typo
	finish
	equal "$(site_variables seen.7)" "a,b; c|other|other"
}

@test "a job without a copy, as release 0.1.0 queued them, or with a damaged one runs on and says so" {
	local plan copy
	plan=$(as_user salloc --quiet "$SMALL" printenv SLURM_SPANK_SMOE_PLAN)
	conf_with_plugins /dev/null >bare.conf
	script 'srun ./probe'
	typo
	for copy in "" 'site1;env.FROM_SITE=%;whole'; do
		[[ -z $copy ]] || export SLURM_SPANK_SMOE_SITE_COPY=$copy
		SLURM_CONF=$PWD/bare.conf SLURM_SPANK_SMOE_PLAN=$plan queue -N2 -n8 --gpus-per-node=4
		finish
		equal "$(saw seen.7 SMOE_EP) $(saw seen.7 FROM_SITE) $(warnings)" "8 <unset> 2"
		contains "$(cat err)" "without the site's variables"
	done
}

@test "a chain goes on, by inherit or by a site recipe's name, while a new job is refused" {
	mkdir "$CLUSTER/recipes"
	echo 'extends: qwen3-30b-gb200-8-bf16' >"$CLUSTER/recipes/ours.yaml"
	echo 'recipe_dirs: [recipes]' >>"$SITE"
	script 'PROBE_NAME=link$((${1-0})) ./probe' 'case ${1-0} in' \
		'0) sbatch -o out --moe-recipe=inherit job.sh 1 ;;' \
		'1) sbatch -o out --parsable --moe-recipe=ours job.sh 2 >third ;;' \
		'2) PROBE_NAME=plain sbatch -o out --wrap ./probe ;;' 'esac'
	queue --moe-recipe=ours
	typo
	finish
	equal "$(site_variables link2.0) $(saw link2.0 SMOE_RECIPE)" "a,b; c|batch|site ours"
	equal "$(job_field "$(cat third)" MinMemoryNode)" 900M
	equal "$(saw plain.0 SLURM_SPANK_SMOE_SITE_COPY) $(saw plain.0 LOCKED)" "<unset> <unset>"
	run -1 as_user sbatch "$SMALL" job.sh
	contains "$output" "the site file cannot be used"
}

@test "a chain reads no recipe from a directory that has become unsafe" {
	mkdir "$CLUSTER/open"
	echo 'extends: qwen3-30b-gb200-8-bf16' >"$CLUSTER/open/ours.yaml"
	echo 'recipe_dirs: [open]' >>"$SITE"
	script 'sbatch --moe-recipe=ours --wrap true' 'sbatch -o out --moe-recipe=inherit --wrap ./probe'
	queue --moe-recipe=ours
	chmod 777 "$CLUSTER/open"
	finish
	contains "$(cat err)" "no recipe is named 'ours'"
	equal "$(saw seen.0 SMOE_RECIPE)" ours
}

@test "smoe exec under torchrun neither reads an unsafe file nor warns again" {
	install -m 755 "$SMOE_SOURCE/tests/lib/torchrun" torchrun
	script 'SMOE_SITE=$SITE srun ./torchrun --nproc-per-node 4 --no-python smoe exec -- ./probe 2>step'
	queue "$SMALL" --ntasks-per-node=1
	make_unsafe
	finish
	equal "$(site_variables seen.3) $(warnings step)" "a,b; c|batch|site 1"
}

@test "a job from smoe submit runs on without the plugin" {
	without_plugin
	cp "$SITE" good.yaml
	for slip in typo "rm $SITE"; do
		cp good.yaml "$SITE"
		JOB=$(as_user smoe submit "${SMALL#*=}" --site "$SITE" --hold --parsable -o out -e err -- ./probe)
		$slip
		finish
		equal "$(site_variables seen.7) $(warnings)" "a,b; c|batch|site 1"
		rm seen.*
	done
}

@test "a job's own site file is not missed by a plugin that has none" {
	mv "$SITE" mine.yaml
	JOB=$(as_user smoe submit "${SMALL#*=}" --no-plugin --site mine.yaml --hold --parsable -o out -e err -- ./probe)
	finish
	equal "$(site_variables seen.7) $(warnings)" "a,b; c|batch|site 0"
}
