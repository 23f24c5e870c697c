"""It froze once, at 03:12: a bounded folder, and a question about one moment of it."""
import contextlib
import datetime
import os
import resource
import signal
import subprocess
import time

import pytest

from harness import Jvm, MS, Tracer, of_type, scratch, wait_until, whystw
from harness.faults import Stage
from harness.nights import fill_with_copies
from harness.opensearch import OpenSearch
from harness.server import Server

MB = 1 << 20


@pytest.fixture
def folder():
    with scratch() as directory:
        yield directory / "night"


def segments(folder):
    return sorted(folder.glob("whystw-*Z.stw"))


def size_of(folder):
    """The newest first: a segment that made room for it is then gone before it is counted."""
    total = 0
    for path in reversed(segments(folder)):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def now():
    return datetime.datetime.now().astimezone()


def diagnosis_of(folder, *options):
    result = whystw("stat", "--json", folder, *options)
    assert result.returncode == 0, result.stderr
    (diagnosis,) = of_type(result.stdout, "diagnosis")
    return diagnosis


def has_reached(folder, moment):
    return whystw("stat", folder, "--since", moment.isoformat()).returncode == 0


def freeze(jvm, seconds):
    """Returns the moments before and after."""
    began = now()
    jvm.signal(signal.SIGSTOP)
    time.sleep(seconds)
    jvm.signal(signal.SIGCONT)
    return began, now()


def test_a_storm_two_restarts_and_one_freeze(folder, figure, matrix):
    largest = 0

    def watch(condition):
        def check():
            nonlocal largest
            largest = max(largest, size_of(folder))
            return condition()
        wait_until(check, "the recorder", 90, 0.1)

    def run_on():
        until = now() + datetime.timedelta(seconds=10 if matrix else 0.3)
        watch(lambda: now() > until and has_reached(folder, until))

    with Jvm("Spinners", "21", log=None, workers=0, pause=0) as jvm:
        source = ["-p", jvm.pid, "--keep", "20m"]
        began = now()
        with Tracer("record", *source, "-o", folder) as recorder:
            run_on()
            recorder.stop()
        # The days before: the folder is full, so from here on the oldest must go.
        fill_with_copies(folder, segments(folder)[0], 20 * MB, 3600, padded_to=MB // 8)
        oldest = segments(folder)[0]
        (folder / "notes.txt").write_text("mine")
        with Server(*source, "--record", folder) as recorder:
            watch(lambda: not oldest.exists() and size_of(folder) <= 20 * MB)
            largest = 0
            frozen, thawed = freeze(jvm, 1.5)
            run_on()
            recorder.kill()
        with Tracer("record", *source, "-o", folder) as recorder:
            run_on()
            recorder.stop()

    assert 15 * MB < largest <= 20 * MB and (folder / "notes.txt").read_text() == "mine"
    margin = datetime.timedelta(milliseconds=100)
    diagnosis = diagnosis_of(folder, "--since", f"{frozen - margin:%H:%M:%S.%f}",
                             "--until", f"{thawed + margin:%H:%M:%S.%f}")
    worst = diagnosis["problems"][0]
    figure(f"at most {largest / MB:.2f} MB; {diagnosis['text']} {worst['text']}")
    assert worst["kind"] == "stopped" and f"pid {os.getpid()}" in worst["subject"]
    assert 1400 * MS < worst["ns"] < (thawed - frozen + margin).total_seconds() * 1e9
    later = diagnosis_of(folder, "--since", (thawed + 2 * margin).isoformat())
    assert "stopped" not in [problem["kind"] for problem in later["problems"]]
    # Three recorders saw it, and it is one JVM.
    assert diagnosis_of(folder, "--since", began.isoformat())["pid"] == jvm.pid


@pytest.mark.matrix
@pytest.mark.parametrize("main, arguments", [
    ("Spinners", dict(workers=0, pause=0)), ("Mixed", dict(pause=2)),
    ("Handshaker", dict(pause=1)), ("ThreadStarters", dict(starters=2, pause=1))])
def test_thinning_changes_no_diagnosis(folder, figure, main, arguments):
    whole = folder.with_name("whole.stw")
    with Jvm(main, "25", ["-Xmx64m"], log=None, **arguments) as jvm:
        with Tracer("record", "-p", jvm.pid, "-o", whole) as recorder:
            time.sleep(2)
            freeze(jvm, 0.3)
            time.sleep(2)
            recorder.stop()
    assert whystw("record", whole, "-o", folder, "--keep", "1g").returncode == 0
    before, after = (whystw("stat", "--json", path).stdout for path in (whole, folder))
    figure(f"{whole.stat().st_size // size_of(folder)} times smaller")
    for kind, fields in [("diagnosis", ["lost_ns", "longest_ns"]),
                         ("summary", ["safepoints", "total_ns", "handshakes", "collections"])]:
        for field in fields:
            assert of_type(after, kind)[0][field] == \
                pytest.approx(of_type(before, kind)[0][field], rel=0.01), field
    charges = [{(problem["kind"], problem.get("subject")): problem["ns"]
                for problem in of_type(result, "diagnosis")[0]["problems"]}
               for result in (before, after)]
    assert charges[1] == pytest.approx(charges[0], rel=0.02)


@pytest.mark.matrix
def test_a_full_disk_does_not_end_serve(folder):
    disk, ballast = folder.parent, folder.with_name("ballast")
    with contextlib.ExitStack() as stack:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", disk], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", disk])
        jvm = stack.enter_context(Jvm("Spinners", log=None, workers=0, pause=0))
        server = stack.enter_context(Server("-p", jvm.pid, "--record", folder, "--keep", "20m"))
        began = now()
        wait_until(lambda: has_reached(folder, began), "the first events", interval=0.1)
        with contextlib.suppress(OSError):
            ballast.write_bytes(bytes(2 * MB))
        server.wait_for(lambda: "No space left" in server.stderr, "the warning", 60)
        assert server.total("whystw_safepoints_total") > 0 and has_reached(folder, began)
        ballast.unlink()
        freed = now()
        server.wait_for(lambda: has_reached(folder, freed), "more events", interval=0.1)
        server.stop()
        assert diagnosis_of(folder)["pid"] == jvm.pid


