"""Stalls whose begin or end the tracer could easily miss."""
import contextlib
import os
import time

from harness import MS, Tracer, bpf, of_type
from harness.faults import NO_PERIODIC_SAFEPOINTS, two_cpus
from harness.kernel import schedstat
from harness.process import wait_until
from harness.scale import held_by_a_debugger
from harness.stalls import stage
from harness.tracer import SLOW_TERMINAL


def spinner(staged):
    """A JVM, and the TID of its one busy thread, which nothing has a reason to preempt."""
    jvm = staged.jvm("StallTicker", NO_PERIODIC_SAFEPOINTS, pause=0)
    others, own = two_cpus()
    tid = jvm.tid("requester")
    jvm.pin({others})
    jvm.pin({own}, [tid])
    os.setpriority(os.PRIO_PROCESS, tid, -20)
    return jvm, tid


def hold(tid, seconds):
    with held_by_a_debugger(tid):
        time.sleep(seconds)


def stops(tracer):
    return [stall["total_ns"] for stall in of_type(tracer.stop().records(), "stall")
            if "total_ns" in stall and stall["verdict"]["cause"] == "stopped"]


def test_a_stall_right_after_the_word_tracing_is_seen_whole():
    with stage() as staged:
        jvm, tid = spinner(staged)
        with Tracer("trace", "--json", "-p", jvm.pid, prefix=SLOW_TERMINAL) as tracer:
            hold(tid, 0.05)
            time.sleep(0.3)
            (ns,) = stops(tracer)
    assert ns >= 49 * MS


def hold_and_resume_unseen(tracer, tid):
    """Returns at most how long that took, or None if the thread then ran more than once unseen."""
    with contextlib.ExitStack() as blindness:
        began = time.monotonic_ns()
        with held_by_a_debugger(tid):
            time.sleep(0.2)
            turns = schedstat(tid).switches
            blindness.enter_context(bpf.blinded(tracer))
        wait_until(lambda: schedstat(tid).switches > turns, "the thread to run", interval=0.001)
        ns = time.monotonic_ns() - began
    return ns if schedstat(tid).switches == turns + 1 else None


def test_a_stall_keeps_its_length_when_the_kernel_skips_its_end():
    with stage() as staged:
        jvm, tid = spinner(staged)
        for _ in range(10):
            with Tracer("trace", "--json", "-p", jvm.pid) as tracer:
                most_ns = hold_and_resume_unseen(tracer, tid)
                time.sleep(0.1)
                # Its next switch is the first that is seen.
                hold(tid, 0)
                found = stops(tracer)
            if most_ns:
                break
    assert most_ns and 199 * MS <= found[0] <= most_ns, found
