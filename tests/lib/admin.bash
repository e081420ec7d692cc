# shellcheck shell=bash
# For tests of the admin's tools, `smoe doctor` and `smoe audit`.

# shellcheck source=tests/lib/controller.bash
. "$(dirname "${BASH_SOURCE[0]}")/controller.bash"

# as USER COMMAND...: needs root.
as() {
	setpriv --reuid="$1" --regid="$(id -g "$1")" --clear-groups "${@:2}"
}

# finds STATUS RULE PART...: that is the doctor's only fault, and its message and cure hold these parts.
finds() {
	run "-$1" smoe doctor --json
	equal "$(json '[.findings[].rule] | unique | join(" ")')" "$2"
	contains "$(json '.findings[] | .message, .cure')" "${@:3}"
}

# audit STATUS POLICY [OPTION...]: replays one policy, given as the inside of a YAML map.
audit() {
	printf '%s\n' 'mode: warn' "recipe_dirs: [$RECIPES]" "policies: [{name: new, $2}]" >new.yaml
	run "-$1" --separate-stderr smoe audit --site new.yaml --json "${@:3}"
}

# is_in STATE JOB
is_in() {
	[[ $(squeue -h -t all -j "$2" -o %T | sort -u) == "$1" ]]
}
