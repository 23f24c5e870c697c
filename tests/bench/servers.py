"""Debian's Tomcat and OpenSearch under `whystw serve`: its share of their time, and throughput."""
import contextlib
import functools
import pathlib
import re
import subprocess
import time

import contenders
from contenders import SERVE, TRACEPOINTS, Contender
from harness import bpf
from harness.jvm import java
from harness.opensearch import OpenSearch
from harness.process import CPUS, on_cpus
from harness.tomcat import tomcat
from tables import Figure, interleaved, table

MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000}
SERVER_CPU, CLIENT_CPU = on_cpus(CPUS[-1]), on_cpus(CPUS[0])
JFR = "JFR, default settings"


def wrk(url, seconds=2, connections=8):
    """Requests a second, and their p99 in milliseconds."""
    report = subprocess.check_output(
        [*CLIENT_CPU, "wrk", "--latency", "-t1", f"-c{connections}", f"-d{seconds}s", url],
        text=True)
    assert "Non-2xx" not in report, report
    p99, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1]), float(p99) * MILLISECONDS[unit]


def search(server, seconds=2):
    """The same figures, for one client that asks as fast as it is answered."""
    times, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        times += [server.timed(action).ns / 1e6 for action in (server.search, server.aggregate)]
    return 1000 * len(times) / sum(times), sorted(times)[len(times) * 99 // 100]


@contextlib.contextmanager
def busy_tomcat():
    with tomcat(SERVER_CPU, ["-Xmn32m"]) as (pid, url):
        wrk(url, 15)
        yield pid, "25", {f"Tomcat, {count} connections": functools.partial(wrk, url, 2, count)
                          for count in (8, 200)}


@contextlib.contextmanager
def busy_opensearch():
    with OpenSearch(512) as server:
        search(server, 20)
        yield server.pid, "21", {"OpenSearch, 1 client": functools.partial(search, server)}


def cpu_ns(pid):
    return sum(int((task / "schedstat").read_text().split()[0])
               for task in pathlib.Path(f"/proc/{pid}/task").iterdir())


def shares(command, pid, load):
    """The time of a contender's programs and its own, in percent of the JVM's."""
    def spent():
        programs = sum(usage.ns for usage in bpf.usage(contender).values())
        return programs, cpu_ns(contender.pid), cpu_ns(pid)
    with bpf.timing(), Contender([*CLIENT_CPU, *command]) as contender:
        time.sleep(0.3)
        before = spent()
        load()
        programs, own, jvm = (now - then for now, then in zip(spent(), before))
    return 100 * programs / jvm, 100 * own / jvm


def server_share(rounds):
    rows = []
    for start in busy_tomcat, busy_opensearch:
        with start() as (pid, _, loads):
            commands = contenders.for_any_jvm(pid)
            for name, load in loads.items():
                results = interleaved({each: functools.partial(shares, commands[each], pid, load)
                                       for each in (TRACEPOINTS, SERVE)}, rounds)
                floor, _ = zip(*results[TRACEPOINTS])
                rows.append([name, *(format(Figure(column), ".2f")
                                     for column in (floor, *zip(*results[SERVE])))])
    return table(["% of the JVM's CPU time", TRACEPOINTS, "whystw's programs", "whystw itself"],
                 rows)


@contextlib.contextmanager
def flight_recording(pid, jdk):
    jcmd = [pathlib.Path(java(jdk)).with_name("jcmd"), str(pid)]
    subprocess.run([*jcmd, "JFR.start", "name=bench"], check=True, stdout=subprocess.DEVNULL)
    yield
    subprocess.run([*jcmd, "JFR.stop", "name=bench"], check=True, stdout=subprocess.DEVNULL)


def changes(observe, load, rounds):
    """Untraced figures, and in percent how each observed run differs from its two neighbours."""
    without, under = [load()], []
    for _ in range(2 * rounds):
        with observe():
            under.append(load())
        without.append(load())
    return without, [Figure(100 * (2 * middle[column] / (before[column] + after[column]) - 1)
                            for before, middle, after in zip(without, under, without[1:]))
                     for column in (0, 1)]


def server(rounds):
    rows = []
    for start in busy_tomcat, busy_opensearch:
        with start() as (pid, jdk, loads):
            name, load = next(iter(loads.items()))
            serve = [*CLIENT_CPU, *contenders.for_any_jvm(pid)[SERVE]]
            untraced, ours = changes(functools.partial(Contender, serve), load, rounds)
            # Its first start invalidates compiled code, which is not what it costs from then on.
            with flight_recording(pid, jdk):
                for _ in range(5):
                    load()
            _, jfrs = changes(functools.partial(flight_recording, pid, jdk), load, rounds)
        for column, (unit, spec) in enumerate([("requests a second", ".0f"), ("p99 in ms", ".2f")]):
            rows.append([f"{name}: {unit}", format(Figure(run[column] for run in untraced), spec),
                         f"{ours[column]:+.1f}", f"{jfrs[column]:+.1f}"])
    return table(["", "untraced", f"% more under `{SERVE}`", f"under {JFR}"], rows)
