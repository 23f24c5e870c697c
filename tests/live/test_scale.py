"""What a trace costs follows the trouble, and one JVM's trouble is no other's."""
import pytest

from harness import Jvm, Tracer, bpf
from harness.checks import check_equals_log
from harness.scale import check_other_cpus_write_no_records, stopped

CACHE_LINE = 64


def test_cpus_that_a_stuck_jvm_does_not_use_write_no_records(figure):
    check_other_cpus_write_no_records(figure)


def test_a_quiet_jvm_beside_a_storm_keeps_every_verdict(figure):
    with Jvm("Crowd", "21", threads=2000, nap=20, pause=0) as storm, \
            Jvm("Spinners", "25", workers=0, gated=True, count=100, pause=5) as quiet, \
            Tracer("trace", "--json", "-p", f"{storm.pid},{quiet.pid}") as tracer:
        # The storm has the ring to itself until that takes no more of it.
        with stopped(tracer):
            storm.wait_for(lambda: bpf.ring_share(tracer) > 0.7, "a full ring", 60, 0.1)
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


def lines_in_use(tracer):
    """Of the programs' variables, among them the filters that every switch and wake-up passes."""
    with bpf.maps_of(tracer) as maps:
        variables = b"".join(bpf.lookup(each) for each in maps if each.name.endswith(".bss"))
    return sum(any(variables[at:at + CACHE_LINE]) for at in range(0, len(variables), CACHE_LINE))


@pytest.mark.own_pids
@pytest.mark.matrix
def test_jvms_that_have_gone_leave_nothing_in_the_filters():
    def come_and_go(count):
        for _ in range(count):
            with Jvm("Spinners", workers=0, parked=40, pause=1) as jvm:
                tracer.collect(1, lambda safepoint: safepoint["pid"] == jvm.pid)

    with Tracer("trace", "--json", "--all") as tracer:
        come_and_go(2)
        before = lines_in_use(tracer)
        come_and_go(10)
        tracer.wait_for(lambda: lines_in_use(tracer) <= before, "the filters to clear", 5, 0.1)
