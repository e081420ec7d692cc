#!/usr/bin/env bats
# SMOE_SITE, outside a job and inside one.
# shellcheck disable=SC2154

load ../lib/common

SMALL=qwen3-30b-gb200-8-bf16

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo 'env: {FROM_SITE: here}' >site.yaml
}

# Takes on the variables of the script that smoe submit writes.
enter_job() {
	eval "$(smoe submit $SMALL --site site.yaml --no-plugin --dry-run -- true | grep -E '^export (SLURM|SMOE)_')"
}

@test "a mistyped SMOE_SITE is an error that names the variable, the path and the fix" {
	local command
	for command in "check $SMALL" list "submit $SMALL --dry-run -- true" "exec $SMALL -- true"; do
		# shellcheck disable=SC2086 # several words
		SMOE_SITE=stie.yaml run -2 smoe $command
		contains "$output" "SMOE_SITE names stie.yaml, which does not exist" "unset SMOE_SITE"
	done
	SMOE_SITE=stie.yaml run -0 smoe check $SMALL --site site.yaml
	SMOE_SITE='' run -0 smoe check $SMALL
}

@test "inside a job, the file that smoe named may go, but the user's own slip is still an error" {
	enter_job
	SMOE_SITE=stie.yaml run -2 smoe exec -- true
	contains "$output" "SMOE_SITE names stie.yaml"
	rm site.yaml
	run -0 --separate-stderr smoe exec -- printenv FROM_SITE
	equal "$output" here
	contains "$stderr" "site.yaml no longer exists [site-unusable]"
	run -0 --separate-stderr smoe env $SMALL
	contains "$output" FROM_SITE
	contains "$stderr" "[site-unusable]"
}

@test "a script from release 0.1.0, which has no copy, runs on without the site's variables" {
	enter_job
	unset SLURM_SPANK_SMOE_SITE_COPY
	rm site.yaml
	run -0 --separate-stderr smoe exec -- env
	lacks "$output" FROM_SITE
	contains "$stderr" "without the site's variables"
}

@test "a broken file stops smoe exec outside a job, or if --site names it, but not in a job" {
	echo 'env: [' >site.yaml
	SMOE_SITE=site.yaml run -2 smoe exec $SMALL -- true
	SLURM_JOB_ID=1 run -2 smoe exec $SMALL --site site.yaml -- true
	SLURM_JOB_ID=1 SMOE_SITE=site.yaml run -0 smoe exec $SMALL -- true
	contains "$output" "[site-unusable]"
}
