"""Under storms and faults of its own, the tracer counts what it loses and holds no JVM up."""
import contextlib
import os
import re
import signal
import subprocess
import sys

import pytest

from harness import Cgroup, Jvm, ROOT, Tracer, java, of_type, trace_json, whystw
from harness.checks import as_logged, check_equals_log, check_paths, show
from harness.matrix import MODERN_JDKS, cases


def storm(jdk="21", count=3000):
    return Jvm("ThreadStarters", jdk, gated=True, count=count, pause=0, starters=2)


def check_losses_are_counted(records, logged, covered):
    """Each safepoint is exact or incomplete, and no verdict rests on missing events."""
    (summary,) = of_type(records, "summary")
    safepoints = of_type(records, "safepoint")
    complete = [safepoint for safepoint in safepoints if safepoint["complete"]]
    remaining = iter(logged)
    for safepoint in complete:
        assert as_logged(safepoint) in remaining, f"not in the log: {show(safepoint)}"
    check_paths(complete)
    for safepoint in safepoints:
        if not safepoint["complete"] and "open_ns" not in safepoint:
            assert "verdict" not in safepoint, show(safepoint)
    assert summary["safepoints"] == len(complete)
    assert len(covered) <= summary["safepoints"] + summary["incomplete"] <= len(logged) + 1
    assert summary["lost_events"] > 0 or summary["safepoints"] >= len(covered)
    return summary


@pytest.mark.parametrize("jdk", cases(["25"], MODERN_JDKS))
def test_4000_threads_churn_and_back_to_back_safepoints(jdk, figure, matrix):
    seconds = 15 if matrix else 4
    with Jvm("ThreadStarters", jdk, parked=4000, starters=2, pause=0) as jvm:
        with trace_json(jvm) as tracer:
            first = len(jvm.logged()) + 1
            with pytest.raises(subprocess.TimeoutExpired):
                tracer.wait(seconds)
            covered = range(first, len(jvm.logged()))
            resident_mb = tracer.status("VmHWM") / 1024
            summary = tracer.stop().summary
            figure(f"{summary['safepoints']} safepoints in {seconds} s, "
                   f"{summary['lost_events']} events lost, {resident_mb:.1f} MB resident")
            assert summary["lost_events"] == 0
            check_equals_log(tracer.safepoints(), jvm.logged(), covered)
    assert resident_mb <= 32


def test_an_ordinary_jvm_takes_at_most_16_mb(figure):
    with Jvm("Mixed", "21", ["-XX:+UseSerialGC"], pause=2) as jvm, trace_json(jvm) as tracer:
        tracer.collect(20, lambda safepoint: "method" in safepoint["verdict"])
        resident_mb = tracer.status("VmHWM") / 1024
    figure(f"{resident_mb:.1f} MB resident")
    # The peak is while libbpf holds two copies of the kernel's types, which grow with each release.
    types_mb = os.path.getsize("/sys/kernel/btf/vmlinux") / 2**20
    assert resident_mb <= max(16, 2 * types_mb + 4.6)


@pytest.mark.parametrize("jdk", cases(["21"], MODERN_JDKS))
def test_a_tiny_buffer(jdk):
    with storm(jdk, 1000) as jvm, trace_json(jvm, "--buffer", "4k") as tracer:
        covered = jvm.make_requests()
        summary = check_losses_are_counted(tracer.stop().records(), jvm.logged(), covered)
        assert summary["lost_events"] > 0 and summary["incomplete"] > 0


def test_the_text_tells_of_losses():
    with storm(count=500) as jvm, Tracer("stat", "-p", jvm.pid, "--buffer", "4k") as tracer:
        jvm.make_requests()
        assert re.search(r"\d+ events were lost", tracer.stop().stdout)


def test_a_stopped_tracer_holds_nobody_up():
    with storm() as jvm, trace_json(jvm, "--buffer", "64k") as tracer:
        tracer.signal(signal.SIGSTOP)
        covered = jvm.make_requests()
        tracer.signal(signal.SIGCONT)
        summary = check_losses_are_counted(tracer.stop().records(), jvm.logged(), covered)
        assert summary["lost_events"] > 0 and summary["incomplete"] > 0


