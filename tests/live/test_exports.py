"""`whystw report`: each export in the hands of its reader."""
import collections
import json
import subprocess

import pytest

from harness import java, whystw
from reports import HOSTILE, SHOWN, report, write_log

HDR_HISTOGRAM = "/usr/share/java/hdrhistogram.jar"


def test_trace_events_have_a_track_for_each_thread(loop, tmp_path):
    events = json.loads(report(loop.recording, tmp_path / "x.json").read_text())["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = collections.defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            in_ns = round(event["ts"] * 1e3), round(event["dur"] * 1e3)
            tracks[names[event["tid"]]].append(in_ns)
    assert names[loop.tid] == HOSTILE
    assert {"VM Thread", "Phases", "Critical path", HOSTILE} <= tracks.keys()
    lengths = dict(tracks["Safepoints"])
    # A slice gives up its last nanosecond where floating point would carry it past its end.
    assert all(0 <= s["total_ns"] - lengths[s["begin_ns"]] <= 1 for s in loop.safepoints)
    for slices in tracks.values():
        assert all(a[0] + a[1] <= b[0] for a, b in zip(slices, slices[1:]))


def test_folded_stacks_add_up_to_the_delay(loop, tmp_path):
    lines = report(loop.recording, tmp_path / "x.folded").read_text().splitlines()
    stacks = {tuple(stack.split(";")): int(ns) for stack, ns in (s.rsplit(" ", 1) for s in lines)}
    work = [stacks.pop(stack) for stack in list(stacks) if stack[0] == "work"]
    assert sum(work) == loop.summary["work_ns"]
    assert sum(stacks.values()) == loop.summary["delay_ns"]
    assert {stack[0] for stack in stacks} <= loop.summary["causes"].keys()
    assert ("running", SHOWN.replace(";", ":"), "Ledger.checksum") in \
        {(*stack[:2], stack[-1]) for stack in stacks}


@pytest.mark.parametrize("tag, field", [((), "total_ns"), (("-tag", "reach"), "reach_ns")])
def test_hdrhistogram_reads_the_hlog(loop, tmp_path, tag, field):
    hlog = report(loop.recording, tmp_path / "x.hlog")
    table = subprocess.run(
        [java(), "-cp", HDR_HISTOGRAM, "org.HdrHistogram.HistogramLogProcessor", "-i", hlog, "-csv",
         "-outputValueUnitRatio", "1", *tag], capture_output=True, text=True, check=True).stdout
    rows = [line.split(",") for line in table.splitlines() if line[:1].isdigit()]
    values = sorted(safepoint[field] for safepoint in loop.safepoints)
    assert int(rows[-1][2]) == len(values)
    for value, _, count, _ in rows:
        assert float(value) == pytest.approx(values[int(count) - 1], rel=0.001, abs=1)


def test_an_unknown_ending_is_a_usage_error(tmp_path):
    result = whystw("report", write_log(tmp_path / "gc.log", 1), "-o", tmp_path / "x.pdf")
    assert result.returncode == 2 and ".html" in result.stderr
    assert not (tmp_path / "x.pdf").exists()
