"""A recording gives what the live run gave, and survives its recorder."""
import contextlib
import shutil
import subprocess

import pytest

from harness import Jvm, Process, Tracer, WHYSTW, of_type, scratch, whystw
from harness.faults import FAULTS

# The others run with --matrix.
QUICK_FAULTS = {"loop", "neighbour", "quota", "mapped-file", "sigstop"}
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.mark.parametrize("fault", [
    name if name in QUICK_FAULTS else pytest.param(name, marks=pytest.mark.matrix)
    for name in FAULTS])
def test_replay_equals_live(fault, tmp_path):
    recording = tmp_path / "trace.stw"
    with FAULTS[fault]() as scene, \
            Tracer("trace", "--json", "-p", scene.jvm.pid, "--record", recording) as tracer:
        tracer.collect(1 if fault == "stall" else 3, scene.hit)
        live = tracer.stop().stdout
    assert whystw("trace", "--json", recording).stdout == live


@pytest.fixture(scope="module")
def jvm():
    with Jvm("Spinners", workers=0, parked=4, pause=2) as running:
        yield running


@pytest.mark.parametrize("view", [["stat"], ["stat", "--json"], ["hist", "--json"]], ids=" ".join)
def test_every_view_replays_without_root_from_a_pipe(view, jvm):
    with scratch() as directory:
        recording = directory / "trace.stw"
        live = whystw(*view, "-p", jvm.pid, "-d", "300ms", "--record", recording)
        assert recording.stat().st_mode & 0o777 == 0o600
        directory.chmod(0o755)
        replay = subprocess.run([*NOBODY, shutil.copy(WHYSTW, directory), *view, "-"], check=True,
                                input=recording.read_bytes(), capture_output=True)
    assert replay.stdout.decode() == live.stdout != ""


def assert_opens_with_a_warning(recording):
    replay = whystw("stat", "--json", recording)
    assert replay.returncode == 0 and "cut short" in replay.stderr
    assert of_type(replay.stdout, "summary")[0]["safepoints"] > 10


def test_a_recording_opens_after_kill_9(jvm, tmp_path):
    recording = tmp_path / "trace.stw"
    with Tracer("record", "-p", jvm.pid, "-o", recording) as tracer:
        tracer.wait_for(lambda: recording.exists() and recording.stat().st_size > 16000, "events")
        tracer.kill()
    assert_opens_with_a_warning(recording)


@contextlib.contextmanager
def small_disk():
    with scratch() as directory:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16k", "small", directory], check=True)
        try:
            yield directory
        finally:
            subprocess.run(["umount", "--lazy", directory], check=True)


def test_a_full_disk_ends_the_recorder_and_the_recording_opens(jvm):
    with small_disk() as disk, \
            Process([WHYSTW, "record", "-p", jvm.pid, "-o", disk / "trace.stw"]) as recorder:
        assert recorder.wait() == 1 and "No space left" in recorder.stderr
        assert_opens_with_a_warning(disk / "trace.stw")


def test_an_input_is_never_overwritten(jvm, tmp_path):
    recording = tmp_path / "trace.stw"
    assert whystw("record", "-p", jvm.pid, "-d", "100ms", "-o", recording).returncode == 0
    before = recording.read_bytes()
    assert whystw("record", recording, "-o", recording).returncode != 0
    assert whystw("stat", recording, "--record", recording).returncode != 0
    assert recording.read_bytes() == before
