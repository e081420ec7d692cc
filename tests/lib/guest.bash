# shellcheck shell=bash
# One emulated tray for a bats file: call start_guest in setup_file. The tests run on this machine,
# and hand their commands to the guest through a shared folder.

# shellcheck source=tests/lib/ranks.bash
. "$(dirname "${BASH_SOURCE[0]}")/ranks.bash"

export RECIPE=--moe-recipe=$CLUSTER/tray.yaml

# Runs in the guest: each request in turn, for as long as the file named ready is there.
serve() {
	local idle
	exec {idle}<> <(:)
	touch ready
	while [[ -e ready ]]; do
		if [[ -e request ]]; then
			mv request running
			bash running &>output
			echo $? >status.new && mv status.new status
		fi
		read -r -t 0.1 -u "$idle" || true
	done
}

guest_answers() {
	[[ -e $CLUSTER/$1 ]] || ! kill -0 "$(<"$CLUSTER/pid")" 2>/dev/null
}

# start_guest [tests/guest options]. SMOE_GUEST_ROOT names a chroot with another Slurm.
start_guest() {
	umask 022
	rm -rf "$CLUSTER"
	mkdir -p "$CLUSTER/slurm"
	touch "$SITE"
	echo "optional $PLUGIN site=$SITE" >"$CLUSTER/slurm/plugstack.conf"
	printf '%s\n' 'hardware: {gpu: gb200, gpus: 4, gpus_per_node: 4}' >"$CLUSTER/tray.yaml"
	# The guest must not hold the descriptor that bats waits on.
	"$SMOE_SOURCE/tests/guest" --ro "$SMOE_PREFIX" --root "${SMOE_GUEST_ROOT:-/}" --limit 1800 \
		"$@" "$CLUSTER" bash -c "$(declare -f serve); serve" &>"$CLUSTER/boot" 3>&- &
	echo $! >"$CLUSTER/pid"
	await 600 guest_answers ready
	[[ -e $CLUSTER/ready ]] || fail "$(cat "$CLUSTER/boot" "$CLUSTER"/log/*)"
}

teardown_file() {
	rm -f "$CLUSTER/ready"
	await 30 guest_answers never || kill "$(<"$CLUSTER/pid")"
}

setup() {
	enter_probed_directory
	install -m 755 "$SMOE_SOURCE/tests/lib/torchrun" torchrun
}

teardown() {
	:
}

# as_root CODE: runs shell code in the guest, in this test's directory. Prints its output.
as_root() {
	rm -f "$CLUSTER/status"
	# shellcheck disable=SC2016 # for the guest's shell
	printf 'cd %q && PATH=%q:$PATH && %s\n' "$PWD" "$SMOE_PREFIX/bin" "$1" >"$CLUSTER/request.new"
	mv "$CLUSTER/request.new" "$CLUSTER/request"
	await 300 guest_answers status
	cat "$CLUSTER/output"
	return "$(<"$CLUSTER/status")"
}

# in_guest COMMAND...: as an unprivileged user, who is to succeed. Sets $output.
in_guest() {
	rm -f seen.*
	run -0 as_root "setpriv --reuid=tester --regid=tester --clear-groups $(printf '%q ' "$@")"
}

# each NAME: that value of every probe, in rank order.
each() {
	local file
	for file in seen.*; do saw "$file" "$1"; done | xargs
}
