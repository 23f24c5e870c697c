"""Faults that need a whole machine: a slow block device, and swap. They join FAULTS."""
import ctypes
import os
import pathlib
import re
import subprocess

from harness import Cgroup
from harness.faults import SERIAL, Scene, fault

DISK = pathlib.Path("/dev/slow").resolve()
MB = 1 << 20
PROCESS_MADVISE, MADV_PAGEOUT = 440, 21


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def page_out(pid, start, size):
    pidfd = os.pidfd_open(pid)
    vector = (ctypes.c_size_t * 2)(start, size)
    done = ctypes.CDLL(None).syscall(PROCESS_MADVISE, pidfd, vector, ctypes.c_size_t(1),
                                     MADV_PAGEOUT, 0)
    os.close(pidfd)
    assert done == size


def middle_of_largest_anonymous_mapping(pid):
    smaps = pathlib.Path(f"/proc/{pid}/smaps").read_text()
    mappings = re.findall(r"^(\w+)-(\w+) .*?^Anonymous: +(\d+)", smaps, re.MULTILINE | re.DOTALL)
    start, end, _ = max(mappings, key=lambda mapping: int(mapping[2]))
    return (int(start, 16) + int(end, 16)) // 2 // MB * MB


@fault("swap")
def swap(stage, planted):
    """An off-heap cache has been swapped out to a slow disk. The control's is still in memory."""
    pathlib.Path("/proc/sys/vm/page-cluster").write_text("0")
    pathlib.Path("/sys/kernel/mm/transparent_hugepage/enabled").write_text("never")
    run("mkswap", DISK)
    run("swapon", DISK)
    stage.callback(run, "swapoff", DISK)
    memory = stage.enter_context(Cgroup("memory"))
    jvm = stage.jvm("ColdCache", [SERIAL, "-Xbatch"], cgroup=memory)
    if planted:
        page_out(jvm.pid, middle_of_largest_anonymous_mapping(jvm.pid) - 16 * MB, 48 * MB)
        # The pages are on the disk now, but stay in the swap cache until memory is short.
        memory.write("memory.high", memory.memory_bytes() - 44 * MB)
        memory.write("memory.high", "max")
    return Scene(jvm, {"page-fault"}, {jvm.tid("cache-reader")}, phase="reach", detail="swap")


@fault("mapped-disk")
def mapped_disk(stage, planted):
    """A mapped file on a slow disk, beside a thread that read()s it. The control has only that."""
    run("mke2fs", "-b", "4096", "-i", str(MB), DISK)
    run("mount", "-t", "ext4", DISK, "/mnt")
    stage.callback(run, "umount", "/mnt")
    pathlib.Path(f"/sys/block/{DISK.name}/queue/read_ahead_kb").write_text("0")
    for name, megabytes in ("index.db", 128), ("journal.db", 8):
        run("dd", "if=/dev/zero", f"of=/mnt/{name}", "bs=1M", f"count={megabytes}", "oflag=direct",
            "status=none")
    mapped = {"mapped": "/mnt/index.db"} if planted else {}
    jvm = stage.jvm("MappedReader", ["-Xbatch"], read="/mnt/journal.db", **mapped)
    return Scene(jvm, {"page-fault"}, jvm.tids("mapped-reader"), phase="reach", detail=r"index\.db",
                 stack=r"MappedReader\.lookUp")
