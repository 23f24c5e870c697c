"""`serve` is ready only if it can trace, and each JVM that it cannot trace has a reason."""
import contextlib
import os
import re
import urllib.error

import pytest

from forbid import forbidding
from harness import Jvm, of_type, whystw
from harness.server import Server, get

pytestmark = pytest.mark.own_pids


class UnreadyServer(Server):
    def started(self):
        return "Serving" in self.stderr and "starting" not in readiness(self)[1]


def readiness(server):
    try:
        return 200, get(server.address, "/ready")
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def by_pid(server, name, pattern):
    return {int(pid): value for pid, value in
            re.findall(rf'^{name}{{pid="(\d+)".*{pattern}$', get(server.address, "/metrics"), re.M)}


def reasons(server):
    return by_pid(server, "whystw_jvm_untraceable", r'reason="(.*)"} 1')


def traced(server):
    return {pid for pid, value in by_pid(server, "whystw_jvm_traced", r"} (\d)").items()
            if value == "1"}


def idle_jvm():
    return Jvm("Spinners", flags=["-Xmx16m", "-XX:+UseSerialGC"], workers=0, pause=50)


def check_unready(prefix, cure):
    with UnreadyServer("--all", prefix=prefix) as server, idle_jvm() as jvm:
        status, why = readiness(server)
        assert status == 503 and cure in why and cure in server.stderr
        assert server.wait_for(lambda: reasons(server), "its series") == {jvm.pid: "probes"}
        assert not traced(server) and not server.total("whystw_ready")
        assert "Tracing" not in server.stderr and get(server.address, "/")


def test_it_is_not_ready_where_no_probe_goes_in():
    no_probes = [*forbidding("linking", "EINVAL"), *forbidding("perf_event_open", "EPERM")]
    check_unready(no_probes, "perf_event_open")


def test_a_jvm_that_it_may_not_read_has_a_series_until_it_exits(tmp_path):
    no_ptrace = ["setpriv", "--bounding-set", "-sys_ptrace"]
    with Server("--all", "--record", tmp_path / "saved", prefix=no_ptrace) as server:
        assert readiness(server) == (200, "ready\n") and server.total("whystw_ready") == 1
        with idle_jvm() as jvm:
            assert server.wait_for(lambda: reasons(server), "a series") == {jvm.pid: "permission"}
            assert by_pid(server, "whystw_jvm_traced", r"} (\d)") == {jvm.pid: "0"}
        server.wait_for(lambda: not reasons(server), "the series to go")
        assert server.stop().stderr.count("CAP_SYS_PTRACE") == 1
    (summary,) = of_type(whystw("stat", "--json", tmp_path / "saved").stdout, "summary")
    assert any(f"pid {jvm.pid} cannot be traced" in note for note in summary["notes"])


def test_short_of_descriptors_it_serves_on_and_takes_up_jvms_as_others_exit():
    with Server("--all") as empty:
        limit = len(os.listdir(f"/proc/{empty.pid}/fd")) + 56
    with contextlib.ExitStack() as stack:
        jvms = {jvm.pid: jvm for jvm in (stack.enter_context(idle_jvm()) for _ in range(6))}
        server = stack.enter_context(Server("--all", prefix=["prlimit", f"--nofile={limit}"]))
        server.wait_for(lambda: traced(server) | reasons(server).keys() == jvms.keys(), "all JVMs")
        first, waiting = traced(server), reasons(server)
        assert first and set(waiting.values()) == {"descriptors"} and "ulimit -n" in server.stderr

        for pid in first:
            jvms[pid].kill()
        later = server.wait_for(lambda: traced(server) & waiting.keys(), "one that waited")
        assert not later & reasons(server).keys()
        server.stop()
