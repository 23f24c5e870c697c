"""Did the fix help? Is the build within its budget? And the ways to choose and fetch a result."""
import datetime
import json

import pytest

from harness import Jvm, MS, java_command, of_type, scratch, whystw
from harness.faults import FAULTS
from harness.matrix import cases


def record(jvm, path, seconds):
    result = whystw("record", "-p", jvm.pid, "-d", f"{seconds}s", "-o", path)
    assert result.returncode == 0, result.stderr
    return path


@pytest.fixture(scope="module")
def runs():
    """Two recordings of a loop with no poll, of two lengths, and one with the advised flags."""
    with scratch() as directory:
        with FAULTS["loop"]() as scene:
            before = record(scene.jvm, directory / "before.stw", 2)
        with FAULTS["loop"]() as scene:
            again = record(scene.jvm, directory / "again.stw", 3)
        with FAULTS["loop"](planted=False) as scene:
            fixed = record(scene.jvm, directory / "fixed.stw", 2)
        yield before, again, fixed


def diff(before, after):
    (result,) = of_type(whystw("diff", "--json", before, after).stdout, "diff")
    return result


def test_a_fix_is_a_gain(runs, figure):
    before, _, fixed = runs
    result = diff(before, fixed)
    figure(whystw("diff", before, fixed).stdout.splitlines()[0])
    assert result["lost_share"]["change"] == "lower"
    assert result["problems"][0] | {"before": None} == {
        "kind": "no-poll", "before": None, "after": 0, "change": "lower",
        "subject_before": "Ledger.checksum"}
    assert result["safepoints"]["p50_total_ns"]["change"] == "lower"
    assert whystw("diff", fixed, before).stdout.startswith("Worse: the time lost rose")


def test_two_runs_of_the_same_thing_are_no_change(runs, figure):
    before, again, _ = runs
    headline = whystw("diff", before, again).stdout.splitlines()[0]
    figure(headline)
    assert headline.startswith("No clear change") and "within the noise" in headline
    assert {problem["change"] for problem in diff(before, again)["problems"]
            if problem["kind"] == "no-poll"} == {"noise"}


def test_over_the_budget_is_status_4_and_one_line(runs):
    result = whystw("stat", runs[0], "--budget", "longest=10ms,lost=1%,p99=1h")
    assert result.returncode == 4 and "no safepoint poll" in result.stdout
    (line,) = result.stderr.splitlines()
    assert "over budget: longest" in line and "> 1%" in line and "p99" not in line
    assert whystw("stat", runs[0], "--budget", "longest=1m,lost=100%").returncode == 0


@pytest.mark.parametrize("program_status, budget, status", cases(
    [(7, "longest=1us", 7)], [(0, "longest=1us", 4), (0, "longest=1m", 0)]))
def test_a_programs_own_failure_comes_first(program_status, budget, status):
    program = java_command("Spinners", workers=0, seconds=1)
    result = whystw("stat", "--budget", budget, "--", "sh", "-c", f'"$@"; exit {program_status}',
                    "sh", *program)
    assert result.returncode == status, result.stderr
    assert ("over budget" in result.stderr) == (status != 0)


def test_a_trace_that_could_not_see_is_not_within_the_budget(tmp_path):
    assert whystw("stat", "--budget", "longest=1m", "--", "true").returncode == 1
    log = tmp_path / "gc.log"
    log.write_text("Total time for which application threads were stopped: 0.0100000 seconds\n")
    assert whystw("stat", "--budget", "longest=1s", log).returncode == 0
    result = whystw("stat", "--budget", "lost=1%", log)
    assert result.returncode == 1 and "cannot vouch" in result.stderr


def test_several_recordings_are_one_source(runs):
    apart = [of_type(whystw("stat", "--json", path).stdout, "diagnosis")[0] for path in runs]
    together = of_type(whystw("stat", "--json", *reversed(runs)).stdout, "diagnosis")
    assert {(row["pid"], row["lost_ns"], row["duration_ns"]) for row in together} == \
        {(row["pid"], row["lost_ns"], row["duration_ns"]) for row in apart}
    (chosen,) = of_type(whystw("stat", "--json", *runs, "-p", apart[1]["pid"]).stdout, "diagnosis")
    assert chosen["lost_ns"] == apart[1]["lost_ns"]
    assert len(of_type(whystw("stat", "--json", *runs, "-p", "Ledger").stdout, "diagnosis")) == 3
    result = whystw("stat", *runs, "-p", "Checkout")
    assert result.returncode == 1 and f"Ledger (pid {apart[0]['pid']})" in result.stderr


@pytest.mark.matrix
@pytest.mark.own_pids
def test_p_takes_the_main_class_of_a_running_jvm():
    with Jvm("Spinners", workers=0), Jvm("Mixed") as mixed:
        chosen = whystw("stat", "--json", "-p", "Mixed", "-d", "100ms")
        refused = whystw("stat", "-p", "Checkout")
    assert [jvm["pid"] for jvm in of_type(chosen.stdout, "jvm")] == [mixed.pid]
    assert refused.returncode == 1 and f"Mixed (pid {mixed.pid})" in refused.stderr


def test_each_json_record_stands_alone(runs):
    records = list(map(json.loads, whystw("trace", "--json", runs[0]).stdout.splitlines()))
    assert {"jvm", "safepoint", "diagnosis"} <= {entry["type"] for entry in records}
    for entry in records:
        since_start_ns = datetime.datetime.fromisoformat(entry["time"]).timestamp() * 1e9 - \
            records[0]["start_ns"]
        assert entry["type"] in ("header", "summary") or entry["main"] == "Ledger"
        assert abs(since_start_ns - entry.get("begin_ns", since_start_ns)) < MS
        assert abs(since_start_ns) < records[-1]["duration_ns"] + MS


@pytest.mark.parametrize("name", ["html", "json", "folded", "hlog"])
def test_a_report_on_stdout_equals_that_in_a_file(runs, tmp_path, name):
    path = tmp_path / f"report.{name}"
    assert whystw("report", runs[0], "-o", path).returncode == 0
    with open(runs[0], "rb") as recording:
        piped = whystw("report", "-", "--format", name, "-o", "-", stdin=recording)
    assert piped.returncode == 0 and piped.stdout == path.read_text() != ""
