"""Each problem that the system causes ranks first, and its advice gives back half its charge."""
import pytest

from harness.faults import FAULTS
from harness.matrix import MODERN_JDKS, cases
from harness.problems import check_advice, run_traced

# A problem: the fault whose control follows the advice, the subject, the advice, the requests.
PROBLEMS = {
    "no-poll": ("loop", r"^Ledger\.checksum$", "UseCountedLoopSafepoints", 15),
    "cpu-quota": ("quota", "/pod12/app$", "limit|quota", 40),
    "memory-pressure": ("reclaim", "whystw-test", "memory", 2),
    "neighbour": ("neighbour", "batch-job", "batch-job", 10),
    "cpu-starved": ("slow-leave", "own threads", "fewer", 12),
    "stopped": ("sigstop", "snapshotter", "", 60),
    "page-faults": ("hsperfdata", "hsperfdata", "PerfDisableSharedMem", 20),
    "blocked-io": ("log-pipe", r"gc\.pipe", "-Xlog:async", 60),
    "contention": ("threads-lock", "Threads_lock", "pool", 30),
}
IN_CI = [(kind, "21") for kind in PROBLEMS]


@pytest.mark.parametrize("kind, jdk", cases(
    IN_CI, [(kind, jdk) for kind in PROBLEMS for jdk in MODERN_JDKS]))
def test_advice_gives_back_half_of_the_charge(kind, jdk, figure):
    fault, subject, advice, count = PROBLEMS[kind]

    def run(planted):
        with FAULTS[fault](jdk, planted, gated=True, count=count) as scene:
            # The requester's clock feels the pauses, but not the stalls of other threads.
            return run_traced(scene.jvm, "--stalls", "off")
    check_advice(run, kind, subject, advice, figure)
