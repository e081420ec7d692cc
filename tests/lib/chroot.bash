# shellcheck shell=bash
# Debian chroots, for Slurm releases that this machine does not have and for installations that
# must not touch it. Source prepare.bash first. All of this needs root.

CHROOTS=${SMOE_CHROOTS:-/var/tmp/smoe-chroots}
# shellcheck disable=SC2034 # for the scripts that source this file
TOOLS=$CHROOTS/conda
CHROOT_NEEDS=(cmd:debootstrap=debootstrap
	file:/usr/share/keyrings/debian-archive-keyring.gpg=debian-archive-keyring)

# shellcheck disable=SC2034 # likewise
declare -gA DEBIAN_WITH_SLURM=([22.05]=bookworm [24.11]=trixie [26.05]=sid)

# The generated files are shared, and a chroot's Automake is not the one that made them.
prepare_for_chroots() {
	install_packages cmd:autoreconf=autoconf cmd:automake=automake cmd:libtoolize=libtool \
		cmd:pkg-config=pkg-config cmd:make=make && bootstrap && quietly env -C "$SOURCE" automake
}

# Prints the Debian mirror that this machine's apt uses; nothing leaves debootstrap its default.
debian_mirror() {
	# shellcheck disable=SC2016 # apt's own syntax
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p || true
}

# The cache's programs run as root, and its default place is one where anybody can create it first.
open_cache() {
	(umask 022 && mkdir -p "$CHROOTS") || return
	[[ -O $CHROOTS ]] || {
		echo "$CHROOTS belongs to another user; set SMOE_CHROOTS to a folder of your own" >&2
		return 1
	}
}

# make_chroot SUITE: a minimal system in $CHROOTS/SUITE, unless there is one.
make_chroot() (
	local root=$CHROOTS/$1 mirror
	((EUID == 0)) || {
		echo "A chroot needs root." >&2
		return 1
	}
	open_cache && exec 9>"$root.lock" && flock 9 || return
	[[ ! -d $root ]] || return 0
	install_packages "${CHROOT_NEEDS[@]}" || return
	echo "Making Debian $1 in $root"
	mirror=$(debian_mirror)
	umask 022
	rm -rf --one-file-system "$root.new"
	quietly unshare --mount debootstrap --variant=minbase "$1" "$root.new" ${mirror:+"$mirror"} ||
		return
	# Installing Slurm must not start its daemons.
	printf '#!/bin/sh\nexit 101\n' >"$root.new/usr/sbin/policy-rc.d"
	chmod 755 "$root.new/usr/sbin/policy-rc.d"
	mv "$root.new" "$root"
)

# in_chroot [--throw-away] SUITE COMMAND...
# Runs a command in /src, which is this checkout, with a clean environment and an empty /tmp. No
# mount or process outlives it. With --throw-away no change to the system does either, the checkout
# is read-only, and /.throw-away exists.
in_chroot() {
	local throw_away=no
	[[ $1 != --throw-away ]] || { throw_away=yes && shift; }
	make_chroot "$1" || return
	unshare --mount --uts --pid --fork --kill-child \
		bash -euc "$(declare -f enter_root); enter_root \"\$@\"" enter_root \
		"$CHROOTS/$1" "$SOURCE" "$throw_away" "${@:2}"
}

# enter_root ROOT CHECKOUT THROW-AWAY COMMAND...: as the first process of new namespaces.
enter_root() {
	local root=$1 access=rw
	mkdir -p "$root/src"
	if [[ $3 == yes ]]; then
		access=ro
		mount -t tmpfs changes "$1/mnt"
		mkdir -m 755 "$1"/mnt/{upper,work,root}
		root=$1/mnt/root
		mount -t overlay -o "lowerdir=$1,upperdir=$1/mnt/upper,workdir=$1/mnt/work" overlay "$root"
		touch "$root/.throw-away"
	else
		# Slurm and unshare expect / to be a mount point.
		mount --bind "$root" "$root"
	fi
	mount -o "bind,$access" "$2" "$root/src"
	mount -t proc proc "$root/proc"
	mount --rbind /sys "$root/sys"
	mount --rbind /dev "$root/dev"
	mount -t tmpfs tmp "$root/tmp"
	# Slurm listens on the address of the host name, which must be a loopback one.
	echo localhost >/proc/sys/kernel/hostname
	[[ -s $root/etc/hosts ]] || echo '127.0.0.1 localhost' >"$root/etc/hosts"
	[[ ! -f /etc/resolv.conf ]] || cmp -s /etc/resolv.conf "$root/etc/resolv.conf" ||
		cp --remove-destination /etc/resolv.conf "$root/etc/resolv.conf"
	# Under chroot() nobody may create a user namespace, which a rehearsal needs.
	pivot_root "$root" "$root/mnt"
	cd /
	hash -r
	umount --lazy /mnt
	# Not exec: the first process has to reap what the daemons orphan.
	env -i -C /src PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 \
		${http_proxy:+"http_proxy=$http_proxy"} "${@:4}" || exit
}
