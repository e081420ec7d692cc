# shellcheck shell=bash
# Every bash in a rehearsal reads this first, through BASH_ENV. protocol.h has its variables.

command_not_found_handle() {
	exec -a "$1" /.smoe/stand-in "${@:2}"
}

# A compute node has other limits.
ulimit() (
	command_not_found_handle ulimit "$@"
)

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

# Whether the code in $1 reads a marked variable. $2 has the script's own arguments.
_smoe_reads_mark() {
	local IFS=' ' _smoe_name
	[[ $1 != *\$?(\{)[1-9@*]* || $2 != *"$SMOE_REHEARSAL_MARK"* ]] || return 0
	for _smoe_name in ${1//[^A-Za-z0-9_]/ }; do
		[[ $_smoe_name == [A-Za-z]* ]] || continue
		_smoe_name+='[*]'
		[[ ${!_smoe_name-} != *"$SMOE_REHEARSAL_MARK"* ]] || return 0
	done
	return 1
}

# Arithmetic loses the mark. A variable gets it back before the next command, and elsewhere a sum
# that compares or divides counts as a test. $1 has the script's own arguments.
_smoe_look_at_sums() {
	local _smoe_rest=$BASH_COMMAND _smoe_sum _smoe_name=${BASH_COMMAND%%=*}
	_smoe_name=${_smoe_name##* }
	while [[ $_smoe_rest == *\$\(\(* ]]; do
		_smoe_rest=${_smoe_rest#*\$\(\(}
		_smoe_sum=${_smoe_rest%%\)\)*}
		[[ $_smoe_sum == *\$\(* ]] || _smoe_reads_mark "$_smoe_sum" "$1" || continue
		if [[ $BASH_COMMAND == ?(export |local )+([A-Za-z0-9_])=?(\")\$\(\("$_smoe_sum"+(\))?(\") ]]; then
			_smoe_result=$_smoe_name
		elif [[ $_smoe_sum == *[\<\>=/?]* ]]; then
			_smoe_guessed
		fi
	done
}

# Whether this test asks for an exit status other than 0 and 1, which no stand-in has.
_smoe_asks_for_status() {
	local IFS=' ' _smoe_word _smoe_status='' _smoe_other=''
	[[ $BASH_COMMAND != *\$\?* ]] || _smoe_status=yes
	for _smoe_word in ${BASH_COMMAND//[^A-Za-z0-9_]/ }; do
		[[ " PIPESTATUS ${_smoe_statuses-} " != *" $_smoe_word "* ]] || _smoe_status=yes
		[[ $_smoe_word != @(case|[2-9]|[1-9]+([0-9])) ]] || _smoe_other=yes
	done
	[[ $_smoe_status && $_smoe_other ]]
}

# In every take, since a script may keep a status only when it is a failure.
_smoe_watch_status() {
	local _smoe_name=${BASH_COMMAND%%=*}
	_smoe_name=${_smoe_name##* }
	case $BASH_COMMAND in
	'['* | 'test '* | 'case '* | '(('*) ! _smoe_asks_for_status || _smoe_guessed ;;
	*=\$\? | *=\"\$\?\" | *=*PIPESTATUS*)
		[[ " ${_smoe_statuses-} " == *" $_smoe_name "* ]] || _smoe_statuses+=" $_smoe_name"
		;;
	esac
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
	[[ ! -v _smoe_result ]] || printf -v "$_smoe_result" %s "$SMOE_REHEARSAL_MARK"
	unset _smoe_result
	[[ $BASH_COMMAND != *\$\(\(* ]] || _smoe_look_at_sums "$1"
	[[ ! -v _smoe_loop ]] || _smoe_look_at_loop "$_smoe_loop"
	case $BASH_COMMAND in
	'for '*) _smoe_loop=${BASH_COMMAND#for } _smoe_loop=${_smoe_loop%% *} ;;
	'read '* | IFS=*' read '*) _smoe_loop=${BASH_COMMAND##* } ;;
	*) unset _smoe_loop ;;
	esac
	((BASH_SUBSHELL > ${SMOE_REHEARSAL_TEST:-BASH_SUBSHELL})) || unset SMOE_REHEARSAL_TEST
	case $BASH_COMMAND in
	'['* | 'test '* | 'case '* | '(('* | 'let '*)
		export SMOE_REHEARSAL_TEST=${SMOE_REHEARSAL_TEST:-$BASH_SUBSHELL}
		! _smoe_reads_mark "$BASH_COMMAND" "$1" || _smoe_guessed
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
	[[ ! -v _smoe_statuses && $BASH_COMMAND != *\$\?* && $BASH_COMMAND != *PIPESTATUS* ]] ||
		_smoe_watch_status || true
	[[ ! -v SMOE_REHEARSAL_MARK ]] || _smoe_watch "$2" || true
}

# shellcheck source=/dev/null
[[ ! -r ${SMOE_REHEARSAL_BASH_ENV-} ]] || . "$SMOE_REHEARSAL_BASH_ENV"
set -o functrace
trap '{ _smoe_before_command "$LINENO" "${*-}" "$_"; } 2>&-' DEBUG
