"""The JVM, the tracer or both in namespaces of their own, as container runtimes make them."""
import contextlib
import pathlib
import shutil

import pytest

from harness import Cgroup, Jvm, Tracer, java, of_type, scratch, trace_json, whystw
from harness.cgroup import find_hierarchy
from harness.checks import as_logged, check_equals_log
from harness.faults import NO_PERIODIC_SAFEPOINTS, SERIAL, Stage
from namespaces import NEW_PID_NAMESPACE, enter, only_child

A_DAY = "86400"
CONTAINER_ID = "3f9c2a7be01d" + "5" * 52
POD = "0c8e1f52-7a41-4d6b-9a55-2f0d3c7b8e19"


def server_directory(jdk):
    home = pathlib.Path(java(jdk)).resolve().parents[1]
    return next(home.glob("**/server/libjvm.so")).parent


def after(script, *arguments):
    """A command that runs the script on its arguments, then execs the rest."""
    return ["sh", "-c", f'{script} && shift {len(arguments)} && exec "$@"', "-", *arguments]


def bound(source, target):
    return after('mount --bind "$1" "$2"', source, target)


def overlaid(directory, target):
    """Puts an image layer with its own libjvm.so over the target."""
    for name in "layer", "upper", "work":
        (directory / name).mkdir()
    shutil.copy(target / "libjvm.so", directory / "layer")
    options = "lowerdir={0}/layer:{1},upperdir={0}/upper,workdir={0}/work".format(directory, target)
    return after('mount -t overlay overlay -o "$1" "$2"', options, target)


@contextlib.contextmanager
def contained(prefix, jdk="17", cgroups=()):
    with Stage(jdk, {}) as stage:
        cgroup = stage.cgroup
        for name in cgroups:
            cgroup = stage.enter_context(Cgroup("cpu", cgroup, name))
        # A periodic safepoint would wait for the loop too, and may fall outside the trace.
        flags = [SERIAL, "-Xbatch", *NO_PERIODIC_SAFEPOINTS * (jdk == "17")]
        yield stage.jvm("Ledger", flags, prefix, cgroup, millis=10, gated=True, count=40, pause=2)


def host_tid(pid, name):
    (tid,) = [int(task.name) for task in pathlib.Path(f"/proc/{pid}/task").iterdir()
              if (task / "comm").read_text() == name + "\n"]
    return tid


def own_tid(jvm, name):
    """As the JVM itself sees it."""
    (line,) = [line for line in jvm.stdout.splitlines() if line.endswith(" " + name)]
    return int(line.split()[1])


def run_requests(jvm, tracer):
    """Checks the trace against the log, and returns the verdicts on the loop."""
    first = len(jvm.logged()) + 1
    jvm.release()
    jvm.wait_until_done()
    covered = range(first, len(jvm.logged()))
    last = jvm.logged()[-1]
    tracer.collect(1, lambda safepoint: as_logged(safepoint) == last, timeout=10)
    check_equals_log(tracer.safepoints(), jvm.logged(), covered)
    in_loop = [safepoint for safepoint in tracer.safepoints()
               if safepoint.get("verdict", {}).get("method", "").startswith("Ledger.")]
    assert in_loop, "the loop was never named"
    return in_loop


def check_from_the_host(jvm, pid):
    worker = host_tid(pid, "worker-3")
    with Tracer("trace", "--json", "-p", pid) as tracer:
        for safepoint in run_requests(jvm, tracer):
            assert (safepoint["pid"], safepoint["verdict"]["tid"]) == (pid, worker)
            (thread,) = [thread for thread in safepoint["threads"] if thread["tid"] == worker]
            assert thread["ns_tid"] == own_tid(jvm, "worker-3") != worker
            assert 0 <= safepoint["begin_ns"] < 600 * 10**9
        assert any(safepoint.get("log_matched") for safepoint in tracer.stop().safepoints())


