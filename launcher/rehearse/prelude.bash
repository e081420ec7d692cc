# shellcheck shell=bash
# Every bash in a rehearsal reads this first, through BASH_ENV. protocol.h has its variables.

command_not_found_handle() {
	exec -a "$1" /.smoe/stand-in "${@:2}"
}

_smoe_note_line() {
	case ${BASH_SOURCE[2]-} in
	'' | /.smoe/prelude.bash | environment | main) ;;
	*) export SMOE_REHEARSAL_LINE=${BASH_SOURCE[2]}:$1 ;;
	esac
}

_smoe_guessed() {
	local _smoe_place=${SMOE_REHEARSAL_LINE-}
	echo "guessed ${_smoe_place//[^A-Za-z0-9._:\/-]/_}" >>/.smoe/events
}

# Reports a test that reads a marked variable. $1 has the script's own arguments.
_smoe_look_for_mark() {
	local IFS=' ' _smoe_name
	[[ $BASH_COMMAND != *\$?(\{)[1-9@*]* || $1 != *"$SMOE_REHEARSAL_MARK"* ]] || _smoe_guessed
	for _smoe_name in ${BASH_COMMAND//[^A-Za-z0-9_]/ }; do
		[[ $_smoe_name == [A-Za-z]* ]] || continue
		_smoe_name+='[*]'
		[[ ${!_smoe_name-} != *"$SMOE_REHEARSAL_MARK"* ]] || _smoe_guessed
	done
}

# An image, a module or a login may set any variable, so one that is used while unset is unknown.
_smoe_mark_unset() {
	local _smoe_rest=$BASH_COMMAND _smoe_name
	while [[ $_smoe_rest == *\$* ]]; do
		_smoe_rest=${_smoe_rest#*\$}
		_smoe_rest=${_smoe_rest#\{}
		_smoe_name=${_smoe_rest%%[^A-Za-z0-9_]*}
		[[ $_smoe_name == [A-Z]* && $BASH_COMMAND != *"$_smoe_name="* ]] || continue
		[[ ${_smoe_rest#"$_smoe_name"} != ?(:)[-+=[]* ]] || continue
		[[ $_smoe_name == SLURM_* || -v SMOE_REHEARSAL_CONTAINER || -e /.smoe/modules ]] || continue
		declare -p "$_smoe_name" >/dev/null || printf -v "$_smoe_name" %s "$SMOE_REHEARSAL_MARK"
	done
}

# A loop over a stand-in's answer may run any number of times. $1 is the variable that it fills.
_smoe_look_at_loop() {
	[[ $1 != [A-Za-z_]*([A-Za-z0-9_]) || ${!1-} != "$SMOE_REHEARSAL_MARK"* ]] || _smoe_guessed
}

_smoe_watch() {
	[[ ! -v _smoe_loop ]] || _smoe_look_at_loop "$_smoe_loop"
	case $BASH_COMMAND in
	'for '*) _smoe_loop=${BASH_COMMAND#for } _smoe_loop=${_smoe_loop%% *} ;;
	'read '* | IFS=*' read '*) _smoe_loop=${BASH_COMMAND##* } ;;
	*) unset _smoe_loop ;;
	esac
	((BASH_SUBSHELL > ${SMOE_REHEARSAL_TEST:-BASH_SUBSHELL})) || unset SMOE_REHEARSAL_TEST
	case $BASH_COMMAND in
	'['* | 'test '* | 'case '* | '(('*)
		export SMOE_REHEARSAL_TEST=${SMOE_REHEARSAL_TEST:-$BASH_SUBSHELL}
		_smoe_look_for_mark "$1"
		[[ ! -v SMOE_REHEARSAL_CONTAINER || $BASH_COMMAND != *' -'[defrswx]' '* ]] || _smoe_guessed
		return
		;;
	# These go by how many words a program prints.
	'read '* | mapfile* | readarray* | *=\(\$\(*)
		export SMOE_REHEARSAL_TEST=${SMOE_REHEARSAL_TEST:-$BASH_SUBSHELL}
		;;
	# A compute node has other programs, and the last loses what the wrappers pass on.
	'command -v '* | 'which '* | 'type '* | 'hash '* | *'env -i'*)
		[[ $BASH_COMMAND == *' '@(srun|sbatch|scontrol|smoe|nvidia-smi)* ]] || _smoe_guessed
		;;
	esac
	_smoe_mark_unset
}

# The last argument puts $_ back.
_smoe_before_command() {
	[[ ${FUNCNAME[1]-} != command_not_found_handle ]] || return 0
	_smoe_note_line "$1"
	[[ ! -v SMOE_REHEARSAL_MARK ]] || _smoe_watch "$2" || true
}

# shellcheck source=/dev/null
[[ ! -r ${SMOE_REHEARSAL_BASH_ENV-} ]] || . "$SMOE_REHEARSAL_BASH_ENV"
set -o functrace
trap '{ _smoe_before_command "$LINENO" "${*-}" "$_"; } 2>&-' DEBUG
