# shellcheck shell=bash
# What it takes to build for, and to boot, a machine other than this one.

# shellcheck disable=SC2034 # for the scripts that source this
ARCHITECTURES=(x86_64 aarch64)
KERNELS=(5.10 6.1 6.12)
declare -A KERNEL_SUITES=([5.10]=bullseye [6.1]=bookworm [6.12]=trixie)
LIBRARIES=(libbpf-dev libelf-dev zlib1g-dev libevent-dev liblzma-dev libiberty-dev)

# fetch_root ARCH PACKAGE... DIRECTORY
fetch_root() {
	unpack_packages bookworm "$@"
	confine_links "${*: -1}"
}

# setup_sysroot ARCH. gcc-12-base holds the licence of libgcc.
setup_sysroot() {
	install_packages lld
	cached "sysroot/$1" fetch_root "$1" libc6 libc6-dev linux-libc-dev libgcc-12-dev \
		"${LIBRARIES[@]}" gcc-12-base
}

# fetch_kernel KERNEL ARCH MODULE DIRECTORY. Debian's cloud kernels boot without modules.
fetch_kernel() {
	local suite=${KERNEL_SUITES[$1]} image

	open_suite "$suite" "$2"
	image=$(suite_apt "$suite" "$2" apt-cache depends "linux-image-cloud-$(debian_arch "$2")" |
		grep -o "linux-image-$1\.[^ >]*" | sed -n 1p)
	unpack_packages "$suite" "$2" "$image" "$4/package"
	mv "$4"/package/boot/vmlinuz-* "$4/vmlinuz"
	mkdir "$4/modules"
	find "$4/package" -name "$3.ko*" -exec mv -t "$4/modules" {} +
	rm -r "$4/package"
}

GUEST_PACKAGES=(
	busybox-static dash util-linux libcap-ng0 libselinux1 libpcre2-8-0
	libc6 libstdc++6 libgcc-s1 zlib1g openjdk-17-jre-headless
	python3-minimal python3.11-minimal libpython3.11-minimal libpython3.11-stdlib libexpat1 libffi8
	python3-pytest python3-pluggy python3-iniconfig python3-packaging python3-attr python3-py
)

# fetch_guest_root ARCH PACKAGE... DIRECTORY: an initramfs.
fetch_guest_root() {
	local dir=${*: -1}
	local root=$dir/root

	fetch_root "${@:1:$#-1}" "$root"
	rm -r "${root:?}"/usr/share "${root:?}"/usr/lib/*/gconv
	# The rest of util-linux needs libraries that the guest lacks, and busybox stands in for it.
	rm -r "${root:?}"/sbin "${root:?}"/usr/sbin
	find "$root/bin" "$root/usr/bin" ! -type d -regextype egrep \
		! -regex '.*/(busybox|dash|sh|python.*|nsenter|setpriv|taskset|unshare)' -delete
	ln -s "java-17-openjdk-$(debian_arch "$1")" "$root/usr/lib/jvm/default"
	/usr/bin/python3 -m compileall -q --invalidation-mode unchecked-hash -s "$root" -p / \
		"$root"/usr/lib/python3*
	pack_initramfs "$root" >"$dir/root.cpio"
	rm -r "$root"
}

# fetch_guest_jdks ARCH NAME=VERSION... DIRECTORY: a disk for /opt, with Debian sid's JDKs.
fetch_guest_jdks() {
	local dir=${*: -1} jdk
	local root=$dir/root

	mkdir -p "$root/opt/jdk"
	for jdk in "${@:2:$#-2}"; do
		unpack_sid_java jre "${jdk#*=}" "$1" "$root" "/opt/sid-${jdk#*=}"
		ln -s "../sid-${jdk#*=}/home" "$root/opt/jdk/${jdk%=*}"
	done
	rm -r "${root:?}"/opt/sid-*/usr/share
	mke2fs -q -t ext4 -O ^has_journal -d "$root/opt" "$dir/disk" 2G >/dev/null
	rm -r "$root"
}

# setup_guest_jdks ARCH
setup_guest_jdks() {
	install_packages patchelf e2fsprogs
	cached "guests/opt-$1" fetch_guest_jdks "$1" 8-stripped=8 11=11 21=21 26=recent
}

pack_initramfs() {
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}

# fetch_qemu HOST-ARCH DIRECTORY: Debian 13's emulators for both architectures, with their libraries.
# Debian 12's QEMU 7.2 can go on running an instruction that another CPU has replaced, so a guest
# hangs now and then as its kernel patches its own code.
fetch_qemu() {
	local packages

	open_suite trixie "$1"
	mapfile -t packages < <(
		suite_apt trixie "$1" apt-get -s --no-install-recommends install qemu-system-{x86,arm} |
			awk '$1 == "Inst" && $2 ~ /^(lib|qemu|seabios|zlib)/ { print $2 }'
	)
	unpack_packages trixie "$1" "${packages[@]}" "$2"
	confine_links "$2"
}

# qemu_command ARCH: its words, one on each line. It runs on its own C library, not this machine's.
qemu_command() {
	local root=$WHYSTW_CACHE/guests/qemu
	local libraries=("$root"/usr/lib/*-linux-gnu)

	printf '%s\n' "${libraries[0]}"/ld-linux-*.so.? --library-path "${libraries[0]}" \
		"$root/usr/bin/qemu-system-$1" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios"
}

# setup_guest KERNEL ARCH
setup_guest() {
	[[ -v KERNEL_SUITES[$1] ]] || die "there is no guest kernel $1: choose from ${KERNELS[*]}"
	debian_arch "$2" >/dev/null
	install_packages cpio python3
	cached guests/qemu fetch_qemu "$(uname -m)"
	cached "guests/$1-$2" fetch_kernel "$1" "$2" overlay
	cached "guests/root-$2" fetch_guest_root "$2" "${GUEST_PACKAGES[@]}"
}
