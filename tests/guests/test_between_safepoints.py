"""Stalls on one kernel and architecture. The scenes are the live tests', with slower clocks."""
import re
import time

import pytest

from harness import Cgroup, MS
from harness.matrix import cases
from harness.problems import check_ranked_first
from harness.stalls import observe, stage

INTERPRETED = ["-Xint", "-XX:+UseSerialGC"]


@pytest.mark.parametrize("jdk, lock, kind", cases(
    [("17", "monitor", "monitor")],
    [("17", "reentrant", "lock"), ("21", "class", "class-init"), ("26", "monitor", "monitor"),
     ("8-stripped", "monitor", "monitor")]))
def test_a_wait_for_a_lock_has_its_victims_stack_and_its_holders(jdk, lock, kind):
    with stage(jdk) as staged:
        jvm = staged.jvm("StallLocks", INTERPRETED, gated=True, count=2, lock=lock, slow="sleep",
                         millis=1000)
        observed = observe(staged, jvm, linger=1)
    stalls = [stall for stall in observed.stalls(kind) if stall["total_ns"] > 500 * MS]
    assert len(stalls) == 2, observed.shown
    for stall in stalls:
        verdict = stall["verdict"]
        assert (verdict["thread"], verdict["cause"], verdict["method"]) == \
            ("refresher", "asleep", "StallLocks.fetchPrices"), stall
        assert stall["threads"][0]["method"].startswith("StallLocks."), stall
    check_ranked_first(observed.diagnosis, "contention")


@pytest.mark.matrix
def test_a_quota_is_found_with_no_safepoint():
    with stage() as staged:
        pod = staged.enter_context(Cgroup("cpu"))
        jvm = staged.jvm("StallTicker", INTERPRETED, cgroup=pod, gated=True, pause=0, count=10_000)
        pod.set_quota(30)
        staged.callback(pod.set_quota, None)
        observed = observe(staged, jvm, during=lambda: time.sleep(3), linger=1)
    assert observed.stalls("host"), observed.shown
    check_ranked_first(observed.diagnosis, "cpu-quota", re.escape(pod.name))


@pytest.mark.matrix
@pytest.mark.parametrize("planted", [True, False])
def test_the_penalty_for_going_over_memory_high(planted):
    with stage() as staged:
        memory = staged.enter_context(Cgroup("memory"))
        jvm = staged.jvm("StallTicker", [*INTERPRETED, "-Xms200m", "-Xmn150m"], memory.prefix,
                         gated=True, pause=0, count=10_000, job="allocate")
        if planted:
            memory.write("memory.high", memory.memory_bytes())
        staged.callback(memory.write, "memory.high", "max")
        observed = observe(staged, jvm, during=lambda: time.sleep(5), linger=1)
    if planted:
        check_ranked_first(observed.diagnosis, "memory-pressure", re.escape(memory.name))
    else:
        assert "memory-pressure" not in [each["kind"] for each in observed.diagnosis["problems"]]
