# shellcheck shell=bash
# The programs of the Kubernetes node that scripts/node boots. They are unpacked, never installed:
# their packages would start services.

# fetch_kubernetes VERSION DIRECTORY
fetch_kubernetes() {
	micromamba create -q -y -r "$WHYSTW_CACHE/conda" -p "$2" --override-channels -c conda-forge \
		--no-deps kubernetes-{node,server,client}="$1" etcd >/dev/null
}

setup_node() {
	command -v micromamba >/dev/null || die "Kubernetes comes from conda-forge: install micromamba"
	setup_jdk 21 conda 21
	install_packages python3-pytest python3-yaml prometheus openssl curl iproute2 hostname libseccomp2
	cached node/runtime unpack_packages bookworm "$(uname -m)" runc catatonit \
		containernetworking-plugins buildah libsubid4 libgpgme11 libassuan0
	cached node/containerd unpack_packages sid "$(uname -m)" containerd
	cached node/kubernetes fetch_kubernetes 1.34
}
