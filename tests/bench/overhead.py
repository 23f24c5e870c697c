"""What tracing adds to the traced JVM, and to everything else on the host."""
import functools
import re
import subprocess
import time

import contenders
from contenders import BPFTRACE, OURS, PERF, RUNQLAT, SERVE, SIGNAL, TRACEPOINTS, UPROBE, Contender
from harness import Jvm
from harness.build import c_program
from harness.process import CPUS, on_cpus
from tables import Figure, interleaved, table

JDK = "25"
# A virtual machine changes speed from one moment to the next, so each figure is the best of these.
BATCHES = 6
MILLISECONDS = 30
MEASURED_CPU = ["nice", "-n", "-20", *on_cpus(CPUS[-1])]
TRACER_CPU = on_cpus(CPUS[0])
UNTRACED = "untraced"


def stopwatch(threads):
    return Jvm("Stopwatch", JDK, ["-XX:+UseSerialGC"], MEASURED_CPU, log=None,
               parked=threads - 1)


def safepoint_us(jvm):
    return min(batch_us(jvm) for _ in range(BATCHES))


def batch_us(jvm):
    def answers():
        return re.findall(r"median (\d+)\n", jvm.stdout)
    known = len(answers())
    jvm.release(str(MILLISECONDS))
    time.sleep(MILLISECONDS / 1000)
    return int(jvm.wait_for(lambda: answers()[known:], "a median")[0]) / 1000


def bystander_ns(event):
    program = c_program(contenders.HERE / "bystander.c")
    command = [*MEASURED_CPU, program, event, str(MILLISECONDS // 2)]
    return min(float(subprocess.check_output(command)) for _ in range(BATCHES))


def added(jvm, names, probes, rounds):
    """For each probe: its untraced figure, and what each contender adds to the one just before."""
    def measure(command):
        # The kernel takes the previous contender's programs off in the background.
        time.sleep(0.1)
        before = [probe() for probe in probes]
        with Contender([*TRACER_CPU, *command]):
            # Let it finish starting: the bpftrace script prints its line before it attaches.
            time.sleep(0.25)
            return [(untraced, probe() - untraced) for untraced, probe in zip(before, probes)]

    results = interleaved({name: functools.partial(measure, command) for name, command in
                           contenders.commands(jvm, names).items()}, rounds)
    return [{UNTRACED: Figure(turn[i][0] for turns in results.values() for turn in turns)} |
            {name: Figure(turn[i][1] for turn in turns) for name, turns in results.items()}
            for i in range(len(probes))]


def comparison(heading, columns, digits, ratios_to):
    """Rows of what each adds, then rows of whystw's share of that."""
    rows = [[name, *(format(column[name], f".{digits}f" if name == UNTRACED else f"+.{digits}f")
                     for column in columns)] for name in columns[0]]
    rows += [[f"**{OURS} ÷ {name}**", *(column[OURS].over(column[name]) for column in columns)]
             for name in ratios_to if name in columns[0]]
    return table(heading, rows)


def safepoint(rounds):
    names = [OURS, BPFTRACE, PERF, TRACEPOINTS, UPROBE]
    columns = []
    for threads in 1, 100, 4000:
        with stopwatch(threads) as jvm:
            columns += added(jvm, names, [lambda: safepoint_us(jvm)], rounds)
    return comparison(["µs per safepoint", "1 thread", "100 threads", "4,000 threads"], columns, 1,
                      [BPFTRACE, PERF, UPROBE])


def host(rounds):
    names = [OURS, SERVE, BPFTRACE, PERF, RUNQLAT, TRACEPOINTS, SIGNAL]
    probes = [functools.partial(bystander_ns, event) for event in ("switch", "fault", "signal")]
    with stopwatch(1) as jvm:
        columns = added(jvm, names, probes, rounds)
    return comparison(["ns per event", "context switch", "page fault", "signal"], columns, 0,
                      [BPFTRACE, RUNQLAT, TRACEPOINTS, SIGNAL])
