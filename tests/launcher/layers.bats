#!/usr/bin/env bats
# The check of the layers, which tests/lint runs.

load ../lib/common

@test "the tree keeps to its layers, and an include that points upwards is named" {
	cd "$BATS_TEST_TMPDIR"
	cp -r "$SMOE_SOURCE/plugin" "$SMOE_SOURCE/launcher" .
	run -0 "$SMOE_SOURCE/tests/layers" .
	echo '#include "core/rules/rule.h"' >plugin/core/recipe/new.c
	echo '#include <slurm/spank.h>' >plugin/core/job/new.c
	echo '#include "launcher/cli.h"' >plugin/spank/new.c
	run -1 "$SMOE_SOURCE/tests/layers" .
	contains "$output" "recipe/new.c:1: core/recipe may not include core/rules/rule.h" \
		"the engine may not include <slurm/spank.h>" "spank may not include launcher/cli.h"
	equal "${#lines[@]}" 3
}
