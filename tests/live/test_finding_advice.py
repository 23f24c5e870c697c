"""Each finding that costs time ranks first as a problem, and its advice gives back half of it."""
import pytest

from harness import COLLECTORS
from harness.faults import Stage
from harness.matrix import MODERN_JDKS, cases
from harness.problems import check_advice, run_traced


def stack_dumps(stage, planted):
    return stage.jvm("Monitored", request="none", micros=1000 if planted else 1_000_000)


def shared_arenas(stage, planted):
    return stage.jvm("ArenaCloser", request="none", arenas=40_000,
                     arena="ofShared" if planted else "ofConfined")


def dying_loaders(stage, planted):
    # On a virtual machine, the first touch of memory can cost more than the unloading does.
    flags = [COLLECTORS["Serial"], "-XX:MetaspaceSize=1g", "-Xmn200m", "-Xms260m",
             "-XX:+AlwaysPreTouch"]
    return stage.jvm("DyingLoaders", flags, gated=True, reuse=not planted,
                     loaders=",".join(["20000"] * 5))


def late_recording(stage, planted):
    # A JVM that is killed leaves JFR's repository behind: keep that in its scratch directory.
    flags = ["-Djava.io.tmpdir=.", "-Xbatch", "-XX:CompileThresholdScaling=0.2"]
    return stage.jvm("WarmService", flags + ["-XX:StartFlightRecording"] * (not planted),
                     request="none", record=True, copies=30_000)


# A problem: its JVM, with the fault or with the advice applied; the subject; the advice; the JDKs.
PROBLEMS = {
    "safepoint-storm": (stack_dumps, "ThreadDump", "less often", MODERN_JDKS),
    "handshake-storm": (shared_arenas, "CloseScopedMemory", r"Arena\.ofConfined", ["25", "26"]),
    "class-unloading": (dying_loaders, "Collect", "Reuse class loaders", MODERN_JDKS),
    "mass-deoptimization": (late_recording, "RedefineClasses", "FlightRecording", ["17", "21"]),
}


@pytest.mark.parametrize("kind, jdk", cases(
    [("safepoint-storm", "21"), ("handshake-storm", "25"), ("class-unloading", "17")],
    [(kind, jdk) for kind, (*_, jdks) in PROBLEMS.items() for jdk in jdks]))
def test_advice_gives_back_half_of_the_charge(kind, jdk, figure):
    start, subject, advice, _ = PROBLEMS[kind]

    def run(planted):
        with Stage(jdk, {}) as stage:
            return run_traced(start(stage, planted))
    check_advice(run, kind, subject, advice, figure)
