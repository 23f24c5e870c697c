"""The truth about collections: a JVM's GC log, in a pipe where whystw cannot read it."""
import collections
import re
import typing

from .jvm import COLLECTORS, Jvm, feature

THROUGH_A_PIPE = ["bash", "-c", 'exec "$@" > >(exec cat)', "-"]
END_OF_SAFEPOINT = r'.*(?:Safepoint "|Total time for which).*\n'
CAUSE = r"\(((?:[^()]|\(\))*)\)"
HEAP = r"(\d+)([KM])->(\d+)([KM])\("
# The kind, and the start of its line in each format. The first that matches counts.
KINDS = [
    ("young", rf"Pause Young (?:\((?:Normal|Mixed|Concurrent Start|Prepare Mixed)\) )?{CAUSE}"),
    ("young", rf"\[GC (?:pause )?{CAUSE}"),
    ("full", rf"(?:Pause Full|\[Full GC) {CAUSE}"),
    ("full", r"Pause Full"),
    ("remark", r"Pause Remark|\[GC remark"),
    ("cleanup", r"Pause Cleanup|\[GC cleanup"),
    ("degenerated", r"Pause Degenerated"),
    ("phase", r"Pause (?:Mark|Relocate|Init|Final)"),
]
# G1's steps, as -Xlog:gc+phases=debug names them.
G1_STEPS = {
    "copy": "Object Copy", "idle": "Termination", "roots": "Ext Root Scanning|Code Root Scan\\w*",
    "remembered-set": "Update RS|Scan RS|Scan Heap Roots|Log Buffers|Remembered Sets",
    "references": "Reference Processing", "weak-tables": "Weak Processing",
}


class Pause(typing.NamedTuple):
    kind: str
    cause: str  # None where the log gives none
    before: int  # None likewise
    after: int
    text: str  # all that was logged in its safepoint


def to_bytes(number, unit):
    return int(number) << {"K": 10, "M": 20}[unit]


def parse_pause(text, cycle_causes):
    found = [(match.start(), order, kind, match) for order, (kind, pattern) in enumerate(KINDS)
             if (match := re.search(pattern, text))]
    if not found:
        return None
    _, _, kind, first = min(found)
    if kind == "young" and any(each[2] == "full" for each in found):
        kind = "full"
    cause = first[1] if first.groups() else None
    if kind == "phase":
        cause = cycle_causes.get(re.findall(r"GC\((\d+)\)", text[:first.start()])[-1])
    own_lines = "\n".join(line for line in text[first.start():].splitlines()
                          if not re.search("Concurrent [a-z]|Collection \\(", line))
    heaps = re.findall(HEAP, own_lines) if kind != "phase" else []
    return Pause(kind, cause, to_bytes(*heaps[0][:2]) if heaps else None,
                 to_bytes(*heaps[-1][2:]) if heaps else None, text)


def g1_phases(pauses):
    """Milliseconds in each phase, over all of them, for the mean worker."""
    totals = collections.Counter()
    for pause in pauses:
        for phase, steps in G1_STEPS.items():
            times = re.findall(rf"  (?:{steps})(?: \(ms\):.*?Avg: +|: )([\d.]+)", pause.text)
            totals[phase] += sum(map(float, times))
    return totals


class LoggedJvm(Jvm):
    """A gated workload whose collections are logged."""

    def __init__(self, main, jdk, collector, flags=(), prefix=(), **arguments):
        logging = ["-XX:+PrintGC", "-XX:+PrintGCApplicationStoppedTime"] if feature(jdk) == 8 \
            else ["-Xlog:gc,gc+start,gc+phases=debug,safepoint"]
        unlock = ["-XX:+UnlockExperimentalVMOptions"] if feature(jdk) == 11 else []
        self.is_concurrent = collector in ("Z", "Shenandoah")
        super().__init__(main, jdk, [*unlock, COLLECTORS[collector], *logging, *flags],
                         [*prefix, *THROUGH_A_PIPE], log=None, gated=True, **arguments)

    def wait_until_quiet(self):
        """A concurrent collector goes on by itself for a while."""
        sizes = [None]

        def is_quiet():
            sizes.append(len(self.stdout))
            return sizes[-3:] == sizes[-1:] * 3
        self.wait_for(is_quiet, "the collector to rest", 60, 0.15 if self.is_concurrent else 0.02)

    def release(self, line=""):
        self.released_at = len(self.stdout)
        super().release(line)

    def log(self):
        return self.stdout[self.released_at:]

    def pauses(self):
        """One for each safepoint that held a collection, or a young one and then a full one."""
        cycle_causes = dict(re.findall(rf"GC\((\d+)\) \w+ Collection {CAUSE}", self.stdout))
        texts = re.split(END_OF_SAFEPOINT, self.log())[:-1]
        return [pause for text in texts if (pause := parse_pause(text, cycle_causes))]
