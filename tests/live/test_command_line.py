"""The commands, their errors and the ways that a trace ends."""
import collections
import json
import os
import pty
import re
import shutil
import signal
import subprocess

import pytest

from harness import (Jvm, Process, Tracer, WHYSTW, classes, java_command, of_type,
                     read_safepoint_log, scratch, trace_json, whystw)
from harness.checks import check_equals_log
from harness.faults import FAULTS, Stage
from harness.jvm import log_flags

NOBODY = 65534


@pytest.fixture(scope="module")
def jvm():
    with Jvm("Spinners", workers=0, pause=5, seconds=600) as running:
        yield running


def assert_refused(result, status, *patterns):
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for pattern in patterns:
        assert re.search(pattern, result.stderr), result.stderr


def test_help_has_examples_and_version_a_number():
    shown = whystw("--help")
    assert shown.returncode == 0 and re.search(r"whystw stat .*-p", shown.stdout)
    assert re.match(r"whystw \d+\.\d+", whystw("--version").stdout)
    assert whystw("help", "hist").stdout == whystw("hist", "--help").stdout


@pytest.mark.parametrize("arguments, named", [
    ("stat --nonsense", "nonsense"), ("nonsense", "nonsense"), ("stat", "-p"),
    ("stat -p 12,", "12,"), ("stat -p 0", "0"), ("stat -p 99999999999", "99999999999"),
    ("stat -p 1 -d soon", "soon"), ("stat -p 1 -d -5s", "-5s"), ("stat -p 1 --by luck", "luck"),
    ("stat -p 1 --top many", "many"), ("hist -p 1 --metric luck", "luck"),
    ("trace -p 1 --min 5parsecs", "5parsecs"), ("stat -p 1 --all", "--all"), ("record -p 1", "-o"),
    ("stat 4100", "-p PID"), ("stat -p 1 4200", "PID[,PID"),
    ("stat --verbose=1", "--verbose=1"), ("-p 1", "command comes first"),
])
def test_a_usage_error_names_the_mistake(arguments, named):
    assert_refused(whystw(*arguments.split()), 2, re.escape(named))


def test_not_root(jvm):
    with scratch() as directory:
        directory.chmod(0o755)
        result = subprocess.run([shutil.copy(WHYSTW, directory), "stat", "-p", str(jvm.pid)],
                                user=NOBODY, capture_output=True, text=True, timeout=30)
    assert_refused(result, 1, "root|sudo")


def test_no_btf(jvm):
    hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"',
              "-"]
    assert_refused(whystw("stat", "-p", jvm.pid, "-d", "1s", prefix=hidden), 1, "BTF")


def test_no_such_process():
    with Process(["true"]) as gone:
        gone.wait()
    assert_refused(whystw("stat", "-p", gone.pid), 1, str(gone.pid), "[Nn]o (such )?process")


def test_not_a_jvm():
    with Process(["sleep", "30"]) as sleeper:
        assert_refused(whystw("stat", "-p", sleeper.pid), 1, "not a (HotSpot )?JVM", "whystw list")


def test_an_output_file_that_cannot_be_made(jvm, tmp_path):
    result = tmp_path / "missing" / "result"
    assert_refused(whystw("stat", "-p", jvm.pid, "-d", "1s", "-o", result), 1, "missing/result")


def logged(stamp, reach_ns):
    return (f'[{stamp}][info][safepoint] Safepoint "Dump", Time since last: 5 ns, Reaching '
            f"safepoint: {reach_ns} ns, At safepoint: 5 ns, Total: {reach_ns + 5} ns\n")


@pytest.mark.parametrize("arguments", ["--help", "stat -", "trace --json -"])
def test_a_full_disk_is_a_failure(arguments):
    result = whystw(*arguments.split(), input=logged("1.000s", 5),
                    prefix=["sh", "-c", 'exec "$@" >/dev/full', "-"])
    assert_refused(result, 1, "No space left")


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    log, link = tmp_path / "gc.log", tmp_path / "link"
    log.write_text(logged("1.000s", 5))
    link.symlink_to(log)
    for option in "-o", "--record":
        assert_refused(whystw("stat", log, option, link), 1, "also an input")
    assert log.read_text() == logged("1.000s", 5)


