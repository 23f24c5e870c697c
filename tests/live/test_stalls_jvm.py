"""Waits for the collector, for a JNI critical region, and of pinned virtual threads."""
import os
import re

import pytest

from harness import COLLECTORS, Cgroup, Jvm, MS, of_type, trace_json
from harness.faults import loop_flags, two_cpus
from harness.kernel import undisturbed
from harness.matrix import cases
from harness.problems import check_advice, check_ranked_first
from harness.stalls import (THRESHOLD_NS, as_run, check_felt, observe, overlap, span_of, stage,
                            united)

ZGC_JDKS = ["11", "17", "21", "25", "26"]
ONE_CARRIER = ["-Djdk.virtualThreadScheduler.parallelism=1"]


@undisturbed
def allocate(jdk, collector, heap=160, count=5, flags=(), quota=None, options=()):
    """Returns what was observed, the run, and the GC log."""
    with stage(jdk) as staged:
        log = staged.directory / "gc.log"
        cgroup = staged.enter_context(Cgroup("cpu", staged.cgroup, "pod"))
        # The live objects stay young, so that a generational collector marks them every time.
        young = ["-XX:ZTenuringThreshold=15"] if collector == "Z" and int(jdk) > 21 else []
        jvm = staged.jvm("StallAllocator", [
            "-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", *young, *flags,
            COLLECTORS[collector], f"-Xms{heap}m", f"-Xmx{heap}m", "-XX:+AlwaysPreTouch",
            "-XX:ConcGCThreads=1", f"-Xlog:gc:file={log}:timenanos"],
            cgroup=cgroup, log=None, gated=True, count=count, live=75, megabytes=200)
        # Whatever preempts it around a stall is in the log's time for that, or is not, by chance.
        others, own = two_cpus()
        jvm.pin({others})
        jvm.pin({own}, [jvm.tid("requester")])
        os.setpriority(os.PRIO_PROCESS, jvm.tid("requester"), -20)
        cgroup.set_quota(quota)
        staged.callback(cgroup.set_quota, None)
        observed = observe(staged, jvm, *options)
        return observed, as_run(observed, jvm), log.read_text()


def logged_stalls(observed, log, kind, thread):
    """Returns the begin and the end of each."""
    lines = re.findall(rf"\[(\d+)ns\] {kind} Stall \({thread}\) ([\d.]+)ms", log)
    ends = [(int(end) - observed.origin_ns, int(float(ms) * MS)) for end, ms in lines]
    return [(end - ns, end) for end, ns in ends]


def allocation_stalls(observed, log):
    """A woken thread can stall again, for a relocation. The log has that time in both lines."""
    relocations = [begin for begin, _ in logged_stalls(observed, log, "Relocation", "requester")]
    return [(begin, min((at for at in relocations if begin < at < end), default=end))
            for begin, end in logged_stalls(observed, log, "Allocation", "requester")]


def compare_with_log(observed, log):
    """Returns the logged stalls that are over the threshold, and those of them that were missed."""
    logged = allocation_stalls(observed, log)
    pauses = united(map(span_of, of_type(observed.records, "safepoint")))
    found = [(thread["begin_ns"], thread["ns"]) for stall in observed.stalls("allocation")
             for thread in stall["threads"] if thread["name"] == "requester"]

    def is_found(begin_ns, end_ns):
        ns, paused_ns = end_ns - begin_ns, overlap((begin_ns, end_ns), pauses)
        return any(abs(own_ns + paused_ns - ns) < MS and abs(begin - begin_ns) < ns / 2
                   for begin, own_ns in found)
    # A thread that stalls again at once has waited once.
    matched, first = set(), 0
    for last, (begin, end) in enumerate(logged):
        if last and begin - logged[last - 1][1] >= MS:
            first = last
        for start in range(first, last + 1):
            if is_found(logged[start][0], end):
                matched.update(logged[start:last + 1])
    logged = [(begin, end) for begin, end in logged if end - begin > THRESHOLD_NS + MS]
    return logged, [((begin, end - begin), min(found, key=lambda wait: abs(wait[0] - begin)))
                    for begin, end in logged if (begin, end) not in matched]


@pytest.mark.parametrize("jdk", cases(["25"], ZGC_JDKS))
def test_zgcs_stalls_are_those_of_its_log(jdk, matrix, figure):
    observed, _, log = allocate(jdk, "Z", count=30 if matrix else 5)
    logged, missed = compare_with_log(observed, log)
    # One miss is only under 1% of more than a hundred.
    while missed and len(logged) < 300:
        further, _, log = allocate(jdk, "Z", count=30)
        logged, missed = map(list.__add__, (logged, missed), compare_with_log(further, log))
    figure(f"{len(logged) - len(missed)} of {len(logged)} logged stalls within 1 ms")
    assert logged and len(missed) <= 0.01 * len(logged), missed
    assert {stall["subject"] for stall in observed.stalls("allocation")} >= {"allocation stall"}
    check_felt(observed, "requester", figure)
    check_ranked_first(observed.diagnosis, "allocation-rate")


