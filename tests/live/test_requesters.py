"""Who asked for an operation: the thread, its Java stack, and the process behind an attach."""
import collections

import pytest

from harness import COLLECTORS, JDKS, Jvm, Process, java, trace_json
from harness.matrix import cases

HEAP = ["-Xms128m", "-Xmx128m"]


def cause(safepoint):
    return safepoint.get("gc", {}).get("cause")


def methods(safepoint):
    return safepoint.get("requester_stack", [])


def is_named(*names):
    return lambda safepoint: safepoint["operation"] in names


def has_cause(text):
    return lambda safepoint: cause(safepoint) == text


# The scene, what tells its safepoints, and a method that must be on the stack.
ASKED = {
    "explicit": (has_cause("System.gc()"), "GcCauses$TidyLibrary.close"),
    "direct": (has_cause("System.gc()"), "java.nio.Bits.reserveMemory"),
    "humongous": (has_cause("G1 Humongous Allocation"), "GcCauses.readWholeFile"),
    "locks": (is_named("ThreadDump"), "sun.management.ThreadImpl.dumpAllThreads"),
    "histogram": (is_named("GC_HeapInspection"),
                  "DiagnosticCommandImpl.executeDiagnosticCommand"),
    "heap-dump": (is_named("HeapDumper"), "GcCauses.dumpHeap"),
}


@pytest.mark.parametrize("scene, jdk", cases(
    [("explicit", "26"), ("direct", "8"), ("humongous", "21")],
    [(scene, jdk) for scene in ASKED for jdk in JDKS]))
def test_the_stack_that_asked(scene, jdk):
    wanted, method = ASKED[scene]
    flags = [*HEAP, COLLECTORS["G1"], "-XX:MaxDirectMemorySize=32m"]
    with Jvm("GcCauses", jdk, flags, scene=scene, live=8, size=12) as jvm, \
            trace_json(jvm, "--min", "0") as tracer:
        for safepoint in tracer.collect(4, wanted)[1:]:
            assert safepoint["requester"] == "requester"
            assert any(name.endswith(method) for name in methods(safepoint)), methods(safepoint)


@pytest.mark.parametrize("collector", cases(["Parallel"], ["G1", "Serial"]))
def test_an_ordinary_collection_has_no_culprit(collector):
    with Jvm("GcCauses", "17", [*HEAP, COLLECTORS[collector]], scene="churn") as jvm, \
            trace_json(jvm, "--min", "0") as tracer:
        assert not any(map(methods, tracer.collect(5, cause)))


@pytest.mark.parametrize("jdk, collector", cases([], [("8", "Parallel"), ("17", "G1")]))
def test_the_gc_locker_is_not_system_gc(jdk, collector):
    with Jvm("GcCauses", jdk, [*HEAP, COLLECTORS[collector]], scene="critical", size=64) as jvm, \
            trace_json(jvm, "--min", "0") as tracer:
        for safepoint in tracer.collect(3, has_cause("GCLocker Initiated GC")):
            assert safepoint["requester"] == "zipper"
        assert "System.gc()" not in map(cause, tracer.safepoints())


CLIENTS = {"jcmd": ("GC_HeapInspection", ["{}", "GC.class_histogram"]),
           "jmap": ("GC_HeapInspection", ["-histo:live", "{}"]),
           "jstack": ("PrintThreads", ["-l", "{}"])}


@pytest.mark.parametrize("tool, jdk", cases(
    [("jcmd", "17")], [(tool, jdk) for tool in CLIENTS for jdk in JDKS]))
def test_the_process_that_attached(tool, jdk):
    operation, arguments = CLIENTS[tool]
    with Jvm("GcCauses", jdk, HEAP, scene="explicit", live=16, pause=100) as jvm, \
            trace_json(jvm, "--min", "0") as tracer, \
            Process([java(jdk, tool), *(word.format(jvm.pid) for word in arguments)]) as client:
        (safepoint,) = tracer.collect(1, is_named(operation))
        assert safepoint["requester_process"] == {"name": tool, "pid": client.pid}
        others = tracer.collect(2, has_cause("System.gc()"))
        assert not any(each.get("requester_process") for each in others)


@pytest.mark.parametrize("jdk, collector", cases(
    [("8", "Serial"), ("11", "G1")],
    [(jdk, gc) for jdk in JDKS[:3] for gc in ("G1", "Parallel", "Serial")]))
def test_a_collection_in_another_operations_safepoint(jdk, collector, figure):
    """JDK 8 and 11 run whatever is queued, and here that is nearly always a deadlock check."""
    count = 12
    with Jvm("GcCauses", jdk, [*HEAP, COLLECTORS[collector], "-XX:-UseBiasedLocking"], log=None,
             scene="explicit", live=32, pollers=3, count=count, gated=True) as jvm, \
            trace_json(jvm, "--min", "5ms", "--buffer", "64m") as tracer:
        jvm.release()
        jvm.wait_until_done()
        named = collections.Counter((each["operation"], each.get("requester"))
                                    for each in tracer.stop().safepoints())
    figure(str(dict(named)))
    operation = {"G1": "G1CollectFull", "Parallel": "ParallelGCSystemGC"}.get(collector,
                                                                              "GenCollectFull")
    assert named[operation, "requester"] == count


@pytest.mark.parametrize("jdk", cases(["8-stripped"], JDKS[:3]))
def test_cleanup_is_not_the_operations_own_work(jdk, figure):
    """JDK 8 and 11 release idle monitors before the operation. The control collects instead."""
    def share_of_cleanup(operation, **arguments):
        flags = [*HEAP, COLLECTORS["Serial"], "-XX:-UseBiasedLocking"]
        with Jvm("GcCauses", jdk, flags, **arguments) as jvm, trace_json(jvm) as tracer:
            steps = [step for each in tracer.collect(5, is_named(operation))
                     for step in each["path"] if step["cause"] == "running"]
        return sum(step["ns"] for step in steps if step["phase"] == "cleanup") / \
            sum(step["ns"] for step in steps if step["phase"] in ("cleanup", "at"))
    shares = (share_of_cleanup("FindDeadlocks", scene="deadlocks", monitors=200),
              share_of_cleanup("GenCollectFull", scene="explicit", live=8))
    figure(f"cleanup has {shares[0]:.0%} with idle monitors, and {shares[1]:.0%} without")
    assert shares[0] > 0.8 and shares[1] < 0.2
