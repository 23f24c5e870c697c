"""A safepoint of seconds, with thousands of switches, keeps its sums and its neighbours."""
import os
import re

import pytest

from harness import MS, kernel, trace_json
from harness.checks import show, time_by_cause, verdicts_of
from harness.faults import Stage, loop_flags, two_cpus
from harness.process import on_cpus


def loop_beside(stage, actions, nice, **arguments):
    """A loop with no poll, on one CPU with a neighbour for each action. Returns JVM and thread."""
    free, crowded = two_cpus()
    jvm = stage.jvm("Ledger", loop_flags(stage.jdk, False), gated=True, **arguments)
    worker = jvm.tid("worker-3")
    jvm.pin({free})
    jvm.pin({crowded}, [worker])
    for action in actions:
        stage.neighbour("batch-job", *action, prefix=on_cpus(crowded))
    os.setpriority(os.PRIO_PROCESS, worker, nice)
    return jvm, worker


def test_running_and_waiting_agree_with_the_scheduler(figure):
    with Stage("17", {}) as stage:
        jvm, worker = loop_beside(stage, [("interrupt", 50e-6, 50e-6)], 10, millis=400, pause=1)
        with trace_json(jvm) as tracer:
            before = kernel.schedstat(worker)
            jvm.release()
            safepoints = tracer.collect(1, lambda safepoint: safepoint["total_ns"] > 500 * MS, 20)
            ran, waited, switches = (b - a for a, b in zip(before, kernel.schedstat(worker)))
    spent = time_by_cause(safepoints, {worker})
    share, true_share = spent["runqueue"] / spent.total(), waited / (ran + waited)
    figure(f"waited for {share:.1%} of the time; by schedstat {true_share:.1%}")
    assert switches > 2048 and true_share > 0.2
    assert abs(share - true_share) < 0.1, show(safepoints[0])


@pytest.mark.matrix
def test_a_long_wait_keeps_its_neighbour(figure):
    with Stage("17", {}) as stage:
        jvm, _ = loop_beside(stage, [("interrupt", 200e-6, 10e-6)] * 2, 19, millis=40, pause=1)
        with trace_json(jvm) as tracer:
            jvm.release()
            (safepoint, *_) = tracer.collect(1, lambda each: each["total_ns"] > 1300 * MS)
    (wait,) = (each for each in verdicts_of(safepoint) if each["cause"] == "runqueue")
    number, unit = re.search(r"batch-job \(.*?([\d.]+) (m?s)\)", wait["detail"]).groups()
    share = float(number) * (MS if unit == "ms" else 1000 * MS) / wait["thread_ns"]
    figure(f"the neighbour has {share:.0%} of a wait of {wait['thread_ns'] / MS:.0f} ms")
    assert share > 0.8, show(safepoint)
