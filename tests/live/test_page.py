"""`whystw report`: the page in a real browser, opened from a file."""
import json
import os
import re

import pytest
from selenium.webdriver.common.keys import Keys

from browser import Browser
from harness import Jvm, Tracer, of_type, scratch, whystw
from harness.faults import FAULTS, SERIAL, Stage, loop_flags
from harness.server import FileServer
from reports import SHOWN, cpu_seconds_of, report, write_log

UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
PHONE = (375, 667)


def nanoseconds(text):
    value, unit = text.split()[:2]
    return float(value) * UNITS[unit]


@pytest.fixture(scope="module")
def browser():
    with Browser() as opened:
        yield opened


def test_opens_a_safepoint_zooms_and_finds_the_culprit(browser, loop):
    browser.open(loop.page)
    assert "Ledger.checksum" in browser.text("#diagnosis")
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
    assert browser.driver.current_url.endswith("#safepoint=4")
    browser.driver.back()
    assert browser.text("#headline") == linked

    background = browser.one("body").value_of_css_property("background-color")
    browser.one("#theme").click()
    assert browser.one("body").value_of_css_property("background-color") != background
    browser.driver.refresh()
    assert browser.one("body").value_of_css_property("background-color") != background
    browser.one("#theme").click()
    browser.one("#thread-filter").send_keys(str(loop.tid))
    assert len(browser.all("#threads tbody tr")) == 1
    browser.assert_clean()


def test_a_hostile_name_stays_text_in_the_page(browser, loop):
    browser.open(loop.page)
    assert browser.one(".lane.culprit .name span").get_attribute("textContent") == SHOWN
    assert "</script><img src=x" in browser.text("#verdicts")
    assert (len(browser.all("img")), len(browser.all("script"))) == (0, 2)
    browser.assert_clean()


def test_a_log_of_100000_safepoints(browser, tmp_path, figure):
    log, page = write_log(tmp_path / "gc.log", 100_000), tmp_path / "log.html"
    for target in page, *(page.with_suffix(ending) for ending in (".json", ".hlog", ".folded")):
        seconds = cpu_seconds_of(lambda: report(log, target))
        figure(f"{target.suffix}: {target.stat().st_size / 1e6:.1f} MB in {seconds:.2f} s of CPU")
        assert seconds < 2
    assert page.stat().st_size < 10e6
    figure(f"drawn {browser.open(page):.2f} s after opening")
    assert "100000 collections" in browser.text("h1")
    assert "of 100,000 safepoints keep their verdict" in browser.text("#notes")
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
    assert browser.text("#findings").startswith("Findings\nsafepoint-storm")
    browser.one("#findings a").click()
    assert "ThreadDump" in browser.text("#headline")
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
    assert "healthy" in browser.text("h1")
    assert not browser.one("#episode").is_displayed()
    browser.assert_clean()


def test_every_format_owns_up_to_a_damaged_line(browser, tmp_path):
    log = write_log(tmp_path / "gc.log", 3)
    log.write_text(log.read_text().replace("Total: ", "Total: 9", 1))
    for ending in "json", "hlog", "folded":
        assert "1 damaged line" in whystw("report", log, "-o", tmp_path / f"x.{ending}").stderr
    browser.open(report(log, tmp_path / "x.html"))
    assert "1 damaged line" in browser.text("#notes")


def record_requests(path, *jvms):
    pids = ",".join(str(jvm.pid) for jvm in jvms)
    with Tracer("record", "-p", pids, "-o", path, "--stalls", "off") as tracer:
        for jvm in jvms:
            jvm.release()
        for jvm in jvms:
            jvm.wait_until_done()
        tracer.stop()
    return whystw("trace", "--json", path).stdout