def test_a_tracer_that_was_stopped_becomes_exact_again():
    with Jvm("Spinners", "25", pause=1) as jvm, trace_json(jvm, "--buffer", "256k") as tracer:
        tracer.signal(signal.SIGSTOP)
        jvm.wait_for(lambda: len(jvm.logged()) > 1500, "a full buffer", interval=0.1)
        tracer.signal(signal.SIGCONT)
        resumed = {entry["total_ns"] for entry in jvm.logged()}
        tracer.collect(300, lambda safepoint: safepoint["total_ns"] not in resumed)
        assert tracer.stop().summary["lost_events"] > 0
        check_equals_log(tracer.safepoints()[-100:], jvm.logged())


def test_a_starved_tracer():
    with storm() as jvm, Cgroup("cpu") as cgroup:
        with trace_json(jvm, "--buffer", "256k", prefix=cgroup.prefix) as tracer:
            cgroup.set_quota(1, 300)
            covered = jvm.make_requests()
            cgroup.set_quota(None)
            summary = check_losses_are_counted(tracer.stop().records(), jvm.logged(), covered)
            assert summary["lost_events"] > 0 and summary["safepoints"] > 0


def test_a_stalled_stdout():
    with storm() as jvm, trace_json(jvm, "--buffer", "256k", stdout=subprocess.PIPE) as tracer:
        covered = jvm.make_requests()
        tracer.signal(signal.SIGINT)
        with tracer.popen.stdout as pipe:
            tracer.stdout_path.write_bytes(pipe.read())
        assert tracer.wait() == 0
        check_losses_are_counted(tracer.records(), jvm.logged(), covered)


def test_a_closed_stdout_ends_it_quietly():
    with Jvm("Spinners", workers=0, pause=2) as jvm:
        with trace_json(jvm, stdout=subprocess.PIPE) as tracer:
            tracer.popen.stdout.close()
            assert tracer.wait() in (0, 1, -signal.SIGPIPE)
            assert len(tracer.stderr.splitlines()) <= 2
        count = len(jvm.logged())
        jvm.wait_for(lambda: len(jvm.logged()) > count, "another safepoint")


@pytest.mark.parametrize("arguments", ["trace --json -o", "record -o", "stat --record"])
def test_a_full_disk_is_an_error_that_names_the_file(arguments, tmp_path):
    small = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=8k none "$0" && exec "$@"',
             tmp_path]
    with Jvm("Spinners", workers=0, pause=0) as jvm:
        result = whystw(*arguments.split(), tmp_path / "result", "-p", jvm.pid, "-d", "2s",
                        prefix=small)
        assert jvm.running
    assert result.returncode == 1
    assert re.search(f"{tmp_path}/result.*No space", result.stderr), result.stderr


@pytest.mark.own_pids
def test_jvms_that_start_and_die_all_the_time():
    logs = []
    with Tracer("trace", "--json", "--all") as tracer:
        for jdks in [("17", "26"), ("21", "25")] * 2:
            with contextlib.ExitStack() as stack:
                for jvm in [stack.enter_context(Jvm("Spinners", jdk, workers=0, pause=1))
                            for jdk in jdks]:
                    tracer.collect(10, lambda safepoint: safepoint["pid"] == jvm.pid)
                    jvm.kill()
                    logs.append((jvm.pid, jvm.logged()))
            # This one is gone before anyone can attach.
            subprocess.run([java(jdks[0]), "-version"], check=True, capture_output=True)
        safepoints = tracer.stop().safepoints()
    for pid, logged in logs:
        # It may have died between its last end stamp and that line of the log.
        check_equals_log([each for each in safepoints if each["pid"] == pid][:-1], logged)


@pytest.mark.matrix
def test_a_short_soak_shows_no_growth():
    subprocess.run([sys.executable, ROOT / "tests/live/soak.py", "--minutes", "2"], check=True)
