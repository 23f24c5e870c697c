"""Commands on files: none is lost, and what was not read is not cleared."""
import gzip
import pathlib
import re
import shutil

import pytest

from harness import ROOT, java_command, of_type, whystw

RECORDING = ROOT / "tests/unit/recordings/format-1.stw"
LOG = "".join(f"{second}.000: Total time for which application threads were stopped: "
              f"0.00{second * 7919 % 99991:05} seconds\n" for second in range(1, 2000))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RECORDING, "whole.stw")
    pathlib.Path("gc.log").write_text(LOG)
    assert whystw("record", "whole.stw", "-o", "night", "--keep", "1m").returncode == 0


def contents():
    return {path: path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("arguments", [
    "stat whole.stw --log gc.log* -o gc.log", "stat whole.stw --log gc.l?g --record gc.log",
    "stat night -o SEGMENT", "record night -o SEGMENT", "diff whole.stw night -o SEGMENT",
    "record SEGMENT -o night --keep 1m", "record link -o night --keep 1m",
    "record night -o night/. --keep 1m", "stat whole.stw -o SEGMENT --record night --keep 1m"])
def test_no_output_replaces_or_removes_an_input(arguments):
    (segment,) = pathlib.Path("night").iterdir()
    pathlib.Path("link").symlink_to(segment)
    before = contents()
    result = whystw(*arguments.replace("SEGMENT", str(segment)).split())
    assert result.returncode == 1 and re.search("also an input|give two files", result.stderr)
    assert contents() == before


def test_a_result_may_lie_beside_the_segments():
    for _ in range(2):
        assert whystw("stat", "night", "-o", "night/result.txt").returncode == 0


def test_a_log_is_not_made_into_a_folder():
    assert whystw("record", "gc.log", "-o", "log.stw").returncode == 0
    before = contents()
    for source in "gc.log", "log.stw":
        result = whystw("record", source, "-o", "night", "--keep", "1m")
        assert result.returncode == 1 and "is a log" in result.stderr
    assert contents() == before


def test_a_program_does_not_write_into_a_recording_on_stdout():
    result = whystw("record", "-o", "-", "--", *java_command("Greeter"), input="world\n",
                    prefix=["sh", "-c", 'exec "$@" >piped.stw', "-"])
    assert result.returncode == 0 and "hello, world" in result.stderr
    (summary,) = of_type(whystw("stat", "--json", "piped.stw").stdout, "summary")
    assert summary["safepoints"] and b"hello" not in pathlib.Path("piped.stw").read_bytes()


def pid_in(path):
    return of_type(whystw("stat", "--json", path).stdout, "jvm")[0]["pid"]


def test_each_name_after_p_must_be_a_jvm():
    other = RECORDING.with_name("format-1-signal.stw")
    both = f"{pid_in(RECORDING)},{pid_in(other)}"
    assert whystw("diff", RECORDING, other, "-p", both).returncode == 0
    for result in (whystw("stat", RECORDING, "-p", f"{pid_in(RECORDING)},Chekout"),
                   whystw("diff", RECORDING, other, "-p", f"{both},Chekout")):
        assert result.returncode == 1 and "-p Chekout is no JVM" in result.stderr


@pytest.mark.parametrize("name, whole", [
    ("cut.stw", RECORDING.read_bytes()), ("gc.log.gz", gzip.compress(LOG.encode()))],
    ids=["recording", "log"])
def test_a_source_that_was_read_in_part_is_not_within_the_budget(name, whole):
    pathlib.Path(name).write_bytes(whole)
    assert whystw("stat", name, "--budget", "longest=1h").returncode == 0
    pathlib.Path(name).write_bytes(whole[:len(whole) * 3 // 4])
    assert whystw("record", name, "-o", "copy.stw").returncode == 0
    for source in name, "copy.stw":
        result = whystw("stat", source, "--budget", "longest=1h")
        assert result.returncode == 1 and "cannot vouch" in result.stderr
        assert "could not be read" in result.stderr
