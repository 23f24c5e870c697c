"""A wait is `throttled` exactly while a quota held the thread. Run these on eight CPUs too."""
import os
import signal
import threading
import time

import pytest

from harness import Cgroup, MS, trace_json
from harness.checks import show, time_by_cause
from harness.faults import NO_PERIODIC_SAFEPOINTS, Neighbour, Stage, two_cpus
from harness.matrix import cases
from harness.process import CPUS, on_cpus
from harness.stalls import observe


def describe(spent):
    return f"throttled for {spent['throttled'] / MS:.1f} ms, queued {spent['runqueue'] / MS:.1f}"


def move_around(stage, tid):
    """Every 70 ms, to the next CPU."""
    done = threading.Event()

    def move():
        turn = 0
        while not done.wait(0.07):
            turn += 1
            os.sched_setaffinity(tid, {CPUS[turn % len(CPUS)]})
    mover = threading.Thread(target=move)
    mover.start()
    stage.callback(mover.join)
    stage.callback(done.set)


def test_a_thread_that_resumes_on_another_cpu_was_throttled_all_along(figure):
    two_cpus()
    with Stage("17", {}) as stage:
        limited = stage.enter_context(Cgroup("cpu", stage.cgroup, "limited"))
        jvm = stage.jvm("Spinners", pause=5)
        worker = jvm.tid("worker-0")
        limited.add_thread(worker)
        limited.set_quota(10)
        stage.callback(limited.set_quota, None)
        move_around(stage, worker)
        with trace_json(jvm) as tracer:
            slow = tracer.collect(15, lambda safepoint: safepoint["reach_ns"] > 30 * MS)
    spent = time_by_cause(slow, {worker})
    figure(describe(spent))
    assert spent["throttled"] > 5 * spent["runqueue"]


@pytest.mark.parametrize("sleeper", cases(["thread"], ["process"]))
def test_a_task_that_wakes_into_a_throttle_does_not_hide_its_beginning(sleeper, figure):
    """From Linux 6.18 that task stamps the queue anew. It does so 20 ms before each refill."""
    with Stage("17", {}) as stage:
        # Not below the stage's cgroup, which has the tracer: version 2 allows only one of the two.
        pod = stage.enter_context(Cgroup("cpu"))
        pod.set_weight(50)
        jvm = stage.jvm("StallTicker", NO_PERIODIC_SAFEPOINTS, cgroup=pod, gated=True, pause=0,
                        count=10_000, nap=80 if sleeper == "thread" else 0)
        jvm.pin({CPUS[-1]})
        if sleeper == "process":
            stage.enter_context(
                Neighbour("sidecar", "interrupt", [0, 0.08], [*pod.prefix, *on_cpus(CPUS[-1])]))
        pod.set_quota(30)
        stage.callback(pod.set_quota, None)
        observed = observe(stage, jvm, during=lambda: time.sleep(1.5))
    spent = time_by_cause(observed.stalls())
    figure(describe(spent))
    assert spent["throttled"] > 5 * spent["runqueue"], observed.shown


@pytest.mark.parametrize("new_quota", cases([2000], [None]))
def test_a_throttle_that_ended_before_its_refill_takes_no_later_wait(new_quota, figure):
    free, crowded = two_cpus()
    with Stage("17", {}) as stage:
        pod = stage.enter_context(Cgroup("cpu", stage.cgroup, "pod"))
        jvm = stage.jvm("Spinners", NO_PERIODIC_SAFEPOINTS, cgroup=pod, workers=0, request="none")
        vm_thread = jvm.tid("VM Thread")
        jvm.pin({free})
        jvm.pin({crowded}, [vm_thread])
        os.sched_setscheduler(vm_thread, os.SCHED_BATCH, os.sched_param(0))
        stage.enter_context(Neighbour("batch-job", "burn", [], [*pod.prefix, *on_cpus(crowded)]))
        stage.callback(pod.set_quota, None)
        with trace_json(jvm) as tracer:
            for _ in range(4):
                # Several throttles between two looks make the queue's sum too large to go by.
                for _ in range(3):
                    before = pod.throttled_ns()
                    while pod.throttled_ns() == before:
                        pod.set_quota(1, 1000)
                        time.sleep(0.03)
                        pod.set_quota(new_quota, 1000)
                time.sleep(0.01)
                seen, before = len(tracer.safepoints()), pod.throttled_ns()
                jvm.signal(signal.SIGQUIT)
                tracer.collect(seen + 2)
                assert pod.throttled_ns() == before
            safepoints = tracer.safepoints()
    spent = time_by_cause(safepoints)
    figure(describe(spent))
    assert spent["runqueue"] and not spent["throttled"], "\n".join(map(show, safepoints[:2]))


@pytest.mark.matrix
def test_a_quota_that_is_lifted_was_still_the_cause():
    with Stage("17", {}) as stage:
        limited = stage.enter_context(Cgroup("cpu", stage.cgroup, "limited"))
        jvm = stage.jvm("Spinners", pause=5)
        worker = jvm.tid("worker-0")
        limited.add_thread(worker)
        with trace_json(jvm) as tracer:
            limited.set_quota(1, 1000)
            time.sleep(0.4)
            limited.set_quota(None)
            slow = tracer.collect(1, lambda safepoint: safepoint["reach_ns"] > 100 * MS)
    for verdict in (safepoint["verdict"] for safepoint in slow):
        assert (verdict["cause"], verdict["tid"]) == ("throttled", worker), verdict
        assert limited.name in verdict["detail"] and "(-" not in verdict["detail"]
