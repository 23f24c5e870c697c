#!/usr/bin/python3
"""Starts a healthy Tomcat and OpenSearch under `whystw serve`, and loads them. Needs root.

Fails if the rules of deploy/ fire in a real Prometheus, or if `serve` prints more than 10 lines.
It runs in PID and network namespaces of its own, so it traces only the JVMs that it starts.
"""
import argparse
import concurrent.futures
import contextlib
import os
import subprocess
import sys
import time

from harness import Cgroup, scratch
from harness.opensearch import OpenSearch
from harness.process import OWN_PIDS, unwind_on_termination
from harness.prometheus import Prometheus
from harness.server import LOOPBACK, Server
from harness.tomcat import tomcat

MOST_LINES = 10


def browse(url, seconds, per_second):
    start = time.monotonic()
    for number in range(seconds * per_second):
        time.sleep(max(0, start + number / per_second - time.monotonic()))
        LOOPBACK.open(url, timeout=60).read()


def start_and_load(stack, prefix, seconds, per_second):
    _, url = stack.enter_context(tomcat(prefix))
    search = stack.enter_context(OpenSearch(512, prefix=prefix, documents=5000))
    with concurrent.futures.ThreadPoolExecutor() as pool:
        browsing = pool.submit(browse, url, seconds, 5 * per_second)
        assert all(request.ok for request in search.load(seconds, per_second))
        browsing.result()


def run(seconds, per_second):
    """Returns the alerts that fired at any time, and the lines."""
    with contextlib.ExitStack() as stack:
        # A server that the machine's other work starves is not healthy.
        cgroup = stack.enter_context(Cgroup("cpu"))
        cgroup.set_weight(50)
        server = stack.enter_context(Server("--all", prefix=cgroup.prefix))
        prometheus = stack.enter_context(Prometheus(stack.enter_context(scratch()), server.address))
        prometheus.wait_for_samples("up == 1")
        start_and_load(stack, cgroup.prefix, seconds, per_second)

        busy = prometheus.query("whystw_safepoint_duration_seconds_count > 0")
        assert {"Bootstrap", "OpenSearch"} <= {jvm["main"].split(".")[-1] for jvm in busy}, busy
        print(f"{server.total('whystw_safepoints_total'):.0f} safepoints, "
              f"{server.total('whystw_stalls_total'):.0f} stalls")
        alerts = prometheus.query('count_over_time(ALERTS{alertstate="firing"}[1y])')
        return alerts, server.stop().stdout.splitlines()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="of load, after the start")
    parser.add_argument("--rate", type=int, default=6,
                        help="requests a second to OpenSearch; Tomcat gets five times as many")
    options = parser.parse_args()
    if os.getpid() != 1:
        os.execvp(OWN_PIDS[0], [*OWN_PIDS, "unshare", "--net", sys.executable, *sys.argv])
    unwind_on_termination()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    alerts, lines = run(round(options.minutes * 60), options.rate)
    print(*lines, *alerts, sep="\n")
    print(f"{options.minutes:g} minutes: {len(alerts)} alerts, {len(lines)} lines")
    return int(bool(alerts) or len(lines) > MOST_LINES)


if __name__ == "__main__":
    sys.exit(main())
