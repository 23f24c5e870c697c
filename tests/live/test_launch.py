"""`whystw -- PROGRAM`: all its JVMs are traced, and none of it ever waits for the tracer."""
import os
import pathlib
import re
import shlex
import signal

import pytest

from harness import (Jvm, Process, Tracer, WHYSTW, java_command, of_type, read_safepoint_log,
                     wait_until, whystw)
from harness.checks import check_equals_log
from harness.jvm import log_flags
from harness.matrix import cases


def shell(script, *arguments):
    return ["sh", "-c", script, "-", *arguments]


def busy_jvm(jdk="17", flags=(), **arguments):
    return java_command("Spinners", jdk, flags, **{"workers": 0, "pause": 5, **arguments})


def ready_pids(tracer, count=1):
    def enough():
        pids = re.findall(r"ready (\d+)\n", tracer.stdout)
        return len(pids) >= count and list(map(int, pids))
    return tracer.wait_for(enough, "the JVMs")


def traced_pids(result):
    return {each["pid"] for each in of_type(result.read_text().rpartition("\n")[0], "safepoint")}


def children(process):
    listed = pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return {int(pid): pathlib.Path(f"/proc/{pid}/comm").read_text() for pid in listed.split()}


def test_a_stopped_tracer_holds_up_no_part_of_a_wrapper(tmp_path):
    """The wrapper forks, gets SIGCHLD, and waits for an orphan of its own to be reaped."""
    script = f"""{shlex.join(busy_jvm())} &
        read go
        orphan=$(sleep 0.05 >/dev/null & echo $!)
        while kill -0 $orphan 2>/dev/null; do sleep 0.01; done
        echo "$(echo went) on"
        wait"""
    with Tracer("trace", "-o", tmp_path / "result", "--", *shell(script)) as tracer:
        tracer.signal(signal.SIGSTOP)
        os.write(tracer.popen.stdin.fileno(), b"\n")
        tracer.wait_for(lambda: "went on" in tracer.stdout, "the wrapper", 10)


def test_a_launcher_goes_on_though_all_of_whystw_stops_as_it_starts():
    script = 'echo waiting; read go; exec "$@"'
    with Process([WHYSTW, "trace", "--", *shell(script, *busy_jvm())]) as tracer:
        tracer.wait_for(lambda: "waiting" in tracer.stdout, "the wrapper")
        for pid in tracer.pid, *(pid for pid, name in children(tracer).items() if "whystw" in name):
            os.kill(pid, signal.SIGSTOP)
        os.write(tracer.popen.stdin.fileno(), b"\n")
        tracer.wait_for(lambda: "ready" in tracer.stdout, "the JVM", 15)


