"""How long it takes to start and to end, and how much memory it holds."""
import functools
import os
import select
import signal
import subprocess
import time

import contenders
from contenders import BPFTRACE, OURS, RUNQLAT, SERVE
from harness import Jvm, Process
from tables import Figure, interleaved, table


def wait_for_tracing(run):
    """whystw says it on stderr, and its peers on stdout."""
    pipe, printed = run.popen.stdout, b""
    while b"Tracing" not in printed and "Tracing" not in run.stderr:
        assert run.running, run.stderr
        if select.select([pipe], [], [], 0.001)[0]:
            printed += os.read(pipe.fileno(), 65536)


def one_run(command):
    start = time.monotonic()
    with Process(command, stdout=subprocess.PIPE) as run, run.popen.stdout as pipe:
        wait_for_tracing(run)
        tracing = time.monotonic()
        time.sleep(0.7)
        resident_mb = run.status("VmHWM") / 1024
        interrupted = time.monotonic()
        run.signal(signal.SIGINT)
        while True:
            if not select.select([pipe], [], [], 2)[0]:
                run.signal(signal.SIGINT)  # bpftrace misses one now and then
            elif not os.read(pipe.fileno(), 65536):
                break
        closed = time.monotonic()
        run.popen.wait()
        exited = time.monotonic()
    return [1000 * (tracing - start), 1000 * (closed - interrupted), 1000 * (exited - interrupted),
            resident_mb]


def lifecycle(rounds):
    with Jvm("Mixed", "25", ["-XX:+UseSerialGC", "-Xmx128m"], log=None, seconds=3600) as jvm:
        commands = contenders.commands(jvm, [OURS, SERVE, BPFTRACE, RUNQLAT])
        results = interleaved({name: functools.partial(one_run, command)
                               for name, command in commands.items()}, rounds)
    return table(["", "ms to `Tracing`", "ms from Ctrl-C to stdout closed", "ms to exit",
                  "MB resident at most"],
                 [[name, *(format(Figure(column), spec) for column, spec in
                           zip(zip(*runs), [".0f", ".0f", ".0f", ".1f"]))]
                  for name, runs in results.items()])
