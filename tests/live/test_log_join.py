"""A traced JVM's own log is found, followed and joined, live and beside a recording."""
import os
import re
import shutil
import signal
import subprocess

import pytest

from harness import Jvm, Tracer, WHYSTW, java, of_type, scratch, trace_json, wait_until, whystw
from harness.jvm import classes
from harness.matrix import cases
from harness.safepoint_log import read_safepoint_log
from namespaces import only_child


def logging_jvm(jdk, flags, count=300, workers=0):
    return Jvm("Spinners", jdk, flags, log=None, workers=workers, gated=True, count=count, pause=1)


def trace(jvm, *options):
    with trace_json(jvm, *options) as tracer:
        jvm.release()
        jvm.wait_until_done()
        return tracer.stop().records()


def joined_share(records):
    safepoints = [each for each in of_type(records, "safepoint") if each["complete"]]
    return sum(each["log_matched"] for each in safepoints) / len(safepoints)


def mismatches(records):
    return [each for each in of_type(records, "finding") if each["kind"] == "log-mismatch"]


def figures(safepoint):
    return safepoint["operation"], safepoint["reach_ns"], safepoint["total_ns"]


@pytest.mark.parametrize("jdk", ["17", "26"])
def test_an_async_log_is_joined_across_rotation(jdk, figure):
    with scratch() as directory:
        flags = ["-Xlog:async", f"-Xlog:safepoint:file={directory}/gc.log::filesize=100K",
                 f"-Xlog:safepoint:file={directory}/whole.log::filecount=0"]
        with logging_jvm(jdk, flags, count=3500) as jvm:
            records = trace(jvm)
        assert len(list(directory.glob("gc.log.*"))) == 5
        logged = set(map(figures, read_safepoint_log(directory / "whole.log")))
    joined = [each for each in of_type(records, "safepoint") if each.get("log_matched")]
    figure(f"{joined_share(records):.2%} of {len(of_type(records, 'safepoint'))} joined")
    assert joined_share(records) >= 0.99
    assert set(map(figures, joined)) <= logged
    assert not mismatches(records)


@pytest.mark.parametrize("jdk, option", [
    ("17", "-Xlog:safepoint:file=gc-%p-%t.log:none"),
    ("21", "-Xlog:gc*,safepoint:gc.log:time,level,tags"),
    ("25", "-Xlog:safepoint:stdout:uptimenanos"),
    ("11", "-Xlog:safepoint:file=gc.log:uptime"),
    ("8", "-XX:+PrintGCApplicationStoppedTime -Xloggc:gc.log -XX:+UseGCLogFileRotation "
          "-XX:NumberOfGCLogFiles=9 -XX:GCLogFileSize=16K"),
])
def test_the_log_is_found_from_the_options(jdk, option):
    with logging_jvm(jdk, option.split(), count=600) as jvm:
        records = trace(jvm)
    assert joined_share(records) >= 0.9
    # Before 17 the probes take their own stamps, and a busy host can come between the two.
    assert int(jdk) < 17 or not mismatches(records)


def test_a_trace_level_log_adds_each_threads_delay_and_poll():
    flags = ["-Xlog:safepoint=trace:file=gc.log:uptimenanos"]
    with logging_jvm("26", flags, count=100, workers=1) as jvm:
        records = trace(jvm)
    threads = [(safepoint, thread) for safepoint in of_type(records, "safepoint")
               for thread in safepoint.get("threads", []) if "poll_kind" in thread]
    assert len(threads) >= 20
    for safepoint, thread in threads:
        assert thread["poll_kind"] in ("loop", "return")
        assert not thread["waited_for"] or thread["logged_arrive_ns"] <= safepoint["total_ns"]


@pytest.mark.parametrize("decorators", ["uptime", "timenanos", "none"])
def test_a_recording_is_joined_afterwards(decorators):
    with scratch() as directory:
        log, recording = directory / "gc.log", directory / "recording"
        with logging_jvm("17", [f"-Xlog:safepoint:file={log}:{decorators}"]) as jvm:
            # Without its name, the log is not followed.
            moved = log.rename(directory / "moved.log")
            live = trace(jvm, "--record", recording)
        assert not any("log_matched" in each for each in live)

        def replay():
            return whystw("trace", "--json", recording, "--log", moved).stdout
        assert joined_share(replay()) >= 0.99
        assert not mismatches(replay())

        total = of_type(live, "safepoint")[100]["total_ns"]
        moved.write_text(re.sub(
            rf"At safepoint: (\d+) ns, Total: {total} ns",
            lambda found: f"At safepoint: {int(found[1]) + 7} ns, Total: {total + 7} ns",
            moved.read_text()))
        assert mismatches(replay())[0]["logged_total_ns"] == total + 7


