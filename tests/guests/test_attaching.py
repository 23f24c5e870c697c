"""Before Linux 6.12, attaching a probe holds up every JVM that is passing the same one."""
import contextlib
import os
import pathlib
import platform
import shutil
import subprocess

import pytest

from harness import Jvm, MS, Tracer
from harness.checks import check_equals_log
from harness.server import Server
from test_containers import after, bound, server_directory
from test_health import check_unready, readiness

SMALL = ["-Xmx16m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def has_probe_locks():
    return tuple(map(int, platform.release().split(".")[:2])) < (6, 12)


def probes_of(tracer):
    opened = map(os.path.realpath, pathlib.Path(f"/proc/{tracer.pid}/fd").iterdir())
    return sum("perf_event" in name or "bpf_link" in name for name in opened)


def waits(safepoints, cause):
    return [step["ns"] for safepoint in safepoints for step in safepoint.get("path", [])
            if step["cause"] == cause and step["ns"] > MS]


def start_traced(tracer, stack, **options):
    jvm = stack.enter_context(Jvm("Spinners", flags=SMALL, workers=0, gated=True, count=20,
                                  pause=2, **options))
    tracer.wait_for(lambda: jvm.pid in [each["pid"] for each in tracer.records("jvm")], "the JVM")
    return jvm


def check_seen_once(tracer, jvm):
    def own():
        return [each for each in tracer.records("safepoint") if each["pid"] == jvm.pid]

    covered = jvm.make_requests()
    tracer.wait_for(lambda: len(own()) >= 20, "its safepoints")
    assert all(each["complete"] for each in own())
    check_equals_log(own(), jvm.logged(), covered[:15])


def overlay_of(image, directory):
    """As a container has: its own device numbers, over the very files of the image."""
    (directory / "upper").mkdir(parents=True)
    (directory / "work").mkdir()
    options = f"lowerdir={image},upperdir={directory}/upper,workdir={directory}/work"
    return ["unshare", "--mount",
            *after('mount -t overlay overlay -o "$1" "$2"', options, image)]


def test_all_attaches_once_for_each_library(tmp_path):
    server = server_directory("17")
    with Tracer("trace", "--json", "--all") as tracer, contextlib.ExitStack() as stack:
        first = start_traced(tracer, stack)
        probes = probes_of(tracer)
        contained = start_traced(tracer, stack, prefix=overlay_of(server, tmp_path))
        assert probes_of(tracer) == probes
        first.kill()
        check_seen_once(tracer, contained)

        copy = shutil.copytree(server, tmp_path / "copy")
        other = start_traced(tracer, stack, prefix=["unshare", "--mount", *bound(copy, server)])
        assert probes_of(tracer) > probes
        check_seen_once(tracer, other)
        other.kill()
        tracer.wait_for(lambda: probes_of(tracer) == probes, "the copy's probes to go")


@pytest.mark.matrix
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
    assert not held


@pytest.mark.matrix
def test_the_delay_of_attaching_is_never_called_the_jvms(figure):
    """A second tracer comes and goes, as the first does for a JVM's children."""
    tries = 12 if has_probe_locks() else 2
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


@pytest.mark.matrix
def test_ready_only_where_the_capabilities_of_the_deployments_are_enough():
    shipped = "-all,+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore,+sys_resource"
    prefix = ["setpriv", "--bounding-set", shipped]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if has_probe_locks():
        return check_unready(prefix, "CAP_SYS_ADMIN")
    with Server("--all", prefix=prefix) as server:
        assert readiness(server)[0] == 200
