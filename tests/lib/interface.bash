# shellcheck shell=bash
# Describes the public interface of the smoe on the PATH, as lines of "SUBJECT: NAME NAME...".
# The files in tests/fixtures/release-* are what these functions printed for each release.

export RELEASED=$FIXTURES/release-0.1 LAST_RELEASED=$FIXTURES/release-0.1-last

# Turns those lines into one for each name.
one_name_a_line() {
	awk -F ': ' '{ for (i = split($2, names, " "); i; i--) print $1 ": " names[i] }' | sort -u
}

# still_has FILE COMMAND...: the command prints every name in that file, and perhaps more.
still_has() {
	local now gone
	[[ -s $RELEASED/$1 ]] || fail "$1 is missing or empty" || return
	now=$("${@:2}" | one_name_a_line)
	gone=$(comm -23 <(one_name_a_line <"$RELEASED/$1") - <<<"$now")
	[[ -z $gone ]] || fail "released in $1, but gone:" "$gone"
}

# Each command's options as -LETTER/--NAME, with = after those that take a value.
describe_options() {
	local command
	for command in $(smoe --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
		echo "$command: $(smoe "$command" --help | sed -nE '/^Options:/,/^$/ {
			s/^  (-(.),|   ) (--[a-z-]+)( [A-Z])?.*/-\2\/\3\4/; T; s/^-\///; s/ .$/=/; p }' | xargs)"
	done
}

# describe_calls FILE: for each "LABEL COMMAND-LINE" in it, the exit code and the keys of every
# object in the JSON that it prints. The commands run in the current directory.
describe_calls() {
	local label line said status
	while read -r label line; do
		status=0
		said=$(eval "$line" 2>/dev/null </dev/null) || status=$?
		echo "$label exits: $status"
		[[ $line == *--json* ]] || continue
		jq -r --arg call "$label" '[path(.. | objects) as $path | {
				at: ($path | map(if type == "number" then "[]" else ".\(.)" end) | join("")),
				keys: (getpath($path) | keys) }]
			| map(.at |= sub("^\\.settings\\..*"; ".settings.*")) | group_by(.at)[]
			| (map(.keys) | add | unique) as $keys | select($keys != [])
			| "\($call) \(if .[0].at == "" then "." else .[0].at end): \($keys | join(" "))"' <<<"$said"
	done <"$RELEASED/$1"
}

# The names that smoe env prints for any shipped recipe, and those that smoe exec adds.
describe_variables() {
	local recipe
	echo "env: $(for recipe in $(smoe list --json | jq -r '.recipes[].name'); do
		smoe env "$recipe" --json 2>/dev/null
	done | jq -rs 'map(keys) | add | unique | join(" ")')"
	for recipe in nemotron3-ultra-256-deterministic dsv3-gb200-256; do
		echo "exec $recipe: $(env -i "$SMOE_PREFIX/bin/smoe" exec "$recipe" -- /usr/bin/env 2>/dev/null |
			cut -d = -f 1 | sort | xargs)"
	done
}

# The plugin's options in the help of each of Slurm's commands.
describe_plugin_options() {
	local command
	for command in sbatch salloc srun; do
		echo "$command: $("$command" --help | sed -nE 's/^ +(--moe-[a-z]+=?).*/\1/p' | xargs)"
	done
}
