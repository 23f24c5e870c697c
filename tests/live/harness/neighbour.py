"""The other processes in an incident. Run as: neighbour.py NAME ACTION [ARGUMENT...]"""
import ctypes
import fcntl
import itertools
import mmap
import os
import pathlib
import random
import signal
import sys
import time

STOP_SECONDS = 0.15
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_ALL = 0x40000000


def burn():
    while True:
        pass


def interrupt(busy_seconds, idle_seconds):
    while True:
        until = time.monotonic() + float(busy_seconds)
        while time.monotonic() < until:
            pass
        time.sleep(float(idle_seconds))


def stop_repeatedly(stop, resume):
    while True:
        time.sleep(random.uniform(0.02, 0.05))
        stop()
        try:
            time.sleep(STOP_SECONDS)
        finally:
            resume()


def send_signals(pid):
    stop_repeatedly(lambda: os.kill(int(pid), signal.SIGSTOP),
                    lambda: os.kill(int(pid), signal.SIGCONT))


def freeze(file, frozen, thawed):
    path = pathlib.Path(file)
    stop_repeatedly(lambda: path.write_text(frozen), lambda: path.write_text(thawed))


def debug(tid):
    def ptrace(request):
        if ctypes.CDLL(None).ptrace(request, int(tid), None, None):
            sys.exit(f"ptrace request {request:#x} failed")

    def stop():
        ptrace(PTRACE_SEIZE)
        ptrace(PTRACE_INTERRUPT)
        os.waitpid(int(tid), WAIT_ALL)
    stop_repeatedly(stop, lambda: ptrace(PTRACE_DETACH))


def write_back(file):
    """Does what the kernel's flusher does every half minute, all the time."""
    descriptor = os.open(file, os.O_RDONLY)
    while True:
        os.fsync(descriptor)
        time.sleep(0.002)


def drain(fifo, seconds_per_page):
    descriptor = os.open(fifo, os.O_RDWR)
    fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 4096)
    while os.read(descriptor, 4096):
        time.sleep(float(seconds_per_page))


def fill_page_cache(file):
    """Keeps the memory cgroup at its limit, with small mapped pages: those are dear to reclaim."""
    with open(file, "rb") as sparse:
        mappings = [mmap.mmap(sparse.fileno(), 0, prot=mmap.PROT_READ) for _ in range(16)]
    for mapping in mappings:
        mapping.madvise(mmap.MADV_RANDOM)
    for start in itertools.cycle(range(0, len(mappings[0]), 1 << 20)):
        for mapping in mappings:
            mapping[start:start + (1 << 20):mmap.PAGESIZE]


if __name__ == "__main__":
    name, action, *arguments = sys.argv[1:]
    pathlib.Path("/proc/self/comm").write_text(name)
    print("ready", flush=True)
    globals()[action](*arguments)
