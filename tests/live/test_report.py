"""`whystw report`: the page in a real browser, and each export in the hands of its reader."""
import collections
import json
import re
import resource
import subprocess

import pytest
from selenium.webdriver.common.keys import Keys

from browser import Browser
from harness import MS, Jvm, Tracer, java, of_type, scratch, whystw
from harness.faults import FAULTS, loop_flags
from harness.server import FileServer

HOSTILE = '</script><img src=x onerror=alert(1)>"a\';b\\\nc'
SHOWN = HOSTILE.replace("\n", "\\x0a")
HDR_HISTOGRAM = "/usr/share/java/hdrhistogram.jar"
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


def nanoseconds(text):
    value, unit = text.split()[:2]
    return float(value) * UNITS[unit]


def report(source, target):
    result = whystw("report", source, "-o", target)
    assert result.returncode == 0, result.stderr
    return target


def cpu_seconds_of(action):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    before = used()
    action()
    return used() - before


def write_log(path, count, operation="G1CollectForAllocation"):
    """Ten safepoints a second, of which one in 500 is slow to reach."""
    with open(path, "w") as log:
        for i in range(count):
            reach = 30 * MS + i if i % 500 == 7 else 20_000 + i * 7919 % 90_000
            at = 200_000 + i * 104_729 % 9_000_000
            log.write(f'[{1 + i / 10:.3f}s][info][safepoint] Safepoint "{operation}", '
                      f"Time since last: {100 * MS - reach - at} ns, Reaching safepoint: {reach} "
                      f"ns, At safepoint: {at} ns, Total: {reach + at} ns\n")
    return path


@pytest.fixture(scope="module")
def browser():
    with Browser() as opened:
        yield opened


Loop = collections.namedtuple("Loop", "recording page tid summary safepoints")


@pytest.fixture(scope="module")
def loop():
    """A live report of a loop with no poll on a thread with a hostile name, and its recording."""
    with scratch() as directory:
        recording, page = directory / "loop.stw", directory / "loop.html"
        with FAULTS["loop"](jdk="21", name=HOSTILE, gated=True, count=15, pause=70) as scene, \
                Tracer("report", "-p", scene.jvm.pid, "-o", page, "--record", recording) as tracer:
            tid = scene.jvm.tid(HOSTILE.replace("\n", "?"))
            scene.jvm.release()
            scene.jvm.wait_until_done()
            tracer.stop()
        records = whystw("trace", "--json", recording).stdout
        yield Loop(recording, page, tid, of_type(records, "summary")[0],
                   [each for each in of_type(records, "safepoint") if each["complete"]])


