#!/bin/bash
# usage: boot.sh ROOT CACHE
#
# PID 1 of a Kubernetes node, in new namespaces of every kind but user. It makes ROOT its root, with
# the machine's /usr and the programs in CACHE read-only, and starts the node's daemons.
set -euo pipefail

root=$1 cache=$2
(($$ == 1)) || { echo "only scripts/node may run this" >&2; exit 2; }

# share SOURCE TARGET
share() {
	mkdir -p "$root$2"
	mount --bind -o ro "$1" "$root$2"
}

mount_devices() {
	mount -t tmpfs -o mode=755 none "$root/dev"
	cp -a /dev/{null,zero,full,random,urandom,tty} "$root/dev"
	mkdir "$root/dev/shm"
	ln -s null "$root/dev/kmsg"
}

# Each hierarchy shows only the node's own cgroup, because of the cgroup namespace.
mount_cgroups() {
	local where kind options

	grep ' /sys/fs/cgroup' /proc/mounts | while read -r _ where kind options _; do
		mkdir -p "$root$where"
		mount -t "$kind" -o "${options/#ro,/rw,}" "$kind" "$root$where"
	done
	# On v2, a cgroup with processes cannot delegate.
	if [[ -f $root/sys/fs/cgroup/cgroup.procs ]]; then
		mkdir "$root/sys/fs/cgroup/daemons"
		echo 1 >"$root/sys/fs/cgroup/daemons/cgroup.procs"
	fi
}

# The kubelet insists on these values, which are the whole machine's. It gets files that have them.
protect_sysctls() {
	local setting file

	share "$root/proc/sys" /proc/sys
	for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		file=$(mktemp -p "$root/run")
		echo "${setting#*=}" >"$file"
		mount --bind "$file" "$root/proc/sys/${setting%=*}"
	done
}

enter_root() {
	mount --bind "$root" "$root"
	mkdir -p "$root"/{proc,sys,dev,run,tmp,old,var/log,var/lib}
	ln -s usr/{bin,sbin,lib,lib64} "$root"
	ln -s ../run "$root/var/run"
	share /usr /usr
	share "$cache/node" /opt
	share "$cache/downloads/jdk-conda-21" /jdk
	mount -t proc proc "$root/proc"
	mount -t sysfs -o ro sysfs "$root/sys"
	mount -t tmpfs none "$root/run"
	mount_devices
	mount_cgroups
	protect_sysctls
	cd "$root"
	pivot_root . old
	cd /
	umount --lazy /old
	mount --make-rshared /
}

# start PROGRAM ARGUMENT...
start() {
	setpriv --bounding-set -sys_boot,-sys_time,-sys_module "$@" &>"/var/log/$1.log" &
}

start_daemons() {
	local client=(--kubeconfig /etc/kubeconfig.yaml --secure-port 0 --leader-elect=false) image

	start containerd --config /etc/containerd.toml
	start etcd --data-dir /run/etcd --unsafe-no-fsync \
		--{listen,advertise}-client-urls=http://127.0.0.1:2379 --listen-peer-urls=http://127.0.0.1:2380
	openssl genrsa -out /run/accounts.key 2048
	start kube-apiserver --etcd-servers http://127.0.0.1:2379 --{bind,advertise}-address=127.0.0.1 \
		--endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 --allow-privileged \
		--kubelet-preferred-address-types Hostname --token-auth-file /etc/tokens.csv \
		--service-account-{key,signing-key}-file=/run/accounts.key --service-account-issuer node \
		--disable-admission-plugins ServiceAccount,TaintNodesByCondition
	for image in /images/*.tar; do
		ctr --connect-timeout 60s -n k8s.io images import --local "$image"
	done
	until kubectl get --raw /readyz &>/dev/null; do
		sleep 1
	done
	start kube-controller-manager "${client[@]}" --controllers daemonset
	start kube-scheduler "${client[@]}"
	start kubelet --kubeconfig /etc/kubeconfig.yaml --config /etc/kubelet.yaml
}

ip link set lo up
hostname localhost
enter_root
start_daemons
echo booted
wait