@pytest.fixture(scope="module")
def pair():
    """The page and the records of two JVMs: one collects at length, and one is slow to leave."""
    with scratch() as directory:
        with Stage("21", {}) as stage, FAULTS["slow-leave"]("21", gated=True, count=6) as scene:
            collector = stage.jvm("Spinners", [SERIAL, "-Xmx200m"], workers=0, live=1500,
                                  request="gc", gated=True, count=14)
            records = record_requests(directory / "pair.stw", collector, scene.jvm)
        yield report(directory / "pair.stw", directory / "pair.html"), records, collector.pid


def lost_share(diagnosis):
    return diagnosis["lost_ns"] / diagnosis["duration_ns"]


def choose_jvm(browser, wanted):
    (choice,) = [each for each in browser.all("#jvms tbody button") if wanted(each.text)]
    choice.click()


def test_a_phones_first_screen_has_the_thread_and_the_advice(browser, loop):
    with browser.resized(*PHONE):
        browser.open(loop.page)
        first = browser.one("#diagnosis .card")
        assert "Ledger.checksum" in first.text and f"tid {loop.tid}" in first.text
        assert first.rect["y"] + first.rect["height"] < PHONE[1]
        flags = browser.all("#diagnosis .advice code")
        assert "-XX:+UseCountedLoopSafepoints" in [flag.text for flag in flags]
        assert all(browser.run("return arguments[0].getClientRects().length", flag) == 1
                   for flag in flags if flag.is_displayed())
        cause = browser.one("#slowest tbody .tag")
        assert cause.text in ("running", "runqueue")
        assert cause.rect["x"] + cause.rect["width"] < PHONE[0]
        assert browser.run("return document.documentElement.scrollWidth") <= PHONE[0]
        browser.assert_clean()


def test_one_jvm_alone_has_its_own_diagnosis_and_figures(browser, pair):
    page, records, pid = pair
    diagnoses = of_type(records, "diagnosis")
    browser.open(page)
    assert browser.text("h1") == max(diagnoses, key=lost_share)["text"]
    assert not browser.one("#percentiles").is_displayed()

    choose_jvm(browser, lambda name: f"pid {pid})" in name)
    (own,) = [each for each in diagnoses if each["pid"] == pid]
    pauses = [each for each in of_type(records, "safepoint") if each["pid"] == pid]
    assert browser.text("h1") == own["text"]
    assert [card.get_attribute("data-kind") for card in browser.all("#diagnosis .card")] == \
        [problem["kind"] for problem in own["problems"]]
    assert f"{len(pauses)} safepoints" in browser.text("#filter")
    assert browser.text("#percentiles tbody tr").split()[:2] == \
        ["total", str(sum(each["complete"] for each in pauses))]
    assert f"pid {pid})" in browser.text("#headline") and "full GC" in browser.text("#about")
    left = [each["gc"]["heap_after_bytes"] >> 20 for each in pauses if "gc" in each]
    assert f"from {left[0]} to {left[-1]}" in browser.text("#heap-caption")
    browser.assert_clean()