def test_opens_a_safepoint_zooms_and_finds_the_culprit(browser, loop):
    browser.open(loop.page)
    assert "Ledger.checksum" in browser.text("#sentences")
    second = browser.all("#slowest tbody tr")[1]
    total = second.text.split()[:2]
    second.click()
    assert browser.text("#headline").split()[:2] == total
    assert "#safepoint=" in browser.driver.current_url
    assert "Ledger.checksum" in browser.text(".stack li")

    (lane,) = browser.all(".lane.culprit")
    assert int(lane.get_attribute("data-tid")) == loop.tid
    canvas = browser.one(".lane.culprit canvas")
    browser.actions().move_to_element(canvas).perform()
    assert browser.text("#tooltip").startswith(("running for", "runqueue for"))

    def in_view():
        return nanoseconds(browser.text("#timeline-range"))

    whole, before = in_view(), canvas.screenshot_as_png
    browser.actions().drag_and_drop_by_offset(canvas, canvas.size["width"] // 4, 0).perform()
    assert in_view() == pytest.approx(whole / 4, rel=0.05)
    browser.actions().send_keys("w" * 14).perform()
    assert in_view() < 10_000
    assert canvas.screenshot_as_png != before
    browser.actions().send_keys(Keys.ESCAPE).perform()
    assert in_view() == whole
    browser.assert_clean()


def test_links_keys_sorting_and_theme(browser, loop):
    browser.open(loop.page, "#safepoint=3")
    linked = browser.text("#headline")
    assert nanoseconds(linked) == pytest.approx(loop.safepoints[2]["total_ns"], rel=0.01)

    browser.all("#slowest th button")[3].click()
    assert browser.all("#slowest tbody tr")[2] == browser.one("#slowest .chosen")
    browser.actions().send_keys("j").perform()
    assert browser.one("#permalink").get_attribute("href").endswith("#safepoint=4")
    browser.driver.back()
    assert browser.text("#headline") == linked

    background = browser.one("body").value_of_css_property("background-color")
    browser.one("#theme").click()
    assert browser.one("body").value_of_css_property("background-color") != background
    browser.one("#thread-filter").send_keys(str(loop.tid))
    assert len(browser.all("#threads tbody tr")) == 1
    browser.assert_clean()


def test_a_hostile_name_stays_text_in_the_page(browser, loop):
    browser.open(loop.page)
    assert browser.one(".lane.culprit .name span").get_attribute("textContent") == SHOWN
    assert "</script><img src=x" in browser.text("#verdicts")
    assert (len(browser.all("img")), len(browser.all("script"))) == (0, 2)
    browser.assert_clean()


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
    assert {(s["begin_ns"], s["total_ns"]) for s in loop.safepoints} <= set(tracks["Safepoints"])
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


def test_a_log_of_100000_safepoints(browser, tmp_path, figure):
    log, page = write_log(tmp_path / "gc.log", 100_000), tmp_path / "log.html"
    for target in page, *(page.with_suffix(ending) for ending in (".json", ".hlog", ".folded")):
        seconds = cpu_seconds_of(lambda: report(log, target))
        figure(f"{target.suffix}: {target.stat().st_size / 1e6:.1f} MB in {seconds:.2f} s of CPU")
        assert seconds < 2
    assert page.stat().st_size < 10e6
    figure(f"drawn {browser.open(page):.2f} s after opening")
    assert "of 100000 safepoints" in browser.text("h1")
    assert "of 100,000 safepoints and handshakes keep their verdict" in browser.text("#notes")
    assert "A log has the phases" in browser.text("#timeline-note")
    browser.open(page, "#safepoint=1")
    assert "kept only the figures" in browser.text("#timeline-note")
    browser.assert_clean()


def test_2000_threads(browser, tmp_path, figure):
    recording, page = tmp_path / "crowd.stw", tmp_path / "crowd.html"
    with Jvm("Crowd", "21", threads=2200, request="dump", gated=True, count=100, pause=0) as jvm, \
            Tracer("record", "-p", jvm.pid, "-o", recording) as tracer:
        jvm.release()
        jvm.wait_until_done()
        tracer.stop()
    seconds = cpu_seconds_of(lambda: report(recording, page))
    figure(f"{page.stat().st_size / 1e6:.1f} MB in {seconds:.2f} s of CPU, "
           f"drawn {browser.open(page):.2f} s after opening")
    assert seconds < 2 and page.stat().st_size < 10e6
    browser.one("#thread-filter").send_keys("crowd-")
    assert int(re.sub(r"\D", "", browser.text("#threads .table > button"))) >= 1990
    browser.assert_clean()


def test_a_jvm_that_is_still_stuck(browser, tmp_path):
    page = tmp_path / "x.html"
    with FAULTS["stall"](jdk="21", gated=True) as scene, \
            Tracer("report", "-p", scene.jvm.pid, "-o", page) as tracer:
        scene.jvm.release()
        tracer.wait_for(lambda: "STILL OPEN" in tracer.stderr, "a stuck safepoint")
        tracer.stop()
    browser.open(page)
    assert "still open" in browser.text("#headline")
    assert {int(lane.get_attribute("data-tid")) for lane in browser.all(".culprit")} == scene.tids
    browser.assert_clean()


def test_findings_and_handshakes_show_in_the_page_and_the_metrics(browser, tmp_path):
    recording = tmp_path / "watchdog.stw"
    with Jvm("Watchdog", "21", loop_flags("21", False)) as jvm, \
            Tracer("record", "-p", jvm.pid, "-o", recording) as tracer:
        jvm.release()
        jvm.wait_until_done()
        tracer.stop()
    records = whystw("trace", "--json", recording).stdout
    slow = max(of_type(records, "handshake"), key=lambda handshake: handshake["total_ns"])

    browser.open(report(recording, tmp_path / "x.html"))
    assert "safepoint-storm" in browser.text("#findings")
    (first, *_) = [row for row in browser.all("#slowest tbody tr") if "handshake" in row.text]
    first.click()
    assert nanoseconds(browser.text("#headline")) == pytest.approx(slow["total_ns"], rel=0.01)
    assert int(browser.one(".culprit").get_attribute("data-tid")) == slow["verdict"]["tid"]
    browser.assert_clean()

    events = json.loads(report(recording, tmp_path / "x.json").read_text())["traceEvents"]
    assert {("i", "safepoint-storm"), ("b", slow["operation"])} <= \
        {(event["ph"], event["name"]) for event in events}

    with FileServer(recording) as server:
        assert server.total("whystw_findings_total") == len(of_type(records, "finding"))
        assert server.total("whystw_handshake_duration_seconds_count") == \
            sum(handshake["complete"] for handshake in of_type(records, "handshake"))
        assert "safepoint-storm" in server.stdout


def test_a_quiet_jvm_has_a_page_too(browser, tmp_path):
    with Jvm("Spinners", "21", workers=0, request="none") as jvm:
        result = whystw("report", "-p", jvm.pid, "-d", "200ms", "-o", tmp_path / "x.html")
    assert result.returncode == 0
    browser.open(tmp_path / "x.html")
    assert "no safepoint" in browser.text("h1").lower()
    assert not browser.one("#safepoint").is_displayed()
    browser.assert_clean()


def test_every_format_owns_up_to_a_damaged_line(browser, tmp_path):
    log = write_log(tmp_path / "gc.log", 3)
    log.write_text(log.read_text().replace("Total: ", "Total: 9", 1))
    for ending in "json", "hlog", "folded":
        assert "1 damaged line" in whystw("report", log, "-o", tmp_path / f"x.{ending}").stderr
    browser.open(report(log, tmp_path / "x.html"))
    assert "1 damaged line" in browser.text("#notes")


def test_an_unknown_ending_is_a_usage_error(tmp_path):
    result = whystw("report", write_log(tmp_path / "gc.log", 1), "-o", tmp_path / "x.pdf")
    assert result.returncode == 2 and ".html" in result.stderr
    assert not (tmp_path / "x.pdf").exists()
