"""Each collection's kind, cause, heap and phases, against a GC log that whystw cannot see."""
import collections
import difflib
import re
import subprocess

import pytest

from harness import COLLECTORS, JDKS, Jvm, bpf, scratch, trace_json
from harness.faults import Stage
from harness.gc_log import LoggedJvm, g1_phases
from harness.jvm import feature
from harness.matrix import cases
from harness.server import Server
from test_containers import bound, server_directory

MB = 1 << 20
STOP_THE_WORLD = [(jdk, gc) for jdk in JDKS for gc in ("G1", "Parallel", "Serial")]
CONCURRENT = [("11", "Z")] + [(jdk, gc) for jdk in JDKS[3:] for gc in ("Z", "Shenandoah")]


def trace_to_end(jvm):
    """Returns its safepoints that held a collection, and the log's."""
    jvm.wait_until_quiet()
    with trace_json(jvm) as tracer:
        jvm.release()
        jvm.wait_until_done()
        jvm.wait_until_quiet()
        return [each for each in tracer.stop().safepoints() if "gc" in each], jvm.pauses()


def pair_up(traced, logged):
    """Those whose kind and cause agree, in order. Only Shenandoah's log has no causes at all."""
    has_causes = any(pause.cause for pause in logged)
    ours = [(each["gc"]["kind"], each["gc"].get("cause") if has_causes else None)
            for each in traced]
    theirs = [(pause.kind, pause.cause) for pause in logged]
    blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    pairs = [(traced[a + i]["gc"], logged[b + i]) for a, b, size in blocks for i in range(size)]
    assert len(pairs) >= 0.99 * max(len(ours), len(theirs)), \
        (collections.Counter(ours), collections.Counter(theirs))
    return pairs


@pytest.mark.parametrize("jdk, collector", cases(
    [("8-stripped", "Parallel"), ("17", "G1"), ("25", "Z")],
    STOP_THE_WORLD + CONCURRENT))
def test_kind_cause_and_heap_equal_the_log(jdk, collector, matrix, figure):
    heap = 192 if collector == "Z" else 96
    flags = [f"-Xms{heap}m", f"-Xmx{heap}m", "-XX:MetaspaceSize=8m"]
    scenes = "churn,recent,humongous,churn,classes,humongous,recent,churn,recent,explicit"
    with LoggedJvm("GcCauses", jdk, collector, flags, scene=scenes, live=8, size=24, piece=3000,
                   classes=600, pause=4, count=100 if matrix else 40) as jvm:
        traced, logged = trace_to_end(jvm)
    pairs = pair_up(traced, logged)
    errors = [abs(gc["heap_after_bytes"] - pause.after) for gc, pause in pairs
              if pause.after is not None and collector not in ("Z", "Shenandoah")]
    figure(f"{len(pairs)} of {len(logged)} agree, with {len({p.cause for p in logged})} causes; "
           f"the heap is within {max(errors, default=0) / MB:.2f} MB in {len(errors)}")
    assert len(pairs) >= 20
    if collector not in ("Z", "Shenandoah"):
        assert max(errors) <= 2 * MB
        assert len(errors) >= 0.6 * len(pairs)
        assert len({pause.cause for pause in logged}) >= 3


@pytest.mark.matrix
@pytest.mark.parametrize("collector", ["G1", "Parallel", "Z"])
def test_a_recent_stripped_build_gives_the_same(collector):
    with scratch() as directory:
        library = directory / "libjvm.so"
        subprocess.run(["objcopy", "--strip-all", "-R", ".gnu_debuglink",
                        server_directory("26") / "libjvm.so", library], check=True)
        prefix = ["unshare", "-m", *bound(library, server_directory("26") / "libjvm.so")]
        with LoggedJvm("GcCauses", "26", collector, ["-Xmx128m"], prefix, live=24, size=48,
                       scene="recent,explicit", count=16, pause=100) as jvm:
            traced, logged = trace_to_end(jvm)
    assert len(pair_up(traced, logged)) >= 8
    assert collector == "Z" or {"copy", "mark"} & set(sum_phases(traced))


@pytest.mark.parametrize("jdk, collector", cases([], CONCURRENT))
def test_a_cycles_heap_reaches_the_metrics(jdk, collector, figure):
    with LoggedJvm("GcCauses", jdk, collector, ["-Xmx256m", "-Xlog:gc+heap"], live=32,
                   scene="explicit", count=3) as jvm, Server("-p", jvm.pid) as server:
        jvm.release()
        jvm.wait_until_done()
        server.wait_for(lambda: server.total("whystw_heap_live_bytes"), "the heap", interval=0.2)
        ours = server.total("whystw_heap_live_bytes")
        # What ZGC's last cycle marked, in the old generation if it has one; what Shenandoah's left.
        logged = re.findall(r"Live: +- +(\d+)M" if collector == "Z" else r"M->(\d+)M", jvm.log())
    figure(f"{ours / MB:.1f} MB, and {logged[-1]} in the log")
    assert abs(ours - int(logged[-1]) * MB) <= 2 * MB


def sum_phases(safepoints):
    totals = collections.Counter()
    for safepoint in safepoints:
        for phase in safepoint["gc"].get("phases", []):
            totals[phase["name"]] += phase["ns"]
    return totals