@pytest.mark.matrix
def test_one_minute_of_2_gb_opens_in_under_a_second(folder, figure):
    with Jvm("ThreadStarters", "21", log=None, parked=500, starters=2, pause=0) as jvm:
        with Tracer("record", "-p", jvm.pid, "-o", folder, "--keep", "2g") as recorder:
            recorder.wait_for(lambda: len(segments(folder)) > 1, "a full segment", 200, 0.1)
            recorder.stop()
    moments = fill_with_copies(folder, segments(folder)[0], 2048 * MB)
    since = moments[len(moments) // 2]
    period = ["--since", since.isoformat(),
              "--until", (since + datetime.timedelta(minutes=1)).isoformat()]
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    assert diagnosis_of(folder, *period)["lost_ns"] > 0
    took, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    figure(f"{size_of(folder) / MB:.0f} MB in {len(moments)} segments: {took:.2f} s, "
           f"{cpu:.2f} s of CPU")
    assert cpu < 1


@pytest.mark.matrix
def test_a_healthy_server_takes_under_1_mb_an_hour(folder, figure):
    seconds = 60
    with Stage("21", {}) as stage, \
            OpenSearch(512, prefix=stage.cgroup.prefix, documents=10_000) as server:
        server.load(20, per_second=10)
        with Server("-p", server.pid, "--record", folder, "--keep", "20m") as recorder:
            server.load(5, per_second=10)
            before = size_of(folder)
            server.load(seconds, per_second=10)
            hourly = (size_of(folder) - before) * 3600 / seconds
            recorder.stop()
    diagnosis = diagnosis_of(folder)
    figure(f"{hourly / MB:.2f} MB an hour; {diagnosis['text']}")
    assert diagnosis["state"] == "healthy" and hourly < MB
