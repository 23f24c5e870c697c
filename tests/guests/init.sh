#!/bin/busybox sh
# shellcheck shell=dash
# A guest's first process. It runs /command, and hands /out back as a tar file on the results disk.

/bin/busybox mkdir -p /proc /sys /dev /tmp /out /mnt /opt /sbin /usr/bin /usr/sbin
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t securityfs securityfs /sys/kernel/security
for module in /modules/*; do
	insmod "$module"
done
chmod 755 /
chmod 1777 /tmp
export WHYSTW_CACHE=/opt
export PATH=/work:/usr/lib/jvm/default/bin:/usr/bin:/bin:/usr/sbin:/sbin

# disk SERIAL: the kernel finds disks in the background, and in any order.
disk() {
	local controller

	while :; do
		for controller in /sys/class/nvme/*; do
			if grep -qs "$1" "$controller/serial" && [ -b "/dev/${controller##*/}n1" ]; then
				echo "/dev/${controller##*/}n1"
				return
			fi
		done
		sleep 0.1
	done
}

ln -s "$(disk slow)" /dev/slow
[ -z "$JDK_DISK" ] || mount -t ext4 -o ro "$(disk "$JDK_DISK")" /opt
stty -onlcr
cd /work && /bin/sh /command
echo $? >/out/status
tar -c -C /out -f "$(disk results)" .
sync
echo 0 >/proc/sys/kernel/printk
reboot -f
