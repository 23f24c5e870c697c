"""Each problem of a collector or an operation ranks first, on an idle host and a saturated one.

Its advice gives back half of its charge, and the cured JVM no longer has it.
"""
import dataclasses
import re

import pytest

from harness import COLLECTORS, Cgroup, Jvm, Process, Tracer, java
from harness.faults import Stage
from harness.matrix import cases
from harness.problems import Run, check_advice, check_ranked_first, run_traced
from harness.process import CPUS


def heap(megabytes, young=None):
    return [f"-Xms{megabytes}m", f"-Xmx{megabytes}m", *([f"-Xmn{young}m"] if young else [])]


@dataclasses.dataclass
class Incident:
    kind: str
    subject: str
    advice: str
    jdk: str
    collector: str
    flags: list
    arguments: dict
    # What the advice changes. Later flags override earlier ones.
    cured_flags: list = dataclasses.field(default_factory=list)
    cured_arguments: dict = dataclasses.field(default_factory=dict)
    main: str = "GcCauses"


def full_heap(jdk, collector, live):
    return Incident("heap-full", "", "raise -Xmx to 256 MB", jdk, collector, heap(128),
                    dict(scene="recent", live=live, size=8, keep=2, count=24), heap(256))


def gc_work(phase, advice, jdk, collector, flags, arguments, **cured):
    return Incident("gc-work", f"^{phase}$", advice, jdk, collector, flags, arguments,
                    cured_arguments=cured, main="GcWork")


def operation(scene, subject, advice, jdk, /, **cured):
    return Incident("operation", subject, advice, jdk, "G1", heap(256),
                    dict(scene=scene, live=48, count=12), cured_arguments=cured)


SMALL_EDEN = heap(600, young=16)
NO_PROMOTION = [*heap(600, young=240), "-XX:SurvivorRatio=1", "-XX:-UseAdaptiveSizePolicy"]
INCIDENTS = {
    "full-g1": full_heap("21", "G1", live=112),
    "full-parallel": full_heap("17", "Parallel", live=88),
    "full-serial": full_heap("25", "Serial", live=100),
    "allocation": Incident(
        "allocation-rate", "", "-Xmn", "17", "Parallel", heap(400, young=12),
        dict(scene="recent", size=16, keep=2, count=60), heap(800, young=200)),
    "system-gc": Incident(
        "explicit-gc", r"TidyLibrary\.close", "Remove the call", "17", "G1", heap(256),
        dict(scene="explicit", live=48, count=12), cured_arguments=dict(scene="idle")),
    "direct-buffers": Incident(
        "explicit-gc", r"Bits\.reserveMemory", "MaxDirectMemorySize", "21", "Parallel",
        [*heap(256), "-XX:MaxDirectMemorySize=4m"], dict(scene="direct", live=48, size=1, count=30),
        ["-XX:MaxDirectMemorySize=256m"]),
    "metaspace": Incident(
        "metaspace", "defineClasses|define", "MetaspaceSize from 21 MB", "17", "Parallel",
        heap(600), dict(scene="classes", live=160, keep=1, count=24), ["-XX:MetaspaceSize=512m"]),
    "humongous": Incident(
        "humongous", "readWholeFile", "smaller arrays", "17", "G1", heap(256),
        dict(scene="humongous", live=100, size=12, piece=600, count=100),
        cured_arguments=dict(piece=64)),
    "too-many-workers": Incident(
        "cpu-starved", "", f"ParallelGCThreads={len(CPUS)}", "17", "Parallel",
        [*heap(400, young=24), f"-XX:ParallelGCThreads={24 * len(CPUS)}",
         "-XX:-UseDynamicNumberOfGCThreads"],
        dict(scene="recent", size=32, keep=1, count=40), [f"-XX:ParallelGCThreads={len(CPUS)}"]),
    "synchronizers": operation("locks", r"GcCauses\.", "synchronizers", "17", cured=True),
    "histogram": operation("histogram", "takeHistogram", "less often", "21",
                           scene="histogram,idle,idle,idle,idle,idle"),
    "heap-dump": operation("heap-dump", "dumpHeap", "out of service", "17", scene="idle"),
    "idle-monitors": Incident(
        "gc-work", "^cleanup$", "idle monitors", "8", "Parallel",
        [*heap(600), "-XX:-UseBiasedLocking"], dict(scene="deadlocks", monitors=1000, count=12),
        cured_arguments=dict(monitors=10)),
    "finalizers": gc_work("references", "finalize", "11", "G1", NO_PROMOTION,
                          dict(scene="final", size=300, count=8, pause=100), scene="plain"),
    "weak-references": gc_work("references", "Reference", "21", "G1", NO_PROMOTION,
                               dict(scene="weak", size=800, count=8), scene="plain"),
    "interned": gc_work("weak-tables", "intern", "21", "G1",
                        [*SMALL_EDEN, "-XX:StringTableSize=4000037"],
                        dict(scene="interned", size=5000, count=20, pause=20), cured=True),
    "deep-stacks": gc_work("thread-stacks", "shallower", "17", "Parallel", SMALL_EDEN,
                           dict(scene="stacks", size=1000, count=20), depth=20),
    "cards": gc_work("remembered-set", "old arrays", "25", "G1", SMALL_EDEN,
                     dict(scene="cards", size=300, count=15), cured=True),
    "linked-list": gc_work("idle", "linked list", "25", "G1", NO_PROMOTION,
                           dict(scene="list", size=2, count=10), scene="array", size=8),
}


