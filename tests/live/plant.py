#!/usr/bin/python3
"""Plants a fault on a real JVM, prints the JVM's PID, and holds the fault. Needs root."""
import argparse
import contextlib
import sys
import time

from harness import JDKS, MS
from harness.faults import FAULTS
from harness.process import unwind_on_termination


def parse_arguments():
    listing = "\n".join(f"  {name:18} {plant.__doc__}" for name, plant in FAULTS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"faults:\n{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fault", choices=FAULTS, metavar="FAULT")
    parser.add_argument("seconds", nargs="?", type=int, default=10)
    parser.add_argument("--jdk", choices=JDKS, default="17")
    parser.add_argument("--control", action="store_true", help="the same scene without the fault")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    unwind_on_termination()
    plant = FAULTS[arguments.fault]
    with plant(arguments.jdk, not arguments.control, seconds=arguments.seconds + 60) as scene:
        before = len(scene.jvm.logged())
        print(scene.jvm.pid, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            time.sleep(arguments.seconds)
        logged = scene.jvm.logged()[before:]
        held_up = sum(map(scene.hit, logged))
    longest = max((safepoint["total_ns"] for safepoint in logged), default=0)
    print(f"By the JVM's log, the fault held up {held_up} of {len(logged)} "
          f"safepoints. The longest took {longest / MS:.1f} ms.", file=sys.stderr)


if __name__ == "__main__":
    main()
