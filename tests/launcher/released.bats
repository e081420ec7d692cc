#!/usr/bin/env bats
# Everything that release 0.1 offered is still there. tests/slurm/released.bats has Slurm's part.
# shellcheck disable=SC2154 # bats sets stderr

load ../lib/common
load ../lib/interface

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# The configuration and the small Megatron-LM tree that the calls name.
write_megatron_files() {
	local name cases=tree/tests/functional_tests/test_cases/moe suites=tree/tests/test_utils/recipes/gb200
	install -m 644 "$FIXTURES/megatron/model_config.yaml" config.yaml
	install -D -m 644 "$FIXTURES/megatron/suite.yaml" "$suites/moe.yaml"
	for name in fits piped wide chosen at_night broken; do
		install -D -m 644 config.yaml "$cases/$name/model_config.yaml"
	done
	echo 'MODEL_ARGS: {--tensor-model-parallel-size: 8}' >"$cases/wide/model_config.yaml"
}

@test "every released command has its released options" {
	still_has options describe_options
	RELEASED=$LAST_RELEASED still_has options describe_options
}

@test "every released call keeps its exit code and its JSON keys" {
	write_megatron_files
	# The keys of a finding show only where there is one, and this variable draws a warning.
	NCCL_NVLS_ENABLE=1 still_has answers describe_calls calls
	NCCL_NVLS_ENABLE=1 RELEASED=$LAST_RELEASED still_has answers describe_calls calls
}

@test "every released variable is still exported" {
	still_has variables describe_variables
	RELEASED=$LAST_RELEASED still_has variables describe_variables
}

@test "--skip takes every released rule" {
	run -0 smoe check nemotron3-ultra-256 --skip "$(cut -d ' ' -f 1 "$RELEASED/rules" | paste -sd ,)"
	xargs -n 50 <"$LAST_RELEASED/rules" | tr ' ' , | xargs -n 1 smoe check nemotron3-ultra-256 --skip
	run -2 smoe check nemotron3-ultra-256 --skip no-such-rule
}

# Where only Slurm can draw a rule, the manual's table gives its level.
@test "every released rule keeps its level" {
	local rule level arguments variable
	cp "$RELEASED/rules-site.yaml" .
	echo 'extends: nemotron3-ultra-256' >mine.yaml
	echo 'MODEL_ARGS: {--use-checkpoint-args: true}' >resume.yaml
	equal "$(wc -l <"$RELEASED/rules")" 129
	while read -r rule level arguments; do
		if [[ -z $arguments ]]; then
			grep -qF "| \`$rule\` | $level |" "$SMOE_SOURCE/docs/rules.md" || fail "$rule is no $level"
			continue
		fi
		# That release shipped these recipes with forced routing.
		[[ $rule != *forced-routing ]] || arguments+=' --set routing=forced-balance'
		variable=
		[[ ! $arguments =~ ^[A-Z0-9_]+=[^\ ]* ]] || variable=${BASH_REMATCH[0]}
		run --separate-stderr eval "$variable smoe check --json ${arguments#"$variable"}"
		equal "$rule $(json "[.findings[] | select(.rule == \"$rule\")][0].severity")" "$rule $level"
	done <"$RELEASED/rules"
}

@test "every released recipe key is read in its section and by --set, with each of its choices" {
	local section key choices value
	run -0 smoe check "$RELEASED/recipe.yaml"
	equal "$(wc -l <"$RELEASED/recipe-keys")" 79
	while read -r section key choices; do
		for value in none $choices; do
			echo "$section: {$key: $value}" >recipe.yaml
			run smoe check ./recipe.yaml --set "$key=$value"
			((status < 2)) || fail "$section.$key=$value: $output"
		done
	done <"$RELEASED/recipe-keys"
	echo 'parallel: {no_such_key: none}' >recipe.yaml
	run -2 smoe check ./recipe.yaml
}

@test "every released key of the site file is read" {
	cp "$RELEASED/site.yaml" .
	run -1 smoe check nemotron3-ultra-256 --site site.yaml -A a -q a
	contains "$output" "[policy-max-gpus]"
	sed -i 's/^mode: enforce/mode: warn/' site.yaml
	SMOE_SITE=site.yaml run -0 smoe check nemotron3-ultra-256 -A a -q a
	contains "$output" "[policy-max-gpus]"
	echo 'no_such_key: 1' >>site.yaml
	run -2 smoe check nemotron3-ultra-256 --site site.yaml
}