def diagnose(stage, jvm, load, work):
    """The hogs start after the tracer, which they would starve, and end before it."""
    with Tracer("stat", "--json", "--buffer", "64m", "-p", jvm.pid) as tracer:
        hogs = [stage.hog("batch-job", cpu) for cpu in CPUS if load == "saturated"]
        work()
        for hog in hogs:
            hog.kill()
        return tracer.stop().records("diagnosis")[0]


@pytest.mark.parametrize("name, load", cases(
    [("full-parallel", "saturated"), ("direct-buffers", "idle")],
    [(name, load) for name in INCIDENTS for load in ("idle", "saturated")]))
def test_advice_gives_back_half_of_the_charge(name, load, figure):
    incident = INCIDENTS[name]

    def run(planted):
        flags = [COLLECTORS[incident.collector], "-XX:ParallelGCThreads=2", "-XX:+AlwaysPreTouch",
                 *incident.flags, *([] if planted else incident.cured_flags)]
        arguments = dict(pause=2) | incident.arguments
        arguments |= {} if planted else incident.cured_arguments
        with Stage(incident.jdk, {}) as stage:
            jvm = stage.jvm(incident.main, flags, gated=True, **arguments)
            return Run(diagnose(stage, jvm, load, jvm.make_requests), jvm.took_ns)
    sick, cured = check_advice(run, incident.kind, incident.subject, incident.advice, figure)
    # These two are made rarer or milder, not removed.
    if name not in ("histogram", "too-many-workers"):
        assert not [each for each in cured.diagnosis["problems"] if each["kind"] == incident.kind
                    and re.search(incident.subject, each.get("subject", ""))], cured.diagnosis


@pytest.mark.matrix
def test_a_concurrent_system_gc_gives_the_other_threads_their_time_back():
    """Its caller still waits, so the JVM's log is the clock here."""
    def run(*flags):
        with Jvm("GcCauses", "21", [COLLECTORS["G1"], *heap(256), *flags], gated=True,
                 scene="explicit", live=48, count=12) as jvm:
            before = len(jvm.logged())
            return run_traced(jvm), sum(each["total_ns"] for each in jvm.logged()[before:])
    sick, sick_ns = run()
    _, cured_ns = run("-XX:+ExplicitGCInvokesConcurrent")
    problem = check_ranked_first(sick.diagnosis, "explicit-gc", advice="InvokesConcurrent")
    assert sick_ns - cured_ns >= problem["ns"] / 2


def diagnose_full_heap(prefix=(), **arguments):
    with Jvm("GcCauses", "17", [COLLECTORS["Serial"], *heap(64)], prefix, gated=True, pause=0,
             size=4, keep=1, **arguments) as jvm:
        return check_ranked_first(run_traced(jvm).diagnosis, "heap-full")["advice"]


def test_a_leak_is_told_from_a_heap_that_is_too_small():
    assert "points to a leak" in diagnose_full_heap(scene="leak", live=42, step=256, count=50)
    assert "steady" in diagnose_full_heap(scene="recent", live=50, count=40)


@pytest.mark.parametrize("limit, advice", cases([], [
    (180, "raise its memory limit from 180 to 256 MB, and only then -Xmx to 128 MB"),
    (240, "raise -Xmx to 112 MB, which its memory limit of 240 MB can hold")]))
def test_the_heap_that_is_advised_fits_the_cgroup(limit, advice):
    with Cgroup("memory") as pod, Cgroup("memory", pod) as container:
        pod.set_memory_limit(limit)
        assert advice in diagnose_full_heap(container.prefix, scene="recent", live=50, count=20)


COMMANDS = {
    "histogram": (["GC.class_histogram"], "less often"),
    "heap-dump": (["GC.heap_dump", "-overwrite", "heap.hprof"], "out of service"),
    "gc-roots": (["JFR.dump", "path-to-gc-roots=true", "filename=roots.jfr"], "path-to-gc-roots"),
}


@pytest.mark.parametrize("name, load", cases(
    [], [(name, load) for name in COMMANDS for load in ("idle", "saturated")]))
def test_an_operation_from_outside_is_charged_to_its_process(name, load):
    """The control attaches too, but asks for nothing that stops the JVM."""
    command, advice = COMMANDS[name]
    flags = [*heap(400), "-XX:StartFlightRecording:settings=profile"]

    def jcmd(*words):
        with Process([*stage.cgroup.prefix, java("21", "jcmd"), jvm.pid, *words]) as client:
            assert client.wait(60) == 0
    with Stage("21", {}) as stage:
        jvm = stage.jvm("GcCauses", flags, scene="leak", live=200, size=1, step=64, pause=100)
        control = diagnose(stage, jvm, load, lambda: jcmd("VM.uptime"))
        assert "operation" not in [each["kind"] for each in control["problems"]]
        check_ranked_first(diagnose(stage, jvm, load, lambda: jcmd(*command)), "operation",
                           "^jcmd$", advice)
