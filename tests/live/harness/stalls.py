"""Stalls planted on real JVMs, and checks of them against what the JVM's own threads felt."""
import contextlib
import dataclasses
import json
import re
import time

from .faults import Stage
from .problems import Run
from .safepoint_log import MS
from .tracer import Tracer, of_type

THRESHOLD_NS = 10 * MS


def overlap(span, others):
    """Of a (begin, end) with others, of which none overlaps another."""
    return sum(max(0, min(span[1], end) - max(span[0], begin)) for begin, end in others)


def united(spans):
    result = []
    for begin, end in sorted(spans):
        if result and begin <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((begin, end))
    return result


def span_of(episode):
    return episode["begin_ns"], episode["begin_ns"] + episode.get("total_ns", 0)


@dataclasses.dataclass
class Observed:
    records: list
    output: str  # the workload's
    origin_ns: int  # the trace's start, on CLOCK_MONOTONIC
    watched: tuple  # from when until when the workload was surely traced

    @property
    def diagnosis(self):
        (diagnosis,) = of_type(self.records, "diagnosis")
        return diagnosis

    @property
    def shown(self):
        return json.dumps([self.diagnosis, *self.stalls()[:6]], indent=1)

    def stalls(self, *kinds):
        """Those that have ended."""
        return [stall for stall in of_type(self.records, "stall")
                if "total_ns" in stall and (not kinds or stall["kind"] in kinds)]

    def gaps(self, name):
        felt = re.findall(rf"^felt {re.escape(name)} (\d+) (\d+)$", self.output, re.MULTILINE)
        spans = [(int(at) - self.origin_ns, int(at) - self.origin_ns + int(ns)) for at, ns in felt]
        return [span for span in spans if span[1] > self.watched[0] and span[0] < self.watched[1]]

    def charges(self, name):
        """For each stall that the thread was in, the stall's span and the thread's time."""
        return [(span_of(stall), thread["ns"]) for stall in self.stalls()
                for thread in stall["threads"]
                if name in (thread["name"], thread.get("virtual_thread"))
                and self.watched[0] <= stall["begin_ns"] and span_of(stall)[1] <= self.watched[1]]


@contextlib.contextmanager
def stage(jdk="17"):
    with Stage(jdk, {}) as staged:
        yield staged


def observe(staged, jvm, *options, during=None, linger=0.25):
    """Traces the requests of a JVM that was started with gated=True: all, or while `during` runs.

    For a server, `jvm` is its PID. The tracer is as safe from the host's other work as the JVM
    is, so that it looks in time.
    """
    is_server = isinstance(jvm, int)
    with Tracer("trace", "--json", "-p", jvm if is_server else jvm.pid, *options,
                prefix=staged.cgroup.prefix) as tracer:
        begin = time.monotonic_ns()
        if not is_server:
            jvm.release()
        (during or jvm.wait_until_done)()
        end = time.monotonic_ns()
        time.sleep(linger)
        records = tracer.stop().records()
    origin = records[0]["start_ns"] - (time.time_ns() - time.monotonic_ns())
    return Observed(records, "" if is_server else jvm.stdout, origin,
                    (begin - origin, end - origin))


def as_run(observed, jvm):
    return Run(observed.diagnosis, jvm.took_ns)


def check_felt(observed, name, report=print):
    """95% of the thread's long gaps are covered, and under 5% of its charge was not felt."""
    gaps, charges = observed.gaps(name), observed.charges(name)
    pauses = united(map(span_of, of_type(observed.records, "safepoint")))
    long_gaps = [gap for gap in gaps if gap[1] - gap[0] >= THRESHOLD_NS and
                 observed.watched[0] <= gap[0] and gap[1] <= observed.watched[1]]
    felt_ns = sum(end - begin for begin, end in long_gaps)
    charged_ns = sum(ns for _, ns in charges)
    assert felt_ns and charged_ns, observed.shown
    covered_ns = sum(overlap(gap, pauses) for gap in long_gaps) + sum(
        min(ns, overlap(span, long_gaps)) for span, ns in charges)
    unfelt_ns = sum(max(0, ns - overlap(span, gaps)) for span, ns in charges)
    report(f"{covered_ns / felt_ns:.1%} of {felt_ns // MS} ms covered, "
           f"{unfelt_ns / charged_ns:.1%} not felt")
    assert covered_ns >= 0.95 * felt_ns, (long_gaps, charges)
    assert unfelt_ns < 0.05 * charged_ns, (gaps, charges)


def check_silent(observed):
    """Other work on the test's own host can still hold a thread up."""
    others = [stall for stall in of_type(observed.records, "stall") if stall["kind"] != "host"]
    assert not others, json.dumps(others[0], indent=1)
    assert observed.diagnosis["state"] == "healthy", observed.shown
