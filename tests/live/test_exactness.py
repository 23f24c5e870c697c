"""On busy JVMs with no planted fault, the tracer agrees with the JVM's own log."""
import itertools
import os
import statistics
import zipfile

import pytest

from harness import (COLLECTORS, CannotRun, Cgroup, Jvm, MS, Tracer, java, scratch, trace_json)
from harness.checks import check_equals_log, check_paths, unexplained_share
from harness.faults import Stage, two_cpus
from harness.matrix import MODERN_JDKS, cases
from harness.safepoint_log import last_awaited, traced_safepoints


def trace_requests(jvm):
    """Returns the tracer's safepoints, its summary, the log, and the range that was traced."""
    with trace_json(jvm) as tracer:
        covered = jvm.make_requests()
        return tracer.stop().safepoints(), tracer.summary, jvm.logged(), covered


def hide_log(jvm):
    """Gives the log a name that the tracer cannot guess, so that it cannot copy from it."""
    jvm.log_path = jvm.log_path.rename(jvm.log_path.with_name("hidden"))


@pytest.mark.parametrize("jdk", cases(["17", "21", "25"], MODERN_JDKS))
def test_every_safepoint_equals_the_log(jdk, figure, matrix):
    count = 5000 if matrix else 2000
    with Jvm("Mixed", jdk, ["-Xmx128m"], gated=True, count=count, pause=0) as jvm:
        hide_log(jvm)
        safepoints, summary, logged, covered = trace_requests(jvm)
    figure(f"{len(safepoints)} safepoints, {summary['lost_events']} events lost")
    assert not any(safepoint.get("log_matched") for safepoint in safepoints)
    check_equals_log(safepoints, logged, covered)
    assert summary["lost_events"] == 0
    assert summary["safepoints"] == len(safepoints)
    assert summary["total_ns"] == sum(safepoint["total_ns"] for safepoint in safepoints)
    assert summary["max_reach_ns"] == max(safepoint["reach_ns"] for safepoint in safepoints)
    assert summary["delay_ns"] == sum(safepoint["delay_ns"] for safepoint in safepoints)


@pytest.mark.parametrize("jdk", ["8", "8-stripped", "11"])
def test_old_jdks_miss_none_and_come_close_to_the_log(jdk, figure):
    """They keep no end stamp in memory, so the probes' own clock readings stand in."""
    with Jvm("Mixed", jdk, ["-Xmx128m"], gated=True, count=400, pause=1) as jvm:
        safepoints, summary, logged, covered = trace_requests(jvm)

    def errors(first, field):
        pairs = zip(safepoints, logged[first:])
        return [abs(ours[field] - theirs[field]) for ours, theirs in pairs]
    first = min(range(covered[0] + 1), key=lambda first: sum(errors(first, "total_ns")))
    assert first + len(safepoints) > covered[-1] and summary["lost_events"] == 0
    for field in "reach_ns", "total_ns":
        percentiles = statistics.quantiles(errors(first, field), n=100)
        figure(f"{field} off by {percentiles[49]:.0f} (median), {percentiles[94]:.0f} (p95)")
        assert percentiles[94] < MS / 10
    assert "FindDeadlocks" in {safepoint.get("operation") for safepoint in safepoints}
    check_paths(safepoints)