def test_a_file_that_the_jvm_has_open_is_not_overwritten():
    with Jvm("Spinners", workers=0, count=3) as jvm:
        jvm.wait_until_done()
        before = jvm.log_path.read_bytes()
        for command in "stat", "record":
            refused = whystw(command, "-p", jvm.pid, "-d", "1s", "-o", jvm.log_path)
            assert_refused(refused, 1, f"pid {jvm.pid} has")
        assert before and jvm.log_path.read_bytes().startswith(before)


def test_a_closed_pipe_ends_the_reading_of_an_endless_log():
    with subprocess.Popen([WHYSTW, "trace", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as tracer:
        tracer.stdout.close()
        print(logged("1.000s", 5), logged("2.000s", 5), sep="", file=tracer.stdin, flush=True)
        assert tracer.wait(30) == 0


def test_stat_dates_the_slowest_of_a_log():
    result = whystw("stat", "-", input=logged("2024-03-01T23:30:00.500+0000", 200_000_000 - 5),
                    env={"TZ": "CET-1"})
    assert "at 00:30:00 CET on 2024-03-02" in result.stdout


def test_stat_calls_no_phase_of_a_log_by_another_name():
    whole = "1.000: Total time for which application threads were stopped: 0.5000000 seconds\n"
    cleanup = logged("1.000s", 5).replace("At s", "Cleanup: 9000000 ns, At s") \
        .replace("Total: 10", "Total: 9000010")
    for log, named in (whole, "The pause took 500 ms"), (cleanup, "The clean-up took 9.00 ms"):
        text = whystw("stat", "-", input=log).stdout
        assert named in text and "the operation itself" not in text


def test_top_0_leaves_the_diagnosis_as_it_is():
    log = logged("1.000s", 5) + '[2.000s][info][handshake] Handshake "Slow", Targeted threads: ' \
        "1, Executed by requesting thread: 0, Total completion time: 900000000 ns\n"
    whole, short = (whystw("stat", "--top", top, "-", input=log).stdout for top in (1, 0))
    assert "900 ms" in short.split("\n")[0]
    assert short.split("\n\n")[0] == whole.split("\n\n")[0]
    assert "Slowest safepoints" in whole and "Slowest safepoints" not in short


def test_list_shows_the_jvm(jvm):
    (listed,) = [record for record in of_type(whystw("list", "--json").stdout, "jvm")
                 if record["pid"] == jvm.pid]
    assert listed["traceable"] and listed["version"].startswith("17")
    assert "Spinners" in listed["main"]
    assert re.search(rf"\b{jvm.pid}\b.*Spinners", whystw("list").stdout)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_ends_it_with_its_result(jvm, number):
    with trace_json(jvm) as tracer:
        tracer.collect(5)
        header, *_, summary = tracer.stop(number).records()
    assert (header["type"], summary["type"]) == ("header", "summary")
    assert {"schema", "start"} <= header.keys() and summary["safepoints"] >= 5


@pytest.mark.parametrize("ranking", ["total", "reach", "delay"])
def test_stat_prints_the_top_slowest_and_the_threads(jvm, ranking):
    result = whystw("stat", "--json", "-p", jvm.pid, "-d", "300ms", "--top", 3, "--by", ranking)
    assert result.returncode == 0 and result.stderr.startswith("Tracing")
    times = [safepoint[f"{ranking}_ns"] for safepoint in of_type(result.stdout, "safepoint")]
    assert len(times) == 3 and times == sorted(times, reverse=True)
    (summary,) = of_type(result.stdout, "summary")
    assert ranking == "delay" or times[0] == summary[f"max_{ranking}_ns"]


def test_trace_leaves_out_what_is_under_min(jvm):
    def lines(*options):
        return whystw("trace", "-p", jvm.pid, "-d", "300ms", *options).stdout.count("FindDeadlocks")
    assert lines() > 0 and lines("--min", "10s") == 0


def test_hist_counts_each_arrival_of_one_thread():
    with Jvm("Spinners", "25", workers=2, gated=True, count=50, pause=2) as busy:
        worker = busy.tid("worker-1")
        with Tracer("hist", "--json", "-p", busy.pid, "-t", worker) as tracer:
            busy.release()
            busy.wait_until_done()
            (thread,) = tracer.stop().records("thread")
            total = tracer.summary["safepoints"]
    assert (thread["pid"], thread["tid"], thread["name"]) == (busy.pid, worker, "worker-1")
    assert 50 <= thread["arrive"]["count"] <= total
    for metric in "arrive", "resume", "stopped", "runqueue":
        histogram = thread[metric]
        assert sum(count for _, count in histogram["buckets"]) == histogram["count"]
        assert histogram["p50_ns"] <= histogram["p99_ns"] <= histogram["max_ns"]


def test_a_thread_that_wakes_in_mid_pause_was_not_slow_to_stop(tmp_path):
    saved = tmp_path / "saved.stw"
    with Jvm("Mixed", "21", ["-XX:+UseSerialGC"], request="gc", gated=True, count=20) as jvm, \
            Tracer("record", "-p", jvm.pid, "-o", saved) as tracer:
        jvm.make_requests()
        tracer.stop()
    records = map(json.loads, whystw("trace", "--json", saved).stdout.splitlines())
    stops = [thread for safepoint in of_type(records, "safepoint") if safepoint["complete"]
             for thread in safepoint["threads"]]
    awaited = collections.Counter(stop["tid"] for stop in stops if stop["waited_for"])
    table = whystw("stat", saved).stdout.split("Slowest threads to stop")[1].split("\n\n")[0]
    rows = {int(tid): int(count) for tid, count in re.findall(r"  (\d+) +(\d+)  ", table)}
    assert any(stop["tid"] in rows and not stop["waited_for"] for stop in stops)
    assert rows.items() <= awaited.items()


def test_hist_prints_again_at_each_interval():
    with Jvm("Spinners", pause=5) as busy:
        with Tracer("hist", "-p", busy.pid, "--metric", "arrive", "-I", "200ms") as tracer:
            tracer.wait_for(lambda: tracer.stdout.count("worker-0") >= 3, "three histograms")


def test_several_jvms_of_different_versions_and_one_that_exits(jvm):
    with Jvm("Spinners", "26", workers=0, pause=5) as other:
        with Tracer("trace", "--json", "-p", f"{jvm.pid},{other.pid}") as tracer:
            tracer.collect(10, lambda safepoint: safepoint["pid"] == other.pid)
            other.kill()
            tracer.collect(len(tracer.safepoints()) + 50)
            safepoints = tracer.stop().safepoints()
        for each in jvm, other:
            own = [safepoint for safepoint in safepoints if safepoint["pid"] == each.pid]
            # The one that was killed may not have logged its last.
            check_equals_log(own[:-1], each.logged())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["SIGTERM", "SIGKILL"])
def test_the_jvms_exit_ends_it_even_as_a_zombie(number):
    with Jvm("Spinners", "21", workers=0, pause=5) as doomed, trace_json(doomed) as tracer:
        tracer.collect(5)
        os.kill(doomed.pid, number)
        assert tracer.wait() == 0
        assert os.path.exists(f"/proc/{doomed.pid}")
        assert tracer.summary["safepoints"] >= 5
        assert_refused(whystw("stat", "-p", doomed.pid), 1, "exited|no process")


def test_a_jvm_without_safepoints_is_told_so():
    with Jvm("Spinners", "25", workers=0, request="none") as idle:
        result = whystw("stat", "-p", idle.pid, "-d", "300ms")
    assert result.returncode == 0 and "is healthy: it lost no time" in result.stdout


def test_a_healthy_jvm_gets_no_culprit():
    with Stage("17", {}) as stage:
        calm = stage.jvm("Spinners", workers=0, pause=600)
        text = whystw("stat", "-p", calm.pid, "-d", "2s", "--stalls", "off").stdout
    assert re.search(r"is healthy: it lost .* to \d+ pauses", text), text
    assert "Only pauses were watched" in text


def on_a_terminal(*arguments, **environment):
    master, terminal = pty.openpty()
    with open(master, "rb", buffering=0) as screen, open(terminal, "wb") as device:
        with Tracer(*arguments, stdout=device, env={"TERM": "xterm", **environment}) as tracer:
            assert tracer.wait() == 0
        os.set_blocking(master, False)
        return screen.read().decode()


def test_colour_only_on_a_terminal():
    with FAULTS["loop"](millis=20) as scene:
        arguments = "stat", "-p", scene.jvm.pid, "-d", "300ms", "--top", 1
        assert "\x1b[" in on_a_terminal(*arguments)
        assert "\x1b" not in on_a_terminal(*arguments, NO_COLOR="1")
        assert "\x1b" not in whystw(*arguments, env={"TERM": "xterm"}).stdout


@pytest.mark.parametrize("jdk, name", [
    ("8", "http-nio-8080-exec-123"), ("17", "http-nio-8080-exec-123"),
    ("26", "http-nio-8080-exec-123"), ("21", "Größe-\u30b9\u30ec\u30c3\u30c9-\U0001f600-worker"),
    ("25", 'a"\\\x1b[2J\n\x07\x9b%s%n<b>'),
], ids=["long-8", "long-17", "long-26", "unicode", "hostile"])
def test_thread_names_are_whole_and_stay_text(jdk, name):
    with FAULTS["loop"](jdk, name=name, millis=20, prefix=["env", "LC_ALL=C.UTF-8"]) as scene:
        with scratch() as directory:
            with trace_json(scene.jvm, "--record", directory / "recording") as tracer:
                tracer.collect(3, lambda safepoint: safepoint["verdict"]["tid"] in scene.tids)
                names = {safepoint["verdict"]["thread"] for safepoint in tracer.stop().safepoints()
                         if safepoint["verdict"]["tid"] in scene.tids}
            texts = [whystw(view, directory / "recording").stdout
                     for view in ("stat", "trace", "hist")]
    (shown,) = names
    assert shown == name if name.isprintable() else shown.startswith('a"')
    for text in texts:
        assert name[-3:] in text and not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)


