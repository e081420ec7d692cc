# shellcheck shell=bash
# Building for aarch64, which is what Grace is. Source prepare.bash and chroot.bash first.

# shellcheck disable=SC2034 # for the scripts that source this file
CROSS_NEEDS=(cmd:aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu cmd:qemu-aarch64=qemu-user
	file:/usr/aarch64-linux-gnu/include/stdio.h=libc6-dev-arm64-cross)
SYSROOT=$CHROOTS/aarch64

# Prints the packages of the libraries and headers that the build and the tests need.
library_packages() {
	printf '%s\n' "${BUILD_NEEDS[@]}" "${TEST_NEEDS[@]}" | sed -n 's/.*=\(lib.*-dev\)$/\1/p' | sort -u
}

# Unpacks arm64 libraries into $SYSROOT. apt works on lists of its own there, so this machine's
# packages and architectures stay as they are.
make_sysroot() (
	local packages package link new=$SYSROOT.new
	mapfile -t packages < <(library_packages)
	open_cache && exec 9>"$SYSROOT.lock" && flock 9 || return
	[[ $(cat "$SYSROOT/packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
	echo "Unpacking arm64 libraries into $SYSROOT"
	rm -rf "$new" && mkdir -p "$new"/apt/{lists,archives}/partial && touch "$new/apt/status" || return
	local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
		-o "Dir::State=$new/apt" -o "Dir::State::status=$new/apt/status" -o "Dir::Cache=$new/apt")
	"${apt[@]}" update 2>/dev/null || true # a source without arm64 need not stop the rest
	quietly "${apt[@]}" install --download-only --no-install-recommends -y "${packages[@]}" || return
	mkdir -p "$new/usr/lib" && ln -s usr/lib "$new/lib" || return
	for package in "$new"/apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$new" || return
	done
	while read -r link; do
		ln -sfn "$SYSROOT$(readlink "$link")" "$link"
	done < <(find "$new/usr/lib" -lname '/*')
	echo "${packages[*]}" >"$new/packages"
	rm -rf "$new/apt" "$SYSROOT" && mv "$new" "$SYSROOT"
)

# Sets CROSS_ARGUMENTS, for configure.
set_cross_arguments() {
	local libraries=$SYSROOT/usr/lib/aarch64-linux-gnu
	# shellcheck disable=SC2034 # for the scripts that source this file
	CROSS_ARGUMENTS=(--host=aarch64-linux-gnu "--with-slurm=$SYSROOT/usr" "--with-sysroot=$SYSROOT"
		"CC=aarch64-linux-gnu-gcc --sysroot=$SYSROOT" "LDFLAGS=-Wl,-rpath-link,$libraries"
		"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR=$SYSROOT pkg-config"
		"PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$SYSROOT/usr/share/pkgconfig")
}
