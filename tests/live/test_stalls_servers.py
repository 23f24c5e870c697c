"""Stalls on real servers, and among thousands of threads."""
import os
import re
import signal
import subprocess
import threading
import time

import pytest

from harness import Cgroup, MS, Tracer, of_type
from harness.matrix import cases
from harness.opensearch import OpenSearch
from harness.problems import check_ranked_first
from harness.stalls import check_silent, observe, overlap, span_of, stage, united
from harness.tomcat import tomcat

MOST_MEMORY_KB = 32 << 10


@pytest.mark.parametrize("trouble", cases(["monitor"], ["quota"]))
def test_two_thousand_threads(trouble, figure):
    with stage() as staged:
        cgroup = staged.enter_context(Cgroup("cpu", staged.cgroup, "pod"))
        jvm = staged.jvm("StallCrowd", cgroup=cgroup, monitor=trouble == "monitor", pause=200)
        cgroup.set_quota(50 if trouble == "quota" else None)
        staged.callback(cgroup.set_quota, None)
        seconds = 2 if trouble == "monitor" else 6
        with Tracer("trace", "--json", "-p", jvm.pid, prefix=staged.cgroup.prefix) as tracer:
            time.sleep(seconds)
            memory_kb = tracer.status("VmHWM")
            records = tracer.stop().records()
    stalls, (diagnosis,) = of_type(records, "stall"), of_type(records, "diagnosis")
    figure(f"{len(stalls)} stalls of up to {max(stall['thread_count'] for stall in stalls)} "
           f"threads, {memory_kb >> 10} MB")
    assert memory_kb < MOST_MEMORY_KB and not of_type(records, "summary")[0]["lost_events"]
    assert len(stalls) < 20 * seconds and all(len(stall["threads"]) <= 64 for stall in stalls)
    assert max(stall["thread_count"] for stall in stalls) > 200
    assert all("verdict" in safepoint for safepoint in of_type(records, "safepoint")
               if safepoint["complete"])
    check_ranked_first(diagnosis, *(("contention", "Turnstile") if trouble == "monitor" else
                                    ("cpu-quota", re.escape(cgroup.name))))


@pytest.mark.matrix
def test_tomcat_is_healthy_under_a_light_load_and_short_of_cpu_when_saturated():
    def traced(connections):
        command = [*staged.cgroup.prefix, "wrk", "-t1", f"-c{connections}", "-d3s", url]
        return observe(staged, pid, during=lambda: subprocess.run(command, check=True))
    with stage() as staged, tomcat(staged.cgroup.prefix) as (pid, url):
        for connections in 200, 200, 1:
            traced(connections)
        check_silent(traced(1))
        saturated = traced(200)
    check_silent(saturated)
    assert saturated.diagnosis["queued_ns"] > saturated.diagnosis["duration_ns"]


def serve(staged, server, meanwhile=lambda: None, per_second=30):
    """Returns what was observed, and the requests as its client timed them."""
    requests = []

    def load():
        trouble = threading.Timer(1, meanwhile)
        trouble.start()
        requests.extend(server.load(5, per_second))
        trouble.join()
    return observe(staged, server.pid, during=load), requests


def check_client_felt_it(observed, requests, figure):
    """Whatever was charged, some request was under way."""
    under_way = united((request.begin_ns - observed.origin_ns,
                        request.begin_ns - observed.origin_ns + request.ns) for request in requests)
    spans = united(map(span_of, observed.stalls()))
    share = sum(overlap(span, under_way) for span in spans) / sum(end - at for at, end in spans)
    figure(f"{observed.diagnosis['text']} The slowest request took "
           f"{max(request.ns for request in requests) // MS} ms; one was under way in {share:.0%} "
           f"of the stalls' time")
    assert share > 0.5


@pytest.mark.matrix
def test_opensearch_is_healthy_until_it_is_stopped_or_throttled(figure):
    def stop_for_a_second():
        os.kill(server.pid, signal.SIGSTOP)
        time.sleep(1)
        os.kill(server.pid, signal.SIGCONT)
    with stage() as staged:
        pod = staged.enter_context(Cgroup("cpu", staged.cgroup, "pod"))
        server = staged.enter_context(OpenSearch(1024, prefix=pod.prefix, documents=20_000))
        server.load(8)
        check_silent(serve(staged, server)[0])
        stopped = serve(staged, server, stop_for_a_second)
        pod.set_quota(20)
        staged.callback(pod.set_quota, None)
        throttled = serve(staged, server)
    for (observed, requests), problem in (stopped, "stopped"), (throttled, "cpu-quota"):
        check_client_felt_it(observed, requests, figure)
        check_ranked_first(observed.diagnosis, problem)


@pytest.mark.parametrize("collector, heap", cases([], [("Z", 160), ("Shenandoah", 130)]))
def test_opensearch_short_of_heap(collector, heap, figure):
    with stage() as staged:
        server = staged.enter_context(OpenSearch(heap, collector, prefix=staged.cgroup.prefix))
        observed, requests = serve(staged, server, per_second=90)
    assert observed.stalls("allocation"), observed.shown
    check_client_felt_it(observed, requests, figure)
    assert observed.diagnosis["problems"][0]["kind"] in ("heap-full", "allocation-rate")
