"""A node with a hundred JVMs, all traced."""
import contextlib
import functools
import pathlib
import time

import contenders
import overhead
from contenders import OURS, Contender
from harness import WHYSTW, Jvm
from overhead import JDK
from tables import Figure, interleaved, table

JVMS = 100
IDLE_SECONDS = 4
AMONG_OTHERS = f"with {JVMS} other JVMs traced"
SMALL = ["-XX:+UseSerialGC", "-Xmx16m"]


@contextlib.contextmanager
def idle_jvms():
    """Yields their PIDs. They share their libjvm.so with the JVM that is measured."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Jvm("Spinners", JDK, SMALL, log=None, workers=0, request="none",
                                       seconds=3600)).pid for _ in range(JVMS)]


def tracing(pids, *command):
    return [WHYSTW, *command, "-p", ",".join(map(str, pids))]


def cpu_ns(process):
    return sum(int(path.read_text().split()[0])
               for path in pathlib.Path(f"/proc/{process.pid}/task").glob("*/schedstat"))


def one_run(command):
    # The kernel takes the previous run's probes off in the background.
    time.sleep(1)
    start = time.monotonic()
    with Contender(command) as tracer:
        attached = time.monotonic()
        time.sleep(1.5)
        before = cpu_ns(tracer)
        time.sleep(IDLE_SECONDS)
        share = (cpu_ns(tracer) - before) / (IDLE_SECONDS * 1e9)
        return [1000 * (attached - start), 100 * share, tracer.status("VmHWM") / 1024]


def idle_costs(pids, rounds):
    commands = {OURS: tracing(pids, "stat"),
                contenders.SERVE: tracing(pids, "serve", "--listen", "127.0.0.1:0")}
    results = interleaved({name: functools.partial(one_run, command)
                           for name, command in commands.items()}, rounds)
    return table([f"{JVMS} idle JVMs", "ms to `Tracing`", "% of a CPU", "MB resident at most"],
                 [[name, *(format(Figure(column), spec) for column, spec in
                           zip(zip(*runs), [".0f", ".2f", ".1f"]))]
                  for name, runs in results.items()])


def safepoint_costs(pids, rounds):
    with overhead.stopwatch(1) as jvm:
        commands = {OURS: tracing([jvm.pid], "stat"),
                    AMONG_OTHERS: tracing([jvm.pid, *pids], "stat")}
        (costs,) = overhead.added(commands, [lambda: overhead.safepoint_us(jvm)], rounds)
    return table(["added to an empty safepoint", "µs"],
                 [[OURS, format(costs[OURS], "+.1f")],
                  [AMONG_OTHERS, format(costs[AMONG_OTHERS], "+.1f")],
                  ["**the second ÷ the first**", costs[AMONG_OTHERS].over(costs[OURS])]])


def fleet(rounds):
    with idle_jvms() as pids:
        return f"{idle_costs(pids, rounds)}\n\n{safepoint_costs(pids, rounds)}"