@pytest.mark.parametrize("jdk", cases([], ["25", "26"]))
def test_zgcs_relocation_stalls_are_named(jdk, figure):
    observed, _, log = allocate(jdk, "Z", 110, 20, options=["--stalls", "1ms"])
    logged = logged_stalls(observed, log, "Relocation", r"\w+")
    found = united(span_of(stall) for stall in observed.stalls("allocation")
                   if "relocation" in stall["subject"])
    figure(f"{len(found)} found; logged, in ms: {[(end - at) // MS for at, end in logged]}")
    assert found and all(overlap(span, logged) for span in found), (logged, found)


@pytest.mark.parametrize("jdk", cases(["25"], ["17", "21"]))
def test_shenandoahs_pacing_is_joined_into_waits(jdk, figure):
    observed, _, _ = allocate(jdk, "Shenandoah", count=8, flags=["-XX:ShenandoahPacingMaxDelay=20"])
    assert "pacing" in {stall["subject"] for stall in observed.stalls("allocation")}, observed.shown
    check_felt(observed, "requester", figure)
    check_ranked_first(observed.diagnosis, "allocation-rate")


@pytest.mark.parametrize("jdk", cases([], ["17", "25"]))
def test_a_larger_heap_gives_the_stalls_back(jdk, figure):
    check_advice(lambda planted: allocate(jdk, "Z", 160 if planted else 1500)[1],
                 "allocation-rate", advice="-Xmx", report=figure)


@pytest.mark.parametrize("heap, quota, problem", cases(
    [], [(160, 10, "cpu-quota"), (88, None, "heap-full")]))
def test_why_the_collector_fell_behind(heap, quota, problem):
    observed, _, _ = allocate("17", "Z", heap, 1, quota=quota)
    assert observed.stalls("allocation"), observed.shown
    check_ranked_first(observed.diagnosis, problem)


@undisturbed
def compress(jdk, collector, **arguments):
    with stage(jdk) as staged:
        jvm = staged.jvm("StallCritical", [
            "-XX:+UnlockExperimentalVMOptions", COLLECTORS[collector], "-Xms128m", "-Xmx128m",
            "-XX:+AlwaysPreTouch"], gated=True, count=12, pause=5, **arguments)
        observed = observe(staged, jvm)
        return observed, as_run(observed, jvm)


@pytest.mark.parametrize("jdk, collector", cases(
    [("25", "Parallel")],
    [("8", "Parallel"), ("8-stripped", "Parallel"), ("11", "G1"), ("17", "G1"), ("17", "Z"),
     ("21", "G1"), ("21", "Serial"), ("25", "Z"), ("26", "Serial"), ("26", "Z")]))
def test_a_critical_region_is_named_with_its_holder(jdk, collector, figure):
    observed, _ = compress(jdk, collector)
    stalls = [stall for stall in observed.stalls("jni-critical") if stall["total_ns"] > 100 * MS]
    assert stalls, observed.shown
    for stall in stalls:
        assert (stall["verdict"]["thread"], stall["verdict"]["method"]) == \
            ("archiver", "StallCritical.compress"), stall
    # Without symbols, only a wait that was looked at while it was open is known for what it is.
    if jdk != "8-stripped":
        check_felt(observed, "requester", figure)
    check_ranked_first(observed.diagnosis, "jni-critical", "StallCritical.compress")


@pytest.mark.parametrize("jdk, cure", cases(
    [("17", {"piece": 16})], [("25", {"collector": "G1"})]))
def test_the_advice_for_a_critical_region_gives_the_time_back(jdk, cure, figure):
    def run(planted):
        observed, result = compress(jdk, **{"collector": "Parallel"} | ({} if planted else cure))
        assert planted or not observed.stalls("jni-critical"), observed.shown
        return result
    check_advice(run, "jni-critical", advice="smaller arrays", report=figure)


@pytest.mark.parametrize("jdk", cases(["25"], ["21", "26", "28"]))
def test_a_safepoints_straggler_is_named_as_a_virtual_thread(jdk):
    with Jvm("Ledger", jdk, loop_flags(jdk, with_polls=False), virtual=True) as jvm, \
            trace_json(jvm) as tracer:
        found = tracer.collect(5, lambda each: "method" in each["verdict"])
    for verdict in (each["verdict"] for each in found):
        assert (verdict["virtual_thread"], verdict["method"]) == ("order", "Ledger.checksum")
        assert verdict["thread"].startswith("ForkJoinPool")


@undisturbed
def pin(jdk, inside):
    with stage(jdk) as staged:
        jvm = staged.jvm("StallPinned", ONE_CARRIER, gated=True, count=4, **{"in": inside})
        observed = observe(staged, jvm)
        return observed, as_run(observed, jvm)


@pytest.mark.parametrize("jdk, inside, pins", cases(
    [("21", "monitor", True)],
    [("21", "initialiser", True), ("25", "initialiser", True), ("26", "initialiser", True),
     ("25", "monitor", False)]))
def test_a_pinned_carrier_is_a_stall_until_the_wait_is_moved(jdk, inside, pins, figure):
    def run(planted):
        observed, result = pin(jdk, inside if planted else "nothing")
        stalls = observed.stalls("pinned")
        assert len(stalls) == (4 if planted and pins else 0), observed.shown
        for stall in stalls:
            assert stall["threads"][0]["virtual_thread"] == "order", stall
            assert "StallPinned.awaitAnswer" in stall["verdict"]["stack"], stall
        if stalls:
            check_felt(observed, "order", figure)
        return result
    if pins:
        check_advice(run, "pinned", "awaitAnswer", "move the wait", figure)
    else:
        run(True)
