"""In a collection the path follows the worker that has the work, whichever finishes last."""
import itertools
import os
import signal
import statistics

import pytest

from harness import COLLECTORS, MS, trace_json
from harness.faults import Stage, two_cpus
from harness.matrix import cases

FLAGS = ["-Xms200m", "-Xmx200m", "-Xmn150m", "-XX:SurvivorRatio=2", "-XX:+AlwaysPreTouch",
         "-XX:ParallelGCThreads=2", "-XX:-UseDynamicNumberOfGCThreads"]


def next_collections(tracer, count):
    seen = len(tracer.collect(1, is_collection)) + 1
    return tracer.collect(seen + count, is_collection)[seen:]


def is_collection(safepoint):
    return safepoint["total_ns"] > 10 * MS


@pytest.mark.parametrize("collector, jdk", cases(
    [("G1", "21")], itertools.product(["G1", "Parallel"], ["8", "11", "17", "21", "25", "26"])))
def test_a_serial_copy_is_the_same_work_whichever_worker_is_starved(collector, jdk, figure):
    """The idle worker's waits are no delay, and its spinning does not hide the busy one's."""
    free, crowded = two_cpus()
    with Stage(jdk, {}) as stage:
        jvm = stage.jvm("LongList", [COLLECTORS[collector], *FLAGS], request="none", thousands=1500)
        tracer = stage.enter_context(trace_json(jvm))
        tracer.collect(1, is_collection)
        starved = sorted(jvm.tids(r"((Par)?GC Thread|GC task thread|Gang worker)#.*"))[1]
        jvm.pin({free})
        jvm.pin({crowded}, [starved])
        os.setpriority(os.PRIO_PROCESS, starved, 5)
        hog, shares = stage.hog("batch-job", crowded), []
        # In turns, since a virtual machine changes speed.
        for _ in range(4):
            os.kill(hog.pid, signal.SIGSTOP)
            copy_ns = min(each["total_ns"] for each in next_collections(tracer, 3))
            os.kill(hog.pid, signal.SIGCONT)
            shares += [each["work_ns"] / copy_ns for each in next_collections(tracer, 8)]
    shares.sort()
    figure(f"work is {shares[0]:.2f} to {shares[-1]:.2f} of the undisturbed copy, "
           f"median {statistics.median(shares):.2f}")
    assert statistics.mean(0.6 < share < 1.6 for share in shares) >= 0.9, shares
