"""Proves a problem: its planted fault ranks it first, and its advice gives the time back."""
import dataclasses
import json
import re

from .safepoint_log import MS
from .tracer import Tracer


@dataclasses.dataclass
class Run:
    diagnosis: dict
    took_ns: int  # by the workload's own clock

    def charged_ns(self, kind):
        return sum(each["ns"] for each in self.diagnosis["problems"] if each["kind"] == kind)


def run_traced(jvm, *options):
    """Traces the requests of a JVM that was started with gated=True and count=N."""
    with Tracer("stat", "--json", "-p", jvm.pid, *options) as tracer:
        jvm.release()
        jvm.wait_until_done()
        (diagnosis,) = tracer.stop().records("diagnosis")
    return Run(diagnosis, jvm.took_ns)


def check_ranked_first(diagnosis, kind, subject="", advice=""):
    """`subject` and `advice` are regular expressions. Returns the problem."""
    shown = json.dumps(diagnosis, indent=1)
    assert diagnosis["problems"], shown
    first = diagnosis["problems"][0]
    assert first["kind"] == kind, shown
    assert re.search(subject, first.get("subject", "")), shown
    assert first.get("advice") and re.search(advice, first["advice"]), shown
    assert sum(each["ns"] for each in diagnosis["problems"]) <= diagnosis["lost_ns"], shown
    return first


def check_advice(run, kind, subject="", advice="", report=print):
    """`run(planted)` does the same work with the fault, or with the advice applied: a Run.

    What was given back is timed by the workload, not by the tracer.
    """
    sick, cured = run(True), run(False)
    charge_ns = check_ranked_first(sick.diagnosis, kind, subject, advice)["ns"]
    gain_ns = sick.took_ns - cured.took_ns
    report(f"charged {charge_ns // MS} ms, and the advice gave back {gain_ns // MS} ms")
    assert gain_ns >= charge_ns / 2, json.dumps([sick.diagnosis, cured.diagnosis], indent=1)
    return sick, cured