ROOMY = ["-Xms700m", "-Xmx700m", "-Xmn400m", "-XX:SurvivorRatio=2", "-XX:-UseAdaptiveSizePolicy"]
SMALL_EDEN = ["-Xms700m", "-Xmx700m", "-Xmn32m"]
# The workload, its flags, and the phases that may be the largest.
PLANTED = {
    "tree": ("GcWork", dict(scene="tree", size=3), ROOMY, {"copy"}),
    # Half of two workers' time each.
    "list": ("GcWork", dict(scene="list", size=3), ROOMY, {"copy", "idle"}),
    "array": ("GcWork", dict(scene="array", size=280),
              [*ROOMY, "-Xms1500m", "-Xmx1500m", "-Xmn1200m"], {"copy", "idle"}),
    # The references themselves must be copied too.
    "weak": ("GcWork", dict(scene="weak", size=1000), ROOMY, {"references", "copy"}),
    "soft": ("GcWork", dict(scene="soft", size=1000), ROOMY, {"copy"}),
    "final": ("GcWork", dict(scene="final", size=400), ROOMY, {"references", "copy", "idle"}),
    "interned": ("GcWork", dict(scene="interned", size=5000),
                 [*SMALL_EDEN, "-XX:StringTableSize=5000011"], {"weak-tables"}),
    # On JDK 8 and 11 the sweeper would walk the stacks too, in the cleanup.
    "stacks": ("GcWork", dict(scene="stacks", size=1000), [*SMALL_EDEN, "-XX:-MethodFlushing"],
               {"thread-stacks"}),
    "cards": ("GcWork", dict(scene="cards", size=300), SMALL_EDEN, {"remembered-set"}),
    "full": ("GcCauses", dict(scene="explicit", live=64), SMALL_EDEN, {"mark", "compact"}),
}
WITH_SYMBOLS = ["8", "11", "17", "21", "25"]


def trace_planted(name, jdk, collector, count=10):
    main, arguments, flags, _ = PLANTED[name]
    # An idle worker yields to any other work, and then has no samples.
    with Stage(jdk, {}) as stage, \
            LoggedJvm(main, jdk, collector,
                      [*flags, "-XX:ParallelGCThreads=2", "-XX:+AlwaysPreTouch"],
                      stage.cgroup.prefix, count=count, pause=50, **arguments) as jvm:
        return trace_to_end(jvm)


@pytest.mark.parametrize("name, jdk, collector", cases(
    [("cards", "26", "G1"), ("stacks", "21", "Parallel")],
    [(name, jdk, gc) for name in PLANTED for jdk in WITH_SYMBOLS for gc in ("G1", "Parallel")
     if (name, gc) != ("array", "G1")] +
    [(name, "26", "G1") for name in PLANTED if name not in ("array", "full")] +
    [("full", jdk, "Serial") for jdk in [*WITH_SYMBOLS, "26"]] + [("full", "26", "Parallel")]))
def test_the_largest_phase_is_the_planted_one(name, jdk, collector, figure):
    traced, logged = trace_planted(name, jdk, collector)
    totals = sum_phases(traced)
    figure(", ".join(f"{phase} {100 * ns / totals.total():.0f}%"
                     for phase, ns in totals.most_common(4)))
    assert totals.most_common(1)[0][0] in PLANTED[name][-1]
    if name in ("weak", "final"):
        assert totals["references"] >= 0.05 * totals.total()
    if collector == "G1" and name != "full" and feature(jdk) >= 17:
        totals["roots"] += totals.pop("thread-stacks", 0)
        truth = g1_phases(logged)
        totals = collections.Counter({phase: totals[phase] for phase in truth})
        for phase, ms in truth.items():
            assert abs(totals[phase] / totals.total() - ms / truth.total()) < 0.15, (totals, truth)


@pytest.mark.parametrize("jdk, collector", cases(
    [], [(jdk, gc) for jdk in WITH_SYMBOLS for gc in ("G1", "Parallel")]))
def test_a_list_is_told_from_a_tree(jdk, collector, figure):
    def busy(name):
        traced, _ = trace_planted(name, jdk, collector, count=7)
        counts = sorted(each["gc"]["busy_workers"] for each in traced
                        if each["gc"].get("workers") == 2)
        figure(f"{name}: {counts} of 2 busy")
        return counts[len(counts) // 2]
    assert (busy("list"), busy("tree")) == (1, 2)


@pytest.mark.parametrize("collector", cases([], ["G1", "Parallel", "Serial"]))
def test_a_long_collection_costs_under_one_percent(collector, figure):
    """The kernel's own account of every program, against the time for which the JVM stood still."""
    flags = [COLLECTORS[collector], "-Xms400m", "-Xmx400m"]
    with Jvm("GcCauses", "21", flags, scene="explicit", live=128, count=8, gated=True) as jvm, \
            trace_json(jvm, "--stalls", "off") as tracer, bpf.timing():
        paused_ns = sum(jvm.logged()[i]["total_ns"] for i in jvm.make_requests())
        usage = bpf.usage(tracer)
    all_ns = sum(each.ns for each in usage.values())
    sampling_ns = sum(each.ns for name, each in usage.items() if name.startswith("on_timer"))
    figure(f"{all_ns / paused_ns:.2%} in all programs, {sampling_ns / paused_ns:.2%} in sampling")
    assert 0 < sampling_ns < paused_ns / 100
