"""The static binary on one kernel and architecture. scripts/guests runs these in each guest."""
import pathlib
import platform

import pytest

import disk_faults  # noqa: F401
from harness import Jvm, of_type, trace_json, whystw
from harness.checks import check_control, check_equals_log, check_verdicts
from harness.faults import FAULTS
from harness.jvm import feature
from harness.matrix import cases

INCIDENTS = ["neighbour", "parent-quota", "swap", "quota", "mapped-disk", "freezer-v2", "sigstop"]
IN_CI = INCIDENTS[:3 if platform.machine() == "x86_64" else 2]
LOCKDOWN = pathlib.Path("/sys/kernel/security/lockdown")


@pytest.mark.parametrize("jdk", cases(["17"], ["21", "26"]))
def test_every_safepoint_equals_the_log(jdk, figure):
    with Jvm("Spinners", jdk, gated=True, count=300, pause=1) as jvm, trace_json(jvm) as tracer:
        first = len(jvm.logged()) + 1
        jvm.release()
        jvm.wait_until_done()
        covered = range(first, len(jvm.logged()))
        check_equals_log(tracer.stop().safepoints(), jvm.logged(), covered)
        assert tracer.summary["lost_events"] == 0
        figure(f"{len(tracer.safepoints())} safepoints")


@pytest.mark.parametrize("fault", cases(IN_CI, INCIDENTS))
def test_fault(fault, figure):
    with FAULTS[fault]() as scene, trace_json(scene.jvm) as tracer:
        check_verdicts(scene, tracer, report=figure)


@pytest.mark.parametrize("jdk", cases(["17"], ["8-stripped", "11", "21", "26"]))
def test_the_loop_and_all_its_callers(jdk, figure):
    """On AArch64, 21 and later also sign the return addresses in their Java frames."""
    signing = platform.machine() == "aarch64" and feature(jdk) >= 21
    flags = ["-XX:UseBranchProtection=pac-ret"] if signing else []
    with FAULTS["loop"](jdk, flags=flags) as scene, trace_json(scene.jvm) as tracer:
        scene.stack = r"Workload\.lambda\$repeat.*java\.lang\.Thread\.run"
        check_verdicts(scene, tracer, report=figure)


@pytest.mark.parametrize("fault", cases([], ["loop", *INCIDENTS]))
def test_control(fault, figure):
    with FAULTS[fault](planted=False, pause=5) as scene, trace_json(scene.jvm) as tracer:
        check_control(scene, tracer, report=figure)


@pytest.mark.last
def test_lockdown():
    """Only a reboot lifts it."""
    with Jvm("Spinners", workers=0) as jvm:
        LOCKDOWN.write_text("integrity")
        with trace_json(jvm) as tracer:
            tracer.collect(5)

        LOCKDOWN.write_text("confidentiality")
        refused = whystw("trace", "--json", "-p", jvm.pid, "-d", "2s")
    assert refused.returncode == 1 and not of_type(refused.stdout, "safepoint")
    assert "lockdown" in refused.stderr
