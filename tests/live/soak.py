#!/usr/bin/python3
"""Runs `whystw serve --all` through a safepoint storm, with JVMs coming and going. Needs root.

Fails if its memory, descriptors or BPF map entries grow. It traces only the JVMs that it starts.
"""
import argparse
import functools
import itertools
import os
import subprocess
import sys
import time

from harness import JDKS, Jvm, bpf
from harness.process import OWN_PIDS, unwind_on_termination
from harness.server import Server

SAMPLES = 30
# The memory in use levels off by then. The gaps that malloc leaves in it go on growing, slowly.
WARM_UP_SECONDS = 120
# Growth beyond both a share and an amount fails: malloc and the churn make each figure wander.
ALLOWED = {"resident kB": (0.05, 512), "descriptors": (0, 4), "map entries": (0.01, 10)}


def map_entries(server):
    """Of the maps that can grow."""
    bpftool = functools.partial(bpf.bpftool, check=False)
    return sum(len(bpftool("map", "dump", "id", each)) for kind, each in server.bpf_objects()
               if kind == "map" and "hash" in bpftool("map", "show", "id", each)["type"])


def measure(server):
    return {"resident kB": server.status("VmRSS"),
            "descriptors": len(os.listdir(f"/proc/{server.pid}/fd")),
            "map entries": map_entries(server)}


def soak(seconds):
    jdks, samples, visitors = itertools.cycle(JDKS), [], 0
    with Server("--all", stdout=subprocess.DEVNULL) as server, \
            Jvm("ThreadStarters", "25", log=None, parked=4000, starters=2, pause=0,
                seconds=seconds + 600):
        start = time.monotonic() + WARM_UP_SECONDS
        while len(samples) < SAMPLES:
            with Jvm("Mixed", next(jdks), ["-Xmx128m"], log=None, count=50, pause=5) as visitor:
                visitor.wait_until_done()
            visitors += 1
            safepoints = server.total("whystw_safepoints_total")
            if time.monotonic() - start >= (len(samples) + 1) * seconds / SAMPLES:
                samples.append(measure(server))
                print(f"{time.monotonic() - start:5.0f} s, {visitors} JVMs, {safepoints:.0f} "
                      f"safepoints: {samples[-1]}", flush=True)
        print(f"{server.total('whystw_lost_events_total'):.0f} events lost")
        assert safepoints > 0, "nothing was traced"
        server.stop()
    return samples


def has_grown(samples, name):
    """Compares the second half with the first.

    A JVM that is just leaving adds to a sample. A leak raises even the lowest.
    """
    half = len(samples) // 2
    before, after = (min(sample[name] for sample in part)
                     for part in (samples[:half], samples[half:]))
    share, amount = ALLOWED[name]
    grown = after - before > max(share * before, amount)
    print(f"{name}: {before:.0f}, then {after:.0f}{': it GREW' if grown else ''}")
    return grown


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30,
                        help=f"to measure for, after {WARM_UP_SECONDS} s of warming up")
    seconds = round(parser.parse_args().minutes * 60)
    if os.getpid() != 1:
        os.execvp(OWN_PIDS[0], [*OWN_PIDS, sys.executable, *sys.argv])
    unwind_on_termination()
    samples = soak(seconds)
    return int(any([has_grown(samples, name) for name in ALLOWED]))


if __name__ == "__main__":
    sys.exit(main())
