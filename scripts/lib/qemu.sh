# shellcheck shell=bash
# Boots one guest. It is emulated even where KVM exists, so that it behaves the same on every host.

# run_guest [OPTION...] KERNEL ARCH -- COMMAND...
run_guest() {
	local files=() out='' cpus=2 limit=300 append='' all_jdks=false jdk_disk=() kernel arch

	while (($# > 1)) && [[ $1 == --* ]]; do
		case $1 in
		--all-jdks)
			all_jdks=true
			shift
			continue
			;;
		--file) files+=("$(from_caller "$2")") ;;
		--out) out=$(from_caller "$2") ;;
		--cpus) cpus=$2 ;;
		--timeout) limit=$2 ;;
		--append) append=$2 ;;
		*) usage ;;
		esac
		shift 2
	done
	[[ $# -gt 3 && $3 == -- ]] || usage
	kernel=$1 arch=$2
	shift 3

	setup_guest "$kernel" "$arch"
	if $all_jdks; then
		setup_guest_jdks "$arch"
		jdk_disk=(-drive "id=jdks,file=$WHYSTW_CACHE/guests/opt-$arch/disk,format=raw,if=none,readonly=on"
			-device "nvme,drive=jdks,serial=jdks")
		append+=' JDK_DISK=jdks'
	fi
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	out=${out:-$scratch/out}

	mkdir -p "$scratch/root/work" "$out"
	install -m 755 tests/guests/init.sh "$scratch/root/init"
	cp -r "$WHYSTW_CACHE/guests/$kernel-$arch/modules" "$scratch/root"
	echo "${*@Q}" >"$scratch/root/command"
	((${#files[@]} == 0)) || cp -rL "${files[@]}" "$scratch/root/work"
	pack_initramfs "$scratch/root" | cat "$WHYSTW_CACHE/guests/root-$arch/root.cpio" - \
		>"$scratch/initramfs"

	boot || die "QEMU failed, or the guest was still running after $limit s"
	rm -f "$out/status"
	tar -x -m -C "$out" -f "$scratch/results"
	[[ -s $out/status ]] || die "the guest stopped before its command ended"
	return "$(<"$out/status")"
}

from_caller() {
	(cd "$CALLER_DIRECTORY" && realpath -m "$1")
}

# Takes its settings from run_guest.
boot() {
	local qemu machine console

	case $arch in
	x86_64) machine=(-M q35 -cpu qemu64) console=ttyS0 ;;
	aarch64) machine=(-M virt -cpu "max,pauth-impdef=on,sve=off") console=ttyAMA0 ;;
	esac
	mapfile -t qemu < <(qemu_command "$arch")
	truncate -s 512M "$scratch/results" "$scratch/slow"
	timeout --foreground "$limit" "${qemu[@]}" "${machine[@]}" -accel tcg -smp "$cpus" -m 1536 \
		-nodefaults -nic none -display none -serial stdio -no-reboot \
		-drive "id=results,file=$scratch/results,format=raw,if=none,cache=unsafe" \
		-device nvme,drive=results,serial=results \
		-drive "id=slow,file=$scratch/slow,format=raw,if=none,cache=unsafe,throttling.iops-read=20" \
		-device nvme,drive=slow,serial=slow "${jdk_disk[@]}" \
		-kernel "$WHYSTW_CACHE/guests/$kernel-$arch/vmlinuz" -initrd "$scratch/initramfs" \
		-append "console=$console loglevel=3 panic=-1 cryptomgr.notests $append" </dev/null
}