def test_a_dragged_range_gets_its_own_figures(browser, loop):
    browser.open(loop.page)
    chart = browser.one("#scatter")
    browser.actions().drag_and_drop_by_offset(chart, chart.size["width"] // 3, 0).perform()
    times = re.findall(r"\d\d:\d\d:[\d.]+", browser.text("#filter"))
    listed = [row.text.split("\n")[0] for row in browser.all("#slowest tbody tr")]
    assert 0 < len(listed) < len(loop.safepoints)
    assert all(times[0] <= re.search(r"\d\d:\d\d:[\d.]+", row)[0] <= times[1] for row in listed)
    lost = nanoseconds(browser.text("#filter").split("lost ")[1].replace(",", ""))
    assert lost == pytest.approx(sum(map(nanoseconds, listed)), rel=0.2)
    assert browser.text("#percentiles tbody tr").split()[1] == str(len(listed))
    browser.assert_clean()


def test_the_legend_gives_the_figures_of_what_it_selects(browser, pair):
    browser.open(pair[0])
    everything = browser.text("#place").split()[-1]
    choices = [each.get_attribute("data-verdict") for each in browser.all("#causes button")]
    assert len(choices) > 1
    for verdict in choices:
        browser.one(f"#causes button[data-verdict='{verdict}']").click()
        pressed = browser.text("#causes [aria-pressed=true]")
        count, total = re.search(r"(\d+)×, (.*)", pressed).groups()
        browser.show_all_rows("#slowest")
        rows = [row.text for row in browser.all("#slowest tbody tr")]
        assert len(rows) == int(count)
        assert sum(map(nanoseconds, rows)) == pytest.approx(nanoseconds(total), rel=0.02)
        assert f"only the verdict {verdict}" in browser.text("#filter")
        assert verdict in browser.text("#verdicts .tag")
    browser.all("#overview-zoom button")[2].click()
    assert not browser.text("#filter") and browser.text("#place").endswith(f"of {everything}")
    browser.assert_clean()


def test_the_timeline_has_as_much_delay_as_the_verdict(browser, pair):
    page, records, pid = pair
    episodes = [each for each in map(json.loads, records.splitlines())
                if "complete" in each and "open_ns" not in each]
    leaves = [(number, each) for number, each in enumerate(episodes, 1) if each["pid"] != pid
              and each["type"] == "safepoint" and each["complete"]]
    # The one with the most time after its delay's end comes last.
    leaves.sort(key=lambda pair: pair[1]["total_ns"] - pair[1]["delay_ns"] - pair[1]["work_ns"])
    for number, each in leaves:
        browser.open(page, f"#safepoint={number}")
        drawn = json.loads(browser.one("#lanes").get_attribute("data-path"))
        drawn.pop("not delay", None)
        assert sum(drawn.values()) == each["delay_ns"] + each["work_ns"]
    assert "delay ends" in browser.text("#states")


def test_stepping_links_and_focus(browser, loop):
    browser.open(loop.page, "#safepoint=999999")
    assert "no episode 999999" in browser.text("#notice")
    browser.one("#slowest tbody tr").click()
    browser.actions().move_to_element(browser.one(".lane.culprit canvas")).perform()
    assert browser.one("#tooltip").is_displayed()
    browser.actions().send_keys("j").perform()
    assert not browser.one("#tooltip").is_displayed()

    browser.actions().move_to_element(browser.one("#next")).perform()
    for _ in range(3):
        browser.actions().click().perform()
        browser.settle()
    assert re.fullmatch(r"5 of \d+", browser.text("#place"))
    browser.one("#permalink").click()
    assert browser.clipboard() == browser.driver.current_url
    assert "copied" in browser.text("#notice")

    browser.run("arguments[0].focus()", browser.all("#repeats th button")[-1])
    browser.actions().send_keys(Keys.TAB).perform()
    assert browser.driver.switch_to.active_element == browser.one("#repeats tbody a")
    browser.one("#slowest .table > button").send_keys(Keys.ENTER)
    assert browser.driver.switch_to.active_element == browser.all("#slowest tbody tr")[10]
    browser.assert_clean()


def test_a_log_of_one_pause_claims_no_more_than_it_has(browser, tmp_path):
    log, page = tmp_path / "gc.log", tmp_path / "x.html"
    log.write_text('[2026-03-01T03:12:07.250+0000][info][safepoint] Safepoint "ThreadDump", Time '
                   "since last: 5 ns, Reaching safepoint: 312345678 ns, At safepoint: 1000 ns, "
                   "Total: 312346678 ns\n")
    assert not whystw("report", log, "-o", page, env=os.environ | {"TZ": "JST-9"}).returncode
    browser.open(page)
    assert "100%" not in browser.text("main") and "unnamed thread" not in browser.text("main")
    assert all("12:12:06" in browser.text(part) for part in ("h1", "#headline", "#slowest"))
    assert browser.text("#percentiles tbody tr").split()[2:4] == ["310", "ms"]