@pytest.mark.parametrize("strace", cases(["strace -f"], ["exec strace -D"]))
def test_strace_works_inside_a_wrapper(strace, tmp_path):
    script = f'{strace} -o /dev/null -e trace=none "$@"'
    with Tracer("trace", "--json", "-o", tmp_path / "result", "--",
                *shell(script, *busy_jvm())) as tracer:
        (pid,) = ready_pids(tracer)
        tracer.wait_for(lambda: pid in traced_pids(tmp_path / "result"), "a safepoint")
        debugger = re.search(r"TracerPid:\t(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())
        assert pathlib.Path(f"/proc/{debugger[1]}/comm").read_text() == "strace\n"


def test_ctrl_backslash_is_a_thread_dump_and_no_more(tmp_path):
    result = tmp_path / "result"
    with Tracer("trace", "--json", "-o", result, "--", *busy_jvm()) as tracer:
        (pid,) = ready_pids(tracer)
        os.killpg(tracer.pid, signal.SIGQUIT)
        tracer.wait_for(lambda: "Full thread dump" in tracer.stdout, "the dump")
        tracer.wait_for(lambda: "PrintThreads" in result.read_text(), "its safepoint")
        os.kill(pid, signal.SIGTERM)
        assert tracer.wait() == 128 + signal.SIGTERM


def test_a_jvms_child_jvms_are_traced_and_a_stranger_is_not(tmp_path):
    result = tmp_path / "result"
    child = busy_jvm("21", log_flags("21", tmp_path / "log"), gated=True, count=20)
    with Tracer("trace", "--json", "-o", result, "--", *java_command("Forker"), *child) as tracer:
        (pid,) = ready_pids(tracer)
        tracer.wait_for(lambda: f'"pid":{pid}' in result.read_text(), "the child", 10)
        with Jvm("Spinners", workers=0, pause=5):
            first = len(read_safepoint_log(tmp_path / "log")) + 1
            os.write(tracer.popen.stdin.fileno(), b"\n")
            tracer.wait_for(lambda: "done" in tracer.stdout, "its requests")
        logged = read_safepoint_log(tmp_path / "log")
        os.kill(pid, signal.SIGTERM)
        assert tracer.wait() == 128 + signal.SIGTERM
    parent, traced_child = of_type(result.read_text(), "jvm")
    assert "Forker" in parent["main"] and traced_child["pid"] == pid
    safepoints = [each for each in of_type(result.read_text(), "safepoint")
                  if each["pid"] == pid and each["complete"]]
    check_equals_log(safepoints, read_safepoint_log(tmp_path / "log"), range(first, len(logged)))


def test_a_jvm_that_a_wrapper_leaves_behind_is_traced_to_its_end(tmp_path):
    result = tmp_path / "result"
    script = '"$1" -version 2>/dev/null; (sleep 0.2; exec "$@") & exit 3'
    with Tracer("trace", "--json", "-o", result, "--", *shell(script, *busy_jvm())) as tracer:
        (pid,) = ready_pids(tracer)
        tracer.wait_for(lambda: pid in traced_pids(result), "a safepoint")
        os.kill(pid, signal.SIGKILL)
        assert tracer.wait() == 3


def test_what_came_before_the_probes_is_told_in_notes():
    script = '(echo waiting); read go; "$1" -version 2>/dev/null & echo "brief $!"; wait; "$@"'
    command = [WHYSTW, "stat", "--", *shell(script, *busy_jvm(count=5, request="gc"))]
    with Process(command) as tracer:
        tracer.wait_for(lambda: "waiting" in tracer.stdout, "the wrapper")
        tracer.signal(signal.SIGSTOP)
        os.write(tracer.popen.stdin.fileno(), b"\n")
        tracer.wait_for(lambda: "done" in tracer.stdout, "the requests", 10)
        tracer.signal(signal.SIGCONT)
        note = tracer.wait_for(lambda: re.search(r"had (\d+) safepoints before", tracer.stderr),
                               "the note", 10)
        assert int(note[1]) >= 5
        brief = re.search(r"brief (\d+)", tracer.stdout)[1]
        assert re.search(f"pid {brief}, .* exited before it could be traced", tracer.stderr)


def test_a_killed_tracer_leaves_the_program_running_and_nothing_else(tmp_path):
    with Tracer("trace", "-o", tmp_path / "result", "--", *busy_jvm()) as tracer:
        (pid,) = ready_pids(tracer)
        helpers = children(tracer)
        tracer.signal(signal.SIGKILL)
        for helper in set(helpers) - {pid}:
            wait_until(lambda: not os.path.exists(f"/proc/{helper}/exe"), "its helper's end")
        assert os.path.exists(f"/proc/{pid}/exe")


def test_the_program_gets_the_limits_and_streams_that_whystw_got(tmp_path):
    script = "ulimit -n; ls /proc/$$/fd; grep -E 'SigBlk|SigIgn' /proc/self/status"
    given = shell('ulimit -Sn 500 && trap "" INT && exec "$@" <&-')
    with Process([*given, *shell(script)]) as alone:
        alone.wait()
        launched = whystw("stat", "-o", tmp_path / "result", "--", *shell(script), prefix=given)
        assert launched.stdout == alone.stdout and alone.stdout.startswith("500\n")
