"""The .deb's unit, Docker and Podman, in x86-64 guests with systemd and cgroup v2."""
import re

import pytest

from harness import Process, ROOT, classes, scratch
from harness.jvm import CACHE
from node import HERE, run

GUESTS = CACHE / "guests"
COMMAND_LINE = ("console=ttyS0 quiet panic=-1 cryptomgr.notests root=/dev/nvme0n1 rootwait rw "
                "mitigations=off systemd.mask=ldconfig.service "
                'init=/lib/systemd/systemd systemd.run="/bin/bash /mnt/guest.sh {}"')


def make_disk(disk):
    """A copy of the guests' root, with the script, the newest .deb and the workloads in /mnt."""
    deb = max(ROOT.glob("dist/whystw_*_amd64.deb"), key=lambda path: path.stat().st_mtime)
    files = [HERE / "guest.sh", deb, *classes().glob("*.class")]
    run("cp", "--sparse=always", GUESTS / "systemd-x86_64/disk", disk)
    run("/sbin/debugfs", "-w", "-f", "-", disk,
        input="cd /mnt\n" + "".join(f'write "{path}" {path.name}\n' for path in files))
    return disk


def boot(kernel, runner, disk):
    """Returns what the guest printed."""
    qemu = run("bash", "-c", ". scripts/lib/common.sh; . scripts/lib/targets.sh; "
               "qemu_command x86_64", cwd=ROOT).splitlines()
    qemu += ("-M q35 -cpu qemu64 -accel tcg -smp 2 -m 2048 -nodefaults -nic none -display none "
             "-serial stdio -no-reboot -device nvme,drive=root,serial=root").split()
    qemu += ["-drive", f"id=root,file={disk},format=raw,if=none,cache=unsafe"]
    with Process([*qemu, "-kernel", GUESTS / f"{kernel}-x86_64/vmlinuz",
                  "-append", COMMAND_LINE.format(runner)]) as guest:
        try:
            guest.wait(900)
        finally:
            print(guest.stdout, guest.stderr)
        return guest.stdout


@pytest.mark.parametrize("kernel, runner", [
    ("6.1", "unit"), ("6.12", "docker"), ("6.12", "podman")])
def test_the_unit_traces_and_names_a_jvm(kernel, runner):
    with scratch() as directory:
        printed = boot(kernel, runner, make_disk(directory / "root.disk"))
    said = dict(re.findall(r"^result (\w+) (.*)", printed, re.M))
    if kernel == "6.1":
        assert "CAP_SYS_ADMIN" in said["installed"] and said["cured"] == "ready"
    else:
        assert said["installed"] == "ready"
    assert "leaking uprobe" not in printed
    name = "shop.service" if runner == "unit" else "container shop"
    assert 'main="Spinners"' in said["traced"] and f'runs_in="{name}"' in said["traced"]
    assert (said["user"], said["removed"]) == ("whystw", "inactive")
