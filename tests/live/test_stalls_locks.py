"""Monitors, locks and class initialisation: who waited, who held it, and what that one did."""
import time

import pytest

from harness import JDKS, MS, Tracer, of_type
from harness.kernel import undisturbed
from harness.matrix import cases
from harness.problems import check_advice, check_ranked_first
from harness.stalls import as_run, check_felt, check_silent, observe, stage

LOCKS = {
    "monitor": ("monitor", "StallLocks$OrderCache"),
    "chain": ("monitor", "StallLocks$OrderCache"),
    "reentrant": ("lock", "java.util.concurrent.locks.ReentrantLock"),
    "readers": ("lock", "java.util.concurrent.locks.ReentrantReadWriteLock"),
    "class": ("class-init", "StallLocks$Tariffs"),
}
CAUSES = {"spin": "running", "sleep": "asleep", "socket": "asleep"}
WAITERS = {"requester", "waiter-0", "waiter-1"}
ROUNDS = 4


@undisturbed
def contend(jdk, flags=(), **arguments):
    with stage(jdk) as staged:
        jvm = staged.jvm("StallLocks", flags, gated=True, count=ROUNDS, **arguments)
        observed = observe(staged, jvm)
        return observed, as_run(observed, jvm)


def check_contention(observed, lock, slow, figure):
    kind, subject = LOCKS[lock]
    stalls = [stall for stall in observed.stalls(kind) if stall["total_ns"] > 100 * MS]
    assert len(stalls) == ROUNDS, observed.shown
    for stall in stalls:
        verdict = stall["verdict"]
        assert stall["subject"] == subject, stall
        assert {thread["name"] for thread in stall["threads"]} >= WAITERS, stall
        assert all(thread["method"].startswith("StallLocks.") for thread in stall["threads"]), stall
        assert (verdict["thread"], verdict["cause"]) == ("refresher", CAUSES[slow]), stall
        # Readers leave no trace in a lock: one is known only once it has woken the writer.
        if lock != "readers":
            assert verdict["method"] == "StallLocks.fetchPrices", stall
        assert [holder["name"] for holder in stall["holders"]] == \
            ["middleman"] * (lock == "chain") + ["refresher"], stall
    check_felt(observed, "requester", figure)
    check_ranked_first(observed.diagnosis, "contention", "PriceList" if lock == "chain" else
                       subject.rpartition("$")[2])


@pytest.mark.parametrize("jdk, lock, slow", cases(
    [("8-stripped", "monitor", "socket"), ("25", "chain", "spin"), ("21", "class", "sleep"),
     ("17", "readers", "spin")],
    [(jdk, lock, slow) for jdk in JDKS for lock in LOCKS for slow in CAUSES
     if slow == "spin" or lock in ("monitor", "reentrant")]))
def test_a_wait_for_a_lock_names_its_holder_and_where_that_was(jdk, lock, slow, figure):
    check_contention(contend(jdk, lock=lock, slow=slow)[0], lock, slow, figure)


@pytest.mark.parametrize("jdk, flags", cases(
    [("25", "-XX:+UseZGC -XX:+UseCompactObjectHeaders")],
    [("17", "-XX:+UseZGC"), ("21", "-XX:+UseZGC"), ("25", "-XX:+UseShenandoahGC"),
     ("11", "-XX:-UseCompressedOops"), ("26", "-XX:+UseCompactObjectHeaders"), ("17", "-Xmx33g")]))
@pytest.mark.parametrize("lock", cases(["reentrant"], ["monitor"]))
def test_locks_are_read_in_every_form_of_heap(jdk, flags, lock, figure):
    check_contention(contend(jdk, flags.split(), lock=lock, slow="sleep")[0], lock, "sleep", figure)


@pytest.mark.parametrize("lock", cases(["monitor"], ["reentrant", "class"]))
def test_doing_the_slow_part_outside_the_lock_gives_the_time_back(lock, figure):
    def run(planted):
        observed, result = contend("17", lock=lock, slow="sleep", inside=planted)
        assert planted or not observed.stalls(LOCKS[lock][0]), observed.shown
        return result
    check_advice(run, "contention", advice="out of the lock|before the load", report=figure)


def waits_for_locks(tracer):
    return [stall for stall in tracer.records("stall") if stall["kind"] != "host"]


@pytest.mark.parametrize("jdk, locks, before", cases(
    [("21", "monitors", False), ("11", "locks", True)],
    [(jdk, locks, before) for jdk in JDKS for locks in ("monitors", "locks")
     for before in (False, True)]))
def test_a_deadlock_is_reported_while_it_lasts_with_its_cycle(jdk, locks, before):
    with stage(jdk) as staged:
        jvm = staged.jvm("StallLocks", gated=True, count=1, deadlock=locks)
        if before:
            jvm.release()
            jvm.wait_until_done()
            time.sleep(0.1)
        with Tracer("stat", "--json", "-p", jvm.pid) as tracer:
            jvm.release()
            (stall,) = tracer.wait_for(lambda: waits_for_locks(tracer), "a report")
            tracer.wait_for(lambda: waits_for_locks(tracer)[-1]["open_ns"] >= 1000 * MS, "a second")
            (diagnosis,) = tracer.stop().records("diagnosis")
    assert stall["deadlock"] and not stall["complete"], stall
    assert not before or stall["open_ns"] < 1000 * MS, stall
    assert sorted(holder["name"] for holder in stall["holders"] if holder["deadlocked"]) == \
        sorted(thread["name"] for thread in stall["threads"]) == ["transfer-0", "transfer-1"], stall
    assert all(holder["method"].startswith("StallLocks.with") for holder in stall["holders"]), stall
    assert diagnosis["state"] == "stuck" and "one order" in diagnosis["problems"][0]["advice"]


def test_a_long_wait_is_reported_while_open_and_counted_once():
    with stage() as staged:
        jvm = staged.jvm("StallLocks", gated=True, count=1, slow="sleep", millis=1400)
        observed = observe(staged, jvm)
    while_open, ended = [stall for stall in of_type(observed.records, "stall")
                         if stall["kind"] == "monitor"]
    assert while_open["open_ns"] >= 1000 * MS and "deadlock" not in while_open
    assert while_open["verdict"]["method"] == ended["verdict"]["method"] == "StallLocks.fetchPrices"
    assert observed.diagnosis["state"] == "problem"
    assert observed.diagnosis["problems"][0]["count"] == 1, observed.shown


@pytest.mark.parametrize("jdk", cases(["17"], JDKS))
def test_waiting_for_work_is_no_stall(jdk):
    @undisturbed
    def run():
        with stage(jdk) as staged:
            flags = ["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"]
            return observe(staged, staged.jvm("StallIdlers", flags, gated=True, count=35))
    check_silent(run())
