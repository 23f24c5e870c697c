"""Measures whystw beside its peers and its floors. docs/performance.md has the method."""
import argparse
import os
import pathlib
import re
import sys
import time

import files
import fleet
import lifecycle
import overhead
import servers
import stalls
from harness import ROOT
from harness.process import CPUS, unwind_on_termination

SECTIONS = {section.__name__: section for section in (
    overhead.safepoint, overhead.host, overhead.switches, stalls.java_switch, fleet.fleet,
    lifecycle.lifecycle, servers.server, servers.server_share,
    files.logs, files.growth, files.replay, files.scrape)}
PAGE = ROOT / "docs/performance.md"


def machine(rounds):
    model = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    system = os.uname()
    version = re.match(r"\d+\.\d+", system.release)[0]
    return (f"Measured on {len(CPUS)} CPUs ({model[1] if model else system.machine}), "
            f"Linux {version}, in {rounds} rounds.")


def put_in_page(name, text):
    opening, closing = f"<!-- bench: {name} -->\n", "<!-- end -->"
    before, found, rest = PAGE.read_text().partition(opening)
    assert found, f"{PAGE} has no {opening}"
    PAGE.write_text(f"{before}{opening}{text}\n{rest[rest.index(closing):]}")


def main():
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"any of: {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5, help="at least 2 (default: 5)")
    parser.add_argument("--update-docs", action="store_true",
                        help="also write the tables into docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if options.rounds < 2:
        parser.error("noise cannot be told from fewer than 2 rounds")
    unwind_on_termination()

    def publish(name, text):
        print(f"{text}\n", flush=True)
        if options.update_docs:
            put_in_page(name, text)
    publish("machine", machine(options.rounds))
    for name in options.sections or SECTIONS:
        start = time.monotonic()
        publish(name, SECTIONS[name](options.rounds))
        print(f"bench: {name} took {time.monotonic() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