@pytest.mark.parametrize("workload", cases(["Mixed"], ["Yielders"]))
def test_the_last_awaited_thread_agrees_with_the_trace_log(workload, figure, matrix):
    enough = 1500 if matrix else 400
    with Stage("26", {}) as stage:
        jvm = stage.jvm(workload, ["-XX:+UseSerialGC", "-Xmx128m"], log="trace", pause=2)
        # A thread that yields is late only if another process takes its CPU.
        if workload == "Yielders":
            jvm.pin(set(two_cpus()))
            for cpu in two_cpus():
                stage.hog("batch-job", cpu)
        with trace_json(jvm) as tracer:
            tracer.collect(enough, lambda safepoint: safepoint["reach_ns"] > 2 * MS, 100)
            traced = {(ours["reach_ns"], ours["total_ns"]): ours
                      for ours in tracer.stop().safepoints()}
        outcomes = []
        for logged, lines in traced_safepoints(jvm.log_path):
            ours, truth = traced.get((logged["reach_ns"], logged["total_ns"])), last_awaited(lines)
            if ours and truth:
                arrivals = [(thread["arrive_ns"], thread["tid"]) for thread in ours["threads"]
                            if thread["waited_for"] and "arrive_ns" in thread]
                outcomes.append((logged["reach_ns"], max(arrivals, default=(0, 0))[1] in truth))
    shares = {}
    for threshold_ms in 2, 0.2:
        agreed = [right for reach_ns, right in outcomes if reach_ns > threshold_ms * MS]
        shares[threshold_ms] = statistics.mean(agreed)
        figure(f">{threshold_ms} ms: {sum(agreed)} of {len(agreed)} ({shares[threshold_ms]:.1%})")
        assert len(agreed) > enough / 2
    assert shares[2] >= 0.99 and shares[0.2] >= 0.97


@pytest.mark.parametrize("collector, jdk", cases(
    [("G1", "17"), ("Z", "26")],
    itertools.product(COLLECTORS, MODERN_JDKS)))
def test_under_one_percent_of_delay_is_unexplained(collector, jdk, figure, matrix):
    flags = [COLLECTORS[collector], "-Xmx128m", *["-Xmn12m"] * (collector != "Z")]
    with Jvm("Mixed", jdk, flags, pause=10) as jvm, trace_json(jvm) as tracer:
        tracer.collect(100 if matrix else 40, lambda safepoint: safepoint.get("operation") not in (
            "FindDeadlocks", "Cleanup", "ICBufferFull"))
        summary = tracer.stop().summary
    share = unexplained_share(summary)
    figure(f"{share:.2%} of {summary['delay_ns'] / MS:.0f} ms unexplained")
    assert share < 0.01


@pytest.fixture(scope="module")
def jdk_sources():
    """The class library's java.util, which nobody wrote for these tests."""
    archive = os.path.realpath(java("21") + "/../../lib/src.zip")
    if not os.path.exists(archive):
        raise CannotRun(f"{archive} is missing")
    with scratch() as directory, zipfile.ZipFile(archive) as sources:
        names = [name for name in sources.namelist() if name.startswith("java.base/java/util/")]
        sources.extractall(directory, names)
        yield directory / "java.base"


@pytest.mark.parametrize("collector", cases(["G1"], COLLECTORS))
def test_javac_under_a_quota_is_explained(collector, jdk_sources, figure):
    with Cgroup("cpu") as cgroup, scratch() as output:
        cgroup.set_quota(30, 50)
        javac = [java("21", "javac"), f"-J{COLLECTORS[collector]}", "-J-Xmx300m",
                 "-J-XX:ActiveProcessorCount=4", "-J-XX:TieredStopAtLevel=1", "-nowarn",
                 "--patch-module", f"java.base={jdk_sources}", "-d", output,
                 *jdk_sources.rglob("*.java")]
        with Tracer("stat", "--json", "-o", output / "result", "--", *cgroup.prefix, *javac) as run:
            assert run.wait(120) == 0, run.stderr
            run.stdout_path = output / "result"
            summary, (diagnosis,) = run.summary, run.records("diagnosis")
    share = unexplained_share(summary)
    figure(f"{share:.2%} of {summary['delay_ns'] / MS:.0f} ms unexplained, "
           f"in {summary['safepoints']} safepoints")
    assert share < 0.01
    # A concurrent collector's pauses are too short for a throttle to be sure to meet one.
    assert collector in ("Z", "Shenandoah") or summary["causes"]["throttled"] > 0
    assert any(problem["kind"] == "cpu-quota" for problem in diagnosis["problems"]), diagnosis
