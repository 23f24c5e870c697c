"""Checks of what a trace costs a host with many CPUs, for this machine and for guests."""
import collections
import contextlib
import ctypes
import multiprocessing
import os
import signal
import time

from . import bpf
from .jvm import Jvm
from .neighbour import PTRACE_DETACH, PTRACE_INTERRUPT, PTRACE_SEIZE, WAIT_ALL
from .process import CPUS, CannotRun, on_cpus
from .tracer import trace_json

SWITCHES = 100


def wake_repeatedly(cpu):
    os.sched_setaffinity(0, [cpu])
    for _ in range(SWITCHES):
        time.sleep(0.005)


def switch_on(cpus):
    """In processes: threads would spend the time handing Python's lock from CPU to CPU."""
    sleepers = [multiprocessing.get_context("fork").Process(target=wake_repeatedly, args=[cpu])
                for cpu in cpus]
    for sleeper in sleepers:
        sleeper.start()
    for sleeper in sleepers:
        sleeper.join()
        assert sleeper.exitcode == 0


@contextlib.contextmanager
def stopped(process):
    process.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.signal(signal.SIGCONT)


@contextlib.contextmanager
def held_by_a_debugger(tid):
    def ptrace(request):
        assert ctypes.CDLL(None).ptrace(request, tid, None, None) == 0
    ptrace(PTRACE_SEIZE)
    ptrace(PTRACE_INTERRUPT)
    os.waitpid(tid, WAIT_ALL)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH)


def check_other_cpus_write_no_records(report):
    """A JVM is stuck on two CPUs, or on one of two, while all the others switch tasks."""
    if len(CPUS) < 2:
        raise CannotRun("this needs two CPUs")
    own = CPUS[:min(2, len(CPUS) - 1)]
    others = CPUS[len(own):]
    with Jvm("Spinners", prefix=on_cpus(*own), gated=True, seconds=600) as jvm, \
            trace_json(jvm) as tracer, held_by_a_debugger(jvm.tid("worker-0")):
        jvm.release()
        tracer.wait_for(lambda: any("open_ns" in each for each in tracer.records("safepoint")),
                        "a stuck safepoint", 60, 0.1)
        with stopped(tracer):
            began = time.monotonic()
            switch_on(others)
            written = collections.Counter(map(bpf.cpu_of, bpf.unread_records(tracer)))
            seconds = time.monotonic() - began
    by_own, by_others = (sum(written[cpu] for cpu in cpus) for cpus in (own, others))
    report(f"in {seconds:.1f} s the JVM's {len(own)} CPUs wrote {by_own} records, and the other "
           f"{len(others)} wrote {by_others} in {SWITCHES * len(others)} wake-ups")
    assert by_own > 10 and by_others == 0, written
