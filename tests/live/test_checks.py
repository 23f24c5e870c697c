"""The harness's checks fail when the tracer is wrong. These give them a tracer that lies."""
import pytest

from harness import MS, kernel
from harness.checks import check_control, check_verdicts
from harness.faults import Scene

WORKER, OTHER = 11, 12
NEIGHBOUR = Scene(None, {"runqueue"}, {WORKER}, phase="reach", detail="batch-job")
# The control of a mapped file has neither the file nor the thread that reads it.
MAPPED_FILE = Scene(None, {"page-fault"}, set(), phase="reach", detail=r"index\.db")


def safepoint(cause, tid=WORKER, detail="batch-job"):
    step = {"cause": cause, "tid": tid, "phase": "reach", "ns": 50 * MS}
    return {"abnormal": True, "reach_ns": 50 * MS, "total_ns": 50 * MS, "path": [step],
            "verdict": step | {"detail": detail}}


class Liar:
    def __init__(self, safepoints):
        self.safepoints = lambda: safepoints

    def collect(self, count, wanted=lambda safepoint: True, timeout=None):
        return list(filter(wanted, self.safepoints()))


@pytest.mark.parametrize("scene, lie", [(NEIGHBOUR, safepoint("runqueue", detail="another")),
                                        (MAPPED_FILE, safepoint("page-fault", OTHER, "other.db"))])
def test_a_control_fails_on_the_cause_whatever_is_named(scene, lie):
    check_control(scene, Liar([safepoint("backoff")] * 40))
    with pytest.raises(AssertionError):
        check_control(scene, Liar([lie] * 40))


@pytest.mark.parametrize("called_stolen, kernel_ms, passes",
                         [(4, 200, True), (4, 100, False), (20, 5000, False)])
def test_stolen_time_excuses_few_and_only_what_the_kernel_counted(called_stolen, kernel_ms, passes,
                                                                  monkeypatch):
    monkeypatch.setattr(kernel, "stolen_ns", iter([0, kernel_ms * MS]).__next__)
    tracer = Liar([safepoint("runqueue")] * 20 + [safepoint("stolen")] * called_stolen)
    if passes:
        check_verdicts(NEIGHBOUR, tracer)
    else:
        with pytest.raises(AssertionError, match="called stolen"):
            check_verdicts(NEIGHBOUR, tracer)
