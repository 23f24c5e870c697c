"""What tracing adds to the traced JVM, and to everything else on the host."""
import functools
import re
import subprocess
import time

import contenders
from contenders import BPFTRACE, OURS, PERF, RUNQLAT, SERVE, SIGNAL, TRACEPOINTS, UPROBE, Contender
from harness import Jvm, bpf
from harness.build import c_program
from harness.faults import loop_flags
from harness.process import CPUS, on_cpus
from tables import Figure, interleaved, table

JDK = "25"
# A virtual machine changes speed from one moment to the next, so each figure is the best of these.
BATCHES = 6
MILLISECONDS = 30
MEASURED_CPU = ["nice", "-n", "-20", *on_cpus(CPUS[-1])]
TRACER_CPU = on_cpus(CPUS[0])
UNTRACED = "untraced"


def stopwatch(threads, gap=0):
    return Jvm("Stopwatch", JDK, ["-XX:+UseSerialGC"], MEASURED_CPU, log=None,
               parked=threads - 1, gap=gap)


def safepoint_us(jvm):
    return min(batch_us(jvm) for _ in range(BATCHES))


def batch_us(jvm):
    def answers():
        return re.findall(r"median (\d+)\n", jvm.stdout)
    known = len(answers())
    jvm.release(str(MILLISECONDS))
    time.sleep(MILLISECONDS / 1000)
    return int(jvm.wait_for(lambda: answers()[known:], "a median")[0]) / 1000


def bystander(event):
    """The median cost of one event in ns, and how many it made."""
    program = c_program(contenders.HERE / "bystander.c")
    output = subprocess.check_output([*MEASURED_CPU, program, event, str(MILLISECONDS // 2)])
    return [float(word) for word in output.split()]


def bystander_ns(event):
    return min(bystander(event)[0] for _ in range(BATCHES))


def added(commands, probes, rounds, rest=0.1):
    """For each probe: its untraced figure, and what each contender adds to the one just before."""
    def measure(command):
        # The kernel takes the previous contender's programs off in the background.
        time.sleep(rest)
        before = [probe() for probe in probes]
        with Contender([*TRACER_CPU, *command]):
            # Let it finish starting: the bpftrace script prints its line before it attaches.
            time.sleep(0.25)
            return [(untraced, probe() - untraced) for untraced, probe in zip(before, probes)]

    results = interleaved({name: functools.partial(measure, command) for name, command in
                           commands.items()}, rounds)
    return [{UNTRACED: Figure(turn[i][0] for turns in results.values() for turn in turns)} |
            {name: Figure(turn[i][1] for turn in turns) for name, turns in results.items()}
            for i in range(len(probes))]


def comparison(heading, columns, digits, ratios_to):
    """A base row, rows of what each adds to it, then rows of whystw's share of that."""
    base = next(iter(columns[0]))
    rows = [[name, *(format(column[name], f".{digits}f" if name == base else f"+.{digits}f")
                     for column in columns)] for name in columns[0]]
    rows += [[f"**{OURS} ÷ {name}**", *(column[OURS].over(column[name]) for column in columns)]
             for name in ratios_to if name in columns[0]]
    return table(heading, rows)


def safepoint(rounds):
    names = [OURS, BPFTRACE, PERF, TRACEPOINTS, UPROBE]
    columns = []
    for threads, gap in (1, 0), (1, 200), (100, 0), (4000, 0):
        with stopwatch(threads, gap) as jvm:
            columns += added(contenders.commands(jvm, names), [lambda: safepoint_us(jvm)], rounds)
    heading = ["µs per safepoint", "1 thread", "1 thread, 200 µs apart", "100 threads",
               "4,000 threads"]
    return comparison(heading, columns, 1, [BPFTRACE, PERF, UPROBE])


def host(rounds):
    names = [OURS, SERVE, BPFTRACE, PERF, RUNQLAT, TRACEPOINTS, SIGNAL]
    probes = [functools.partial(bystander_ns, event) for event in ("switch", "fault", "signal")]
    with stopwatch(1) as jvm:
        columns = added(contenders.commands(jvm, names), probes, rounds)
    return comparison(["ns per event", "context switch", "page fault", "signal"], columns, 0,
                      [BPFTRACE, RUNQLAT, TRACEPOINTS, SIGNAL])


def program_ns_per_switch(command):
    """The time in all of a contender's programs, for each of a bystander's context switches."""
    def spent():
        return sum(usage.ns for usage in bpf.usage(contender).values())

    def batch():
        before = spent()
        switches = bystander("switch")[1]
        return (spent() - before) / switches
    time.sleep(0.1)
    with Contender([*TRACER_CPU, *command]) as contender:
        time.sleep(0.25)
        return min(batch() for _ in range(BATCHES))


def switches(rounds):
    idle = functools.partial(Jvm, "Spinners", JDK, [], TRACER_CPU, None, workers=0, request="none")
    stuck = functools.partial(Jvm, "Ledger", JDK, loop_flags(JDK, with_polls=False), TRACER_CPU,
                              None, millis=3000, pause=0)
    columns = []
    for start in idle, stuck:
        with start(seconds=3600) as jvm, bpf.timing():
            commands = contenders.commands(jvm, [OURS, RUNQLAT, TRACEPOINTS])
            results = interleaved({name: functools.partial(program_ns_per_switch, command)
                                   for name, command in commands.items()}, rounds)
        floors = results.pop(TRACEPOINTS)
        columns.append({TRACEPOINTS: Figure(floors)} | {
            name: Figure(ns - floor for ns, floor in zip(turns, floors))
            for name, turns in results.items()})
    return comparison(["ns per context switch", "beside an idle JVM", "beside a stuck JVM"],
                      columns, 0, [RUNQLAT])
