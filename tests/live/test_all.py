"""--all, in a PID namespace that holds only the test's own JVMs."""
import contextlib
import os
import pathlib
import signal
import subprocess

import pytest

from harness import Jvm, Process, Tracer, of_type, whystw
from harness.checks import as_logged, check_equals_log
from namespaces import NEW_PID_NAMESPACE, enter, only_child

REQUESTS = 30


@pytest.fixture
def inside():
    """A command that runs the rest in the namespace."""
    with Process([*NEW_PID_NAMESPACE, "sleep", "600"]) as holder:
        init = only_child(holder)
        holder.wait_for(lambda: pathlib.Path(f"/proc/{init}/comm").read_text() == "sleep\n", "init")
        yield enter(init)


def start(jdk, prefix, **arguments):
    return Jvm("Spinners", jdk, prefix=prefix, workers=0, gated=True, count=REQUESTS, pause=2,
               **arguments)


def pid_inside(jvm):
    return int(jvm.said("ready")[0].split()[1])


def safepoints_of(tracer, pid, since=0):
    return [safepoint for safepoint in tracer.safepoints()[since:] if safepoint["pid"] == pid]


def check_requests(tracer, jvm, since=0):
    pid = pid_inside(jvm)
    before = len(jvm.logged())
    jvm.release()
    jvm.wait_until_done()
    logged = jvm.logged()
    tracer.wait_for(lambda: len(safepoints_of(tracer, pid, since)) >= REQUESTS,
                    f"the safepoints of JDK {jvm.jdk}", 10)
    if "operation" in logged[-1]:
        tracer.wait_for(lambda: logged[-1] in map(as_logged, safepoints_of(tracer, pid, since)),
                        "the last safepoint", 10)
        check_equals_log(safepoints_of(tracer, pid, since), jvm.logged(),
                         range(before, len(logged)))


def stop(tracer):
    os.kill(only_child(tracer), signal.SIGINT)
    assert tracer.wait() == 0, tracer.stderr


def test_jvms_of_several_versions_some_of_which_start_later(inside):
    with contextlib.ExitStack() as stack:
        jvms = [stack.enter_context(start(jdk, inside)) for jdk in ("8", "17", "26")]
        listed = of_type(whystw("list", "--json", prefix=inside).stdout, "jvm")
        assert [entry["pid"] for entry in listed] == list(map(pid_inside, jvms))

        tracer = stack.enter_context(Tracer("trace", "--json", "--all", prefix=inside))
        jvms += [stack.enter_context(start(jdk, inside)) for jdk in ("11", "17", "25")]
        tracer.wait_for(lambda: len(tracer.records("jvm")) >= len(jvms), "the late JVMs")
        for jvm in jvms:
            check_requests(tracer, jvm)
        stop(tracer)
        assert {safepoint["pid"] for safepoint in tracer.safepoints()} == set(map(pid_inside, jvms))
        assert tracer.summary["lost_events"] == 0


def test_it_waits_with_no_jvm_and_does_not_mix_up_two_that_had_one_pid(inside):
    with_pid_500 = [*inside, "sh", "-c", 'echo 499 >/proc/sys/kernel/ns_last_pid; "$@"; exit', "-"]
    with Tracer("trace", "--json", "--all", prefix=inside) as tracer:
        for count, (jdk, request) in enumerate([("17", "dump"), ("25", "deadlocks")], 1):
            since = len(tracer.safepoints())
            with start(jdk, with_pid_500, request=request) as jvm:
                assert pid_inside(jvm) == 500
                tracer.wait_for(lambda: len(tracer.records("jvm")) == count, "the JVM")
                assert tracer.records("jvm")[-1]["version"].startswith(jdk)
                check_requests(tracer, jvm, since)
                # Its parent must live to reap it, or the PID stays taken.
                subprocess.run([*inside, "sh", "-c", "kill -KILL 500"], check=True)
                jvm.wait()
        stop(tracer)
