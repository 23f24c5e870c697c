"""The kernel's own accounts, which the tracer's figures are held against."""
import collections
import contextlib
import functools
import os
import pathlib
import time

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


def taken_by_hypervisor_ns():
    return int(pathlib.Path("/proc/stat").read_text().split()[8]) * TICK_NS


def undisturbed(scene):
    """Plays a scene again, up to twice, if the hypervisor took over 1% of a CPU's time meanwhile.

    That is a fault which nobody planted. What the tracer said plays no part in the decision.
    """
    @functools.wraps(scene)
    def play(*arguments, **options):
        for _ in range(3):
            taken, began = taken_by_hypervisor_ns(), time.monotonic_ns()
            result = scene(*arguments, **options)
            if taken_by_hypervisor_ns() - taken <= (time.monotonic_ns() - began) // 100:
                break
        return result
    return play
