"""What tracing stalls adds to a switch between two Java threads, and to a server."""
import pathlib
import subprocess
import time

import contenders
import overhead
import tomcat
from contenders import OURS, TRACEPOINTS, WITH_TRACEFS
from harness import Jvm, Tracer, bpf
from harness.process import CPUS, on_cpus
from tables import Figure, table

OFFCPUTIME = "offcputime -m 10000 -p PID"
# It says nothing until it ends.
ANNOUNCED = '"$0" "$@" & sleep 1; echo Tracing; wait'
WITHOUT = "whystw stat --stalls off"


def java_switch(rounds):
    with Jvm("StallPingPong", overhead.JDK, [], overhead.MEASURED_CPU, log=None) as jvm:
        commands = contenders.commands(jvm, [OURS, TRACEPOINTS])
        commands[WITHOUT] = [*commands[OURS], "--stalls", "off"]
        if contenders.is_present(OFFCPUTIME, "offcputime"):
            commands[OFFCPUTIME] = [*WITH_TRACEFS, "sh", "-c", ANNOUNCED, "offcputime",
                                    "-m", 10000, "-p", jvm.pid]
        columns = overhead.added(commands, [lambda: 1000 * overhead.safepoint_us(jvm)], rounds)
    return overhead.comparison(["ns per wake-up and switch", "two Java threads"], columns, 0,
                               [OFFCPUTIME])


def cpu_ns(pid):
    return sum(int((task / "schedstat").read_text().split()[0])
               for task in pathlib.Path(f"/proc/{pid}/task").iterdir())


def shares(pid, url, connections):
    """The programs' time and the tracer's own, in percent of the JVM's. The first is overstated by
    the kernel's two clock reads around each run."""
    with bpf.timing(), Tracer("stat", "-p", pid) as tracer:
        def spent():
            programs = sum(usage.ns for usage in bpf.usage(tracer).values())
            return programs, cpu_ns(tracer.pid), cpu_ns(pid)
        time.sleep(0.3)
        before = spent()
        subprocess.run([*on_cpus(CPUS[0]), "wrk", "-t1", f"-c{connections}", "-d2s", url],
                       check=True, stdout=subprocess.DEVNULL)
        programs, own, jvm = (now - then for now, then in zip(spent(), before))
    return 100 * programs / jvm, 100 * own / jvm


def server_share(rounds):
    rows = []
    with tomcat.tomcat(on_cpus(CPUS[-1]), ["-Xmn32m"]) as (pid, url):
        tomcat.load(url, 10)
        for connections in 8, 200:
            turns = [shares(pid, url, connections) for _ in range(rounds)]
            rows.append([f"{connections} connections",
                         *(format(Figure(column), ".2f") for column in zip(*turns))])
    return table(["% of Tomcat's CPU time", "the programs", "whystw itself"], rows)
