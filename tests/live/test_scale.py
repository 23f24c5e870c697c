"""What a trace costs follows the trouble, and one JVM's trouble is no other's."""
import contextlib
import re
import time

import pytest

from harness import MS, Jvm, Tracer, bpf, of_type
from harness.checks import check_equals_log
from harness.scale import check_other_cpus_write_no_records, stopped


def test_cpus_that_a_stuck_jvm_does_not_use_write_no_records(figure):
    check_other_cpus_write_no_records(figure)


def ring_takes_no_more(tracer):
    share = bpf.ring_share(tracer)
    time.sleep(0.3)
    return bpf.ring_share(tracer) == share > 0.5


def test_a_quiet_jvm_beside_a_storm_keeps_every_verdict(figure):
    with Jvm("Crowd", "21", threads=2000, nap=20, pause=0) as storm, \
            Jvm("Spinners", "25", workers=0, gated=True, count=40, pause=5) as quiet, \
            Tracer("trace", "--json", "-p", f"{storm.pid},{quiet.pid}") as tracer:
        # The storm has the ring to itself until that takes no more of it.
        with stopped(tracer):
            storm.wait_for(lambda: ring_takes_no_more(tracer), "a full ring", 60)
            covered = quiet.make_requests()
        storm.kill()
        summary = tracer.stop().summary
        safepoints = [each for each in tracer.records("safepoint") if each["pid"] == quiet.pid]
        figure(f"{sum('verdict' in each for each in safepoints)} of the quiet JVM's "
               f"{len(quiet.logged())} safepoints have a verdict; "
               f"{summary['lost_events']} events lost")
        assert summary["lost_events"] > 0
        assert all(each["complete"] and "verdict" in each for each in safepoints)
        check_equals_log(safepoints, quiet.logged(), covered)


@pytest.fixture(scope="module")
def idle_jvms():
    """Their PIDs. Beside so many, a quiet JVM's turn comes only every two seconds."""
    with contextlib.ExitStack() as stack:
        yield ",".join(str(stack.enter_context(Jvm(
            "Spinners", "25", ["-XX:+UseSerialGC", "-Xmx16m"], workers=0, request="none")).pid)
            for _ in range(40))


def traced_among(others, jvm):
    with Tracer("trace", "--json", "-p", f"{others},{jvm.pid}") as tracer:
        time.sleep(1.5)
        jvm.release()
        jvm.wait_until_done()
        time.sleep(0.3)
        return [each for each in tracer.stop().records() if each.get("pid") == jvm.pid]


@pytest.mark.matrix
def test_a_quiet_jvm_among_many_has_its_pauses_joined_to_its_log(idle_jvms):
    with Jvm("Spinners", "25", workers=0, gated=True, count=4, pause=2500) as jvm:
        safepoints = of_type(traced_among(idle_jvms, jvm), "safepoint")
    assert len(safepoints) >= 4 and all(each["log_matched"] for each in safepoints), safepoints


@pytest.mark.matrix
def test_a_jvm_at_rest_among_many_is_looked_at_as_soon_as_it_stirs(idle_jvms):
    """Only a look during the wait finds the holder's method."""
    with Jvm("StallLocks", "25", gated=True, count=4, lock="reentrant", slow="sleep", millis=250,
             pause=2500) as jvm:
        stalls = of_type(traced_among(idle_jvms, jvm), "stall")
    assert [stall["verdict"].get("method") for stall in stalls
            if stall.get("total_ns", 0) > 200 * MS] == ["StallLocks.fetchPrices"] * 4


def filters_are_set(tracer):
    """Those of the programs' variables that every switch and wake-up on the host has to pass."""
    filters = []
    with bpf.maps_of(tracer) as maps:
        for each in (each for each in maps if each.name.endswith(".bss")):
            (dump,) = bpf.bpftool("map", "dump", "id", each.id)
            filters += [value for variable in dump["formatted"]["value"][".bss"]
                        for name, value in variable.items() if name.endswith("_filter")]
    return bool(re.search("[1-9]", str(filters)))


@pytest.mark.own_pids
@pytest.mark.matrix
def test_a_jvm_that_has_gone_leaves_nothing_in_the_filters():
    with Tracer("trace", "--json", "--all") as tracer:
        with Jvm("Spinners", workers=0, pause=1):
            tracer.collect(1)
            assert filters_are_set(tracer)
        tracer.wait_for(lambda: not filters_are_set(tracer), "the filters to clear", 5, 0.1)
