"""Before Linux 6.12, attaching a probe holds up every JVM that is passing the same one."""
import contextlib
import json
import platform
import subprocess

import pytest

from harness import Jvm, MS, Tracer
from harness.server import Server
from test_health import check_unready, readiness
from test_kill import patched_pages
from test_shared_probes import SMALL, check_one_attach_for_each_library, start_traced

pytestmark = pytest.mark.matrix


def has_probe_locks():
    return tuple(map(int, platform.release().split(".")[:2])) < (6, 12)


def waits(safepoints, cause):
    return [step["ns"] for safepoint in safepoints for step in safepoint.get("path", [])
            if step["cause"] == cause and step["ns"] > MS]


def test_all_attaches_once_for_each_library(tmp_path):
    check_one_attach_for_each_library(tmp_path)


@pytest.mark.parametrize("choice", ["--all", "-p"])
def test_an_ordinary_exit_leaves_no_breakpoint(choice):
    with Jvm("Spinners", flags=SMALL, pause=1, seconds=900) as jvm:
        for _ in range(3):
            with Tracer("stat", choice, *[jvm.pid] * (choice == "-p")) as tracer:
                assert patched_pages(jvm)
                tracer.stop()
            assert not patched_pages(jvm)


def test_jvms_that_come_and_go_hold_up_no_other(figure):
    with Jvm("Spinners", flags=SMALL, pause=1, seconds=900) as jvm, \
            Tracer("trace", "--json", "--all") as tracer:
        tracer.collect(100)
        since = len(tracer.safepoints())
        for _ in range(3):
            with contextlib.ExitStack() as stack:
                start_traced(tracer, stack)
        tracer.collect(len(tracer.safepoints()) + 100)
        own = [each for each in tracer.safepoints()[since:] if each["pid"] == jvm.pid]
    held = waits(own, "lock") + waits(own, "probe")
    figure(f"{len(own)} safepoints; waits for a lock or a probe, in ms: "
           f"{sorted(round(ns / MS) for ns in held)}")
    assert not held, json.dumps([each for each in own
                                 if waits([each], "lock") or waits([each], "probe")])


def test_the_delay_of_attaching_is_never_called_the_jvms(figure):
    """A second tracer comes and goes, as the first does for a JVM's children.

    It holds the JVM up only if that passes a probe just then, so it tries until it has.
    """
    tries = 40 if has_probe_locks() else 2
    with Jvm("Spinners", flags=SMALL, pause=1, seconds=900) as jvm, \
            Tracer("trace", "--json", "-p", jvm.pid) as tracer:
        for _ in range(tries):
            with Tracer("stat", "-p", jvm.pid) as second:
                second.stop()
            if waits(tracer.safepoints(), "probe") or waits(tracer.safepoints(), "lock"):
                break
        safepoints = tracer.stop().safepoints()
    figure(f"waits in ms: probe {sorted(round(ns / MS) for ns in waits(safepoints, 'probe'))}, "
           f"lock {sorted(round(ns / MS) for ns in waits(safepoints, 'lock'))}")
    assert not waits(safepoints, "lock")
    assert waits(safepoints, "probe") or not has_probe_locks()


def test_ready_only_where_the_capabilities_of_the_deployments_are_enough():
    shipped = "-all,+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore,+sys_resource"
    prefix = ["setpriv", "--bounding-set", shipped]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if has_probe_locks():
        return check_unready(prefix, "CAP_SYS_ADMIN")
    with Server("--all", prefix=prefix) as server:
        assert readiness(server)[0] == 200
