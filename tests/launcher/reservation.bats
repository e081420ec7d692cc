#!/usr/bin/env bats
# A policy that goes by the reservation, in smoe check and smoe submit.

load ../lib/common

ULTRA=nemotron3-ultra-256

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo 'policies: [{name: small, max_gpus: 8, unless: {reservation: [hero]}}]' >site.yaml
	export SMOE_SITE=site.yaml
}

@test "check tries a policy in a reservation" {
	run -1 smoe check $ULTRA --reservation other
	contains "$output" "[policy-max-gpus]"
	run -0 smoe check $ULTRA --reservation hero
}

@test "submit judges the job in its reservation, and passes that on" {
	run -1 smoe submit $ULTRA --dry-run -- true
	run -0 smoe submit $ULTRA --reservation hero --dry-run -- true
	contains "$output" "#SBATCH --reservation=hero"
	SBATCH_RESERVATION=hero run -0 smoe submit $ULTRA --dry-run -- true
	SBATCH_RESERVATION=hero run -1 smoe submit $ULTRA --reservation=other --dry-run -- true
}
