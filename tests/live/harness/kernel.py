"""The kernel's own accounts, which the tracer's figures are held against."""
import collections
import contextlib
import os
import pathlib

Schedstat = collections.namedtuple("Schedstat", "ran_ns waited_ns switches")
TICK_NS = 10**9 // os.sysconf("SC_CLK_TCK")


def schedstat(tid):
    """A wait that is still going on is not in it yet."""
    return Schedstat(*map(int, pathlib.Path(f"/proc/{tid}/schedstat").read_text().split()))


def waited_ns(pid):
    """For a CPU, by all the living threads of a process."""
    total = 0
    for tid in os.listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            total += schedstat(tid).waited_ns
    return total


def ran_ns(pid):
    """On a CPU, by all threads that a process has had. It grows by whole ticks."""
    user, system = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) * TICK_NS


def busy_ns():
    """The same, by all processes."""
    return sum(map(int, pathlib.Path("/proc/stat").read_text().split()[1:4])) * TICK_NS


def stolen_ns():
    """From all CPUs, by the hypervisor and by interrupts. It grows by whole ticks."""
    irq, softirq, steal = map(int, pathlib.Path("/proc/stat").read_text().split()[6:9])
    return (irq + softirq + steal) * TICK_NS
