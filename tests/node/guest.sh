#!/bin/bash
# usage: guest.sh unit|docker|podman
#
# Runs under systemd in a guest: installs the .deb, starts its unit, and runs a JVM in that way.
# Lines that start with "result" are for test_systemd.py.
PS4='+ $SECONDS s: '
exec &>/dev/console
set -Eeux
trap 'journalctl -n 30 -o cat --no-pager' ERR

jdk=/usr/lib/jvm/java-17-openjdk-amd64
java=("$jdk/bin/java" -Xint -Xmx16m -XX:+UseSerialGC -cp /mnt Spinners workers=0 pause=500
	seconds=900)
container=(--detach --network none --volume={/usr:/usr,/lib:/lib,/lib64:/lib64,/mnt:/mnt}
	--volume=/etc/java-17-openjdk:/etc/java-17-openjdk)

get() {
	curl -s "http://127.0.0.1:9747$1"
}

readiness() {
	until get /ready | grep -v starting; do
		sleep 3
	done
}

start_in_unit() {
	systemd-run --unit shop --uid 65534 "${java[@]}"
}

start_in_podman() {
	local podman=(podman --storage-driver vfs --runtime runc)

	"${podman[@]}" import --quiet /tmp/empty.tar empty
	"${podman[@]}" run --name shop "${container[@]}" empty "${java[@]}"
}

start_in_docker() {
	local daemon=(systemd-run --service-type notify -p TimeoutStartSec=infinity)

	# dockerd would not wait long enough for a containerd of its own.
	"${daemon[@]}" containerd
	"${daemon[@]}" dockerd --containerd /run/containerd/containerd.sock --storage-driver vfs \
		--bridge none --iptables=false --ip-forward=false --ip-masq=false
	docker import /tmp/empty.tar empty
	# The guest has no apparmor_parser.
	docker run --name shop --security-opt apparmor=unconfined "${container[@]}" empty "${java[@]}"
}

tar -cf /tmp/empty.tar -C /etc hosts
"start_in_$1" &
starter=$!
dpkg --install /mnt/whystw_*.deb
systemctl enable --now whystw
echo "result installed $(readiness)"
if [[ $(readiness) != ready ]]; then
	journalctl --sync
	eval "$(journalctl -u whystw -o cat | sed -n 's/.*with the drop-in: //p' | head -n 1)"
	echo "result cured $(readiness)"
fi

wait "$starter"

until counted=$(get /metrics | grep '^whystw_safepoint_duration_seconds_count.* [1-9][0-9]*$'); do
	sleep 3
done
echo "result traced $counted"
echo "result user $(stat -c %U "/proc/$(systemctl show -P MainPID whystw)")"
journalctl -u whystw -o cat --no-pager
dpkg --remove whystw
echo "result removed $(systemctl is-active whystw)"
