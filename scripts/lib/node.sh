# shellcheck shell=bash
# The Kubernetes node and the guests that scripts/node boots. Their programs are unpacked, never
# installed: their packages would start services.

# fetch_kubernetes VERSION DIRECTORY
fetch_kubernetes() {
	micromamba create -q -y -r "$WHYSTW_CACHE/conda" -p "$2" --override-channels -c conda-forge \
		--no-deps kubernetes-{node,server,client}="$1" etcd >/dev/null
}

SYSTEMD_GUEST_PACKAGES=(
	base-files bash dash coreutils diffutils grep sed tar util-linux mount libc-bin dpkg curl
	systemd dbus docker.io podman runc openjdk-17-jre-headless
)

# fetch_systemd_guest ARCH PACKAGE... DIRECTORY: a root disk.
fetch_systemd_guest() {
	local root=${*: -1}/root packages

	open_suite bookworm "$1"
	mapfile -t packages < <(
		suite_apt bookworm "$1" apt-get -s --no-install-recommends install "${@:2:$#-2}" |
			awk '$1 == "Inst" { print $2 }'
	)
	unpack_packages bookworm "$1" "${packages[@]}" "$root"
	echo 'root:x:0:0::/root:/bin/bash' >"$root/etc/passwd"
	echo 'root:x:0:' >"$root/etc/group"
	touch "$root"/etc/{machine-id,hosts,resolv.conf}
	mkdir -p "$root/mnt"
	mke2fs -q -t ext4 -O ^has_journal -d "$root" "$root/../disk" 2G >/dev/null
	rm -r "$root"
}

setup_systemd_guests() {
	install_packages e2fsprogs
	setup_guest 6.1 x86_64
	setup_guest 6.12 x86_64
	cached guests/systemd-x86_64 fetch_systemd_guest x86_64 "${SYSTEMD_GUEST_PACKAGES[@]}"
}

setup_node() {
	command -v micromamba >/dev/null || die "Kubernetes comes from conda-forge: install micromamba"
	setup_jdk 21 conda 21
	install_packages python3-pytest python3-yaml prometheus openssl curl iproute2 hostname libseccomp2
	cached node/runtime unpack_packages bookworm "$(uname -m)" runc catatonit \
		containernetworking-plugins buildah libsubid4 libgpgme11 libassuan0
	cached node/containerd unpack_packages sid "$(uname -m)" containerd
	cached node/kubernetes fetch_kubernetes 1.34
	setup_systemd_guests
}
