"""A node with a hundred JVMs, all traced."""
import contextlib
import functools
import pathlib
import time

import overhead
from contenders import Contender
from harness import WHYSTW, CannotRun, Jvm, whystw
from overhead import JDK
from tables import Figure, interleaved, table

JVMS = 100
IDLE_SECONDS = 6
MIXED = [("8", "Parallel"), ("17", "G1"), ("21", "G1"), (JDK, "Serial"), (JDK, "Z")]


@contextlib.contextmanager
def idle_jvms(kinds):
    """Yields their PIDs. Each has a log, which is followed too."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Jvm("Spinners", jdk, [f"-XX:+Use{collector}GC", "-Xmx16m"],
                                       workers=0, request="none", seconds=3600)).pid
               for jdk, collector in kinds * (JVMS // len(kinds))]


def tracing(pids, *command):
    """With no PIDs, every JVM."""
    return [WHYSTW, *command, *(["-p", ",".join(map(str, pids))] if pids else ["--all"])]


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
    commands = {"stat --all": tracing([], "stat"),
                "serve --all": tracing([], "serve", "--listen", "127.0.0.1:0"),
                "stat -p PID,...": tracing(pids, "stat")}
    results = interleaved({name: functools.partial(one_run, command)
                           for name, command in commands.items()}, rounds)
    return table([f"{JVMS} idle JVMs", "ms to `Tracing`", "% of a CPU", "MB resident at most"],
                 [[name, *(format(Figure(column), spec) for column, spec in
                           zip(zip(*runs), [".0f", ".2f", ".1f"]))]
                  for name, runs in results.items()])


def safepoint_costs(pids, rounds):
    with overhead.stopwatch(1) as jvm:
        commands = {"alone": tracing([jvm.pid], "stat"),
                    "with the others, by `--all`": tracing([], "stat"),
                    "with the others, by `-p`": tracing([jvm.pid, *pids], "stat")}
        # The probes of a hundred JVMs take the kernel a while to remove.
        (costs,) = overhead.added(commands, [lambda: overhead.safepoint_us(jvm)], rounds, rest=1)
    return table(["one more JVM, traced", "µs added to a safepoint", "÷ alone"],
                 [[name, format(costs[name], "+.1f"), costs[name].over(costs["alone"])]
                  for name in commands])


def fleet(rounds):
    if whystw("list", "--json").stdout.strip():
        raise CannotRun("this section traces every JVM: run it on a machine that has none")
    with idle_jvms(MIXED) as pids:
        idle = idle_costs(pids, rounds)
    # These share their libjvm.so, and so its probes, with the JVM that is measured.
    with idle_jvms([(JDK, "Serial")]) as pids:
        return f"{idle}\n\n{safepoint_costs(pids, rounds)}"
