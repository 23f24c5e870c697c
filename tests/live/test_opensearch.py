"""A real server is told to raise its heap when that is too small, and only then."""
import pytest

from harness import MS, Tracer
from harness.faults import Stage
from harness.opensearch import OpenSearch
from harness.problems import check_ranked_first

pytestmark = pytest.mark.matrix


def diagnose(heap_mb, collector, figure):
    with Stage("21", {}) as stage, \
            OpenSearch(heap_mb, collector, prefix=stage.cgroup.prefix, documents=250_000,
                       users=250_000, buckets=10_000) as server, \
            Tracer("stat", "--json", "-p", server.pid) as tracer:
        times = sorted(request.ns for request in server.load(10, per_second=30))
        (diagnosis,) = tracer.stop().records("diagnosis")
    figure(f"lost {diagnosis['lost_ns'] / diagnosis['duration_ns']:.1%}, "
           f"{[(each['kind'], each['ns'] // MS) for each in diagnosis['problems']]}; "
           f"the client's 90th percentile was {times[len(times) * 9 // 10] // MS} ms")
    return diagnosis


@pytest.mark.parametrize("collector, heap_mb", [("G1", 104), ("Parallel", 125)])
def test_a_small_heap_is_the_first_problem(collector, heap_mb, figure):
    check_ranked_first(diagnose(heap_mb, collector, figure), "heap-full", advice="raise -Xmx")


@pytest.mark.parametrize("collector", ["G1", "Parallel"])
def test_a_gigabyte_is_enough(collector, figure):
    problems = diagnose(1024, collector, figure)["problems"]
    assert not [each for each in problems if "-Xmx" in each.get("advice", "")], problems