def run_program(command, directory, **options):
    result = whystw("trace", "--json", "-o", directory / "result", "--", *command, **options)
    return result, [json.loads(line) for line in (directory / "result").read_text().splitlines()]


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", 'exec "$@"', "-"]], ids=["java", "exec"])
def test_a_program_is_traced_from_its_first_safepoint(wrapper):
    with scratch() as directory:
        flags = log_flags("21", directory / "log")
        command = java_command("Greeter", "21", flags, status=7)
        result, records = run_program([*wrapper, *command], directory, input="world\n")
        logged = read_safepoint_log(directory / "log")
    assert (result.returncode, result.stdout) == (7, "hello, world\n"), result.stderr
    safepoints = [record for record in of_type(records, "safepoint") if record["complete"]]
    assert len(logged) >= 3
    check_equals_log(safepoints, logged, range(len(logged)))


def test_a_program_runs_as_the_user_behind_sudo():
    sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY), "SUDO_USER": "nobody"}
    with scratch() as directory:
        directory.chmod(0o755)
        readable = shutil.copytree(classes(), directory / "classes")
        launcher = os.path.realpath(java_command("Greeter")[0])
        script = f"id -u; id -G; grep CapEff /proc/self/status; " \
            f"{launcher} -cp {readable} Spinners workers=0 seconds=1 >/dev/null"
        result, records = run_program(["sh", "-c", script], directory, env=os.environ | sudo,
                                      cwd=directory)
    assert result.stdout.split() == [str(NOBODY), str(NOBODY), "CapEff:", "0" * 16]
    assert records[-1]["safepoints"] >= 3


def test_a_program_killed_by_a_signal_gives_the_shells_status():
    command = java_command("Spinners", workers=0, pause=5)
    with Tracer("stat", "--", *command) as tracer:
        ready = tracer.wait_for(lambda: re.search(r"ready (\d+)\n", tracer.stdout), "the JVM")
        os.kill(int(ready[1]), signal.SIGKILL)
        assert tracer.wait() in (128 + signal.SIGKILL, -signal.SIGKILL)


def test_a_program_that_does_not_exist():
    result = whystw("stat", "--", "/nonexistent/java")
    assert result.returncode != 0 and "/nonexistent/java" in result.stderr and not result.stdout