@pytest.mark.parametrize("jdk, upgrade", [("17", "21"), ("26", "17")])
def test_pid_mount_and_time_namespaces_with_libjvm_replaced_on_disk(jdk, upgrade):
    with scratch() as directory:
        private = shutil.copytree(server_directory(jdk), directory / "server")
        prefix = [*NEW_PID_NAMESPACE, "--time", "--monotonic", A_DAY, "--boottime", A_DAY,
                  *bound(private, server_directory(jdk))]
        with contained(prefix, jdk) as jvm:
            pid = only_child(jvm)
            (private / "libjvm.so").unlink()
            shutil.copy(server_directory(upgrade) / "libjvm.so", private)
            assert "libjvm.so (deleted)" in pathlib.Path(f"/proc/{pid}/maps").read_text()
            check_from_the_host(jvm, pid)


@pytest.mark.parametrize("replaced", [False, True], ids=["as-started", "replaced"])
def test_libjvm_on_an_overlay(replaced):
    server = server_directory("17")
    with scratch() as layers, contained([*NEW_PID_NAMESPACE, *overlaid(layers, server)]) as jvm:
        pid = only_child(jvm)
        if replaced:
            inside = pathlib.Path(f"/proc/{pid}/root{server}")
            (inside / "new.so").write_text("not the library that it has mapped")
            (inside / "new.so").rename(inside / "libjvm.so")
        check_from_the_host(jvm, pid)


def test_user_and_cgroup_namespaces_and_the_pod_is_named():
    prefix = [*NEW_PID_NAMESPACE, "--cgroup", "--user", "--map-user=1000", "--map-group=1000"]
    with contained(prefix, cgroups=["kubepods", "burstable", f"pod{POD}", CONTAINER_ID]) as jvm:
        pid = only_child(jvm)
        (listed,) = [entry for entry in of_type(whystw("list", "--json").stdout, "jvm")
                     if entry["pid"] == pid]
        assert listed["traceable"] and listed["main"].startswith("Ledger")
        assert CONTAINER_ID.startswith(listed["container"]) and listed["pod"] == POD
        check_from_the_host(jvm, pid)


def test_the_tracer_in_the_jvms_pid_namespace_uses_its_tids():
    with contained(NEW_PID_NAMESPACE) as jvm:
        with Tracer("trace", "--json", "-p", 1, prefix=enter(only_child(jvm))) as tracer:
            for safepoint in run_requests(jvm, tracer):
                assert safepoint["pid"] == 1
                assert safepoint["verdict"]["tid"] == own_tid(jvm, "worker-3")
                assert not any("ns_tid" in thread for thread in safepoint["threads"])


def test_the_tracer_in_a_container_with_the_hosts_pids_and_no_jdk():
    jdk = server_directory("17")
    # Before Linux 6.0 only a child enters a new time namespace.
    prefix = ["unshare", "--mount", "--cgroup", "--time", "--monotonic", A_DAY, "--kill-child",
              *after('mount -t tmpfs none "$1"', jdk)]
    with contained([]) as jvm, trace_json(jvm, prefix=prefix) as tracer:
        for safepoint in run_requests(jvm, tracer):
            assert safepoint["verdict"]["tid"] == jvm.tid("worker-3")
            assert 0 <= safepoint["begin_ns"] < 600 * 10**9


def test_the_tracers_own_quota_is_not_taken_for_the_jvms():
    with Cgroup("cpu") as tracers, Jvm("Spinners", workers=0) as outside:
        tracers.set_quota(50)
        hierarchy, _ = find_hierarchy("cpu")
        prefix = [*tracers.prefix, "unshare", "--mount", "--cgroup",
                  *bound(tracers.path, hierarchy)]

        def summary(jvm):
            with Tracer("stat", "--json", "-p", jvm.pid, prefix=prefix) as tracer:
                return tracer.stop().summary

        assert "cgroup_throttled_ns" not in summary(outside)
        with Jvm("Spinners", workers=0, prefix=tracers.prefix) as inside:
            assert "cgroup_throttled_ns" in summary(inside)


def test_a_jvm_outside_the_tracers_pid_namespace_is_refused():
    with Jvm("Spinners", workers=0) as jvm:
        refused = whystw("stat", "-p", jvm.pid, "-d", "1s", prefix=NEW_PID_NAMESPACE)
    assert refused.returncode == 1 and not refused.stdout
    assert str(jvm.pid) in refused.stderr and "namespace" in refused.stderr