@pytest.mark.parametrize("jdk, decorators", [("17", "none"), ("11", "uptime")])
def test_a_log_is_joined_to_its_own_jvm_in_a_recording(jdk, decorators, tmp_path):
    recording = tmp_path / "recording"
    logs = [tmp_path / "first.log", tmp_path / "second.log"]
    with logging_jvm(jdk, [f"-Xlog:safepoint:file={logs[0]}:{decorators}"], count=100) as first, \
            logging_jvm(jdk, [f"-Xlog:safepoint:file={logs[1]}:{decorators}"], count=100) as second:
        logs = [log.rename(log.with_suffix(".moved")) for log in logs]
        with Tracer("record", "-p", f"{first.pid},{second.pid}", "-o", recording) as tracer:
            for jvm in first, second:
                jvm.release()
            for jvm in first, second:
                jvm.wait_until_done()
            tracer.stop()
    for jvm, log in zip((first, second), logs):
        piped = subprocess.check_output([WHYSTW, "trace", "--json", "-", "--log", log],
                                        input=recording.read_bytes())
        safepoints = of_type(piped.decode(), "safepoint")
        assert {each["pid"] for each in safepoints if "log_matched" in each} == {jvm.pid}
        assert any(each.get("log_matched") for each in safepoints)

    logs[0].write_text("Total time for which application threads were stopped: 99.0 seconds\n")
    refused = whystw("stat", recording, "--log", logs[0])
    assert refused.returncode == 1 and "fits none of the recording's 2 JVMs" in refused.stderr


def test_a_replay_joins_as_the_live_run_did():
    flags = ["-Xlog:safepoint=trace:gc.log:uptimenanos,tid"]
    with scratch() as directory, logging_jvm("21", flags, count=100, workers=1) as jvm:
        live = trace(jvm, "--record", directory / "recording")
        replayed = whystw("trace", "--json", directory / "recording").stdout
    assert joined_share(live) >= 0.99
    assert of_type(replayed, "safepoint") == of_type(live, "safepoint")


def test_a_launched_jvm_is_joined_from_its_first_safepoint():
    with scratch() as directory:
        command = [java("17"), f"-Xlog:safepoint:file={directory}/gc.log", "-cp", classes(),
                   "Spinners", "workers=0", "pause=5", "seconds=1"]
        whystw("trace", "--json", "-o", directory / "out", "--", *command)
        records = (directory / "out").read_text()
    assert joined_share(records) == 1
    assert not mismatches(records)


def test_another_jvms_log_is_a_finding():
    with Jvm("Spinners", "17", workers=0, pause=1) as other, logging_jvm("17", []) as jvm:
        records = trace(jvm, "--log", other.log_path)
    assert joined_share(records) == 0
    assert mismatches(records)[-1]["joined"] == 0


def test_a_pipe_is_never_read():
    with scratch() as directory:
        os.mkfifo(pipe := directory / "pipe")
        with open(os.open(pipe, os.O_RDWR | os.O_NONBLOCK), "rb", buffering=0) as reader, \
                logging_jvm("17", [f"-Xlog:safepoint:file={pipe}::filecount=0"], count=20) as jvm:
            refused = whystw("stat", "-d", "1s", "-p", jvm.pid, "--log", pipe)
            records = trace(jvm)
            assert reader.read().count(b'Safepoint "FindDeadlocks"') == 20
    assert refused.returncode == 1 and "not a regular file" in refused.stderr
    assert not any("log_matched" in each for each in records)


def notes(records):
    return " ".join(of_type(records, "summary")[0].get("notes", []))


def test_a_tracer_in_a_time_namespace_joins_a_log_that_has_only_dates():
    # Before Linux 6.0 only a child enters a new time namespace.
    prefix = ["unshare", "--time", "--monotonic", "86400", "--kill-child"]
    with logging_jvm("17", ["-Xlog:safepoint:file=gc.log:time"]) as jvm, \
            trace_json(jvm, prefix=prefix) as tracer:
        jvm.release()
        jvm.wait_until_done()
        os.kill(only_child(tracer), signal.SIGINT)
        tracer.wait()
        records = tracer.records()
    assert joined_share(records) >= 0.99
    assert not mismatches(records)


def move_and_create(log):
    log.rename(f"{log}.1")
    log.touch()


def copy_and_truncate(log):
    shutil.copy(log, f"{log}.1")
    os.truncate(log, 0)


@pytest.mark.parametrize("jdk, rotate, before_the_trace", cases(
    [("17", move_and_create, False), ("17", move_and_create, True),
     ("11", copy_and_truncate, False)],
    [("17", copy_and_truncate, False), ("11", move_and_create, False),
     ("8", copy_and_truncate, False)]))
def test_a_log_that_logrotate_turns_over_is_still_joined(jdk, rotate, before_the_trace, figure):
    flags = ["-Xlog:safepoint:file=gc.log:uptime:filecount=0"] if jdk != "8" else \
        ["-XX:+PrintGCApplicationStoppedTime", "-Xloggc:gc.log"]
    with logging_jvm(jdk, flags, count=1500 if rotate is copy_and_truncate else 500) as jvm:
        log = jvm.directory / "gc.log"
        if before_the_trace:
            rotate(log)
        with trace_json(jvm) as tracer:
            jvm.release()
            if not before_the_trace:
                wait_until(lambda: log.read_text().count("Total") >= 100, "100 safepoints")
                rotate(log)
            jvm.wait_until_done()
            records = tracer.stop().records()
    figure(f"{joined_share(records):.1%} joined")
    last = of_type(records, "safepoint")[-300:]
    assert joined_share(last) >= (0.99 if jdk == "17" else 0.8)
    assert ("copytruncate" in notes(records)) == (rotate is copy_and_truncate)
    assert int(jdk) < 17 or not mismatches(records)


def test_a_log_that_cannot_be_found_is_noted():
    with logging_jvm("17", ["-Xlog:safepoint:file=gc.log"], count=20) as jvm:
        (jvm.directory / "gc.log").rename(jvm.directory / "elsewhere")
        assert "gc.log has been moved" in notes(trace(jvm))
