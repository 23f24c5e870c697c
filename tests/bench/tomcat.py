"""Debian's Tomcat under wrk, with and without `whystw serve`."""
import re
import subprocess

from harness.process import CPUS, on_cpus
from harness.server import Server
from harness.tomcat import tomcat
from tables import Figure, table

MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000}


def load(url, seconds):
    """Requests a second, and their p99 in milliseconds."""
    report = subprocess.check_output(
        [*on_cpus(CPUS[0]), "wrk", "--latency", "-t1", "-c8", f"-d{seconds}s", url], text=True)
    assert "Non-2xx" not in report, report
    p99, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1]), float(p99) * MILLISECONDS[unit]


def server(rounds):
    with tomcat(on_cpus(CPUS[-1]), ["-Xmn32m"]) as (pid, url):
        load(url, 20)
        untraced, traced, safepoints = [load(url, 2)], [], 0
        for _ in range(2 * rounds):
            with Server("-p", pid, stdout=subprocess.DEVNULL) as tracer:
                traced.append(load(url, 2))
                safepoints += tracer.total("whystw_safepoints_total")
            untraced.append(load(url, 2))

    def row(name, column, spec):
        without, under = ([run[column] for run in runs] for runs in (untraced, traced))
        change = Figure(100 * (2 * middle / (before + after) - 1)
                        for before, middle, after in zip(without, under, without[1:]))
        return [name, format(Figure(without), spec), format(Figure(under), spec), f"{change:+.1f}"]
    return table([f"Tomcat, {safepoints / len(traced) / 2:.0f} safepoints a second", "untraced",
                  "under `whystw serve`", "change in %"],
                 [row("requests a second", 0, ".0f"), row("p99 in ms", 1, ".2f")])
