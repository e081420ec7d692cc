#!/usr/bin/env bats
# What the installed programs and modules are linked to.

load ../lib/common

@test "whatever reads YAML takes the shared libyaml, and so gets its security updates" {
	local built=("$SMOE_PREFIX/bin/smoe") file
	# The sanitized build has nothing for Slurm.
	[[ ${SMOE_SANITIZED-} ]] || built+=("$SMOE_PREFIX"/lib/{slurm/spank_smoe,smoe/controller}.so)
	for file in "${built[@]}"; do
		contains "$(readelf -d "$file" | grep NEEDED)" libyaml
		contains "$(nm -D --undefined-only "$file")" yaml_parser_parse
	done
}
