"""GC logs alone: other people's, and those of a JVM that is traced at the same time."""
import functools
import json
import os
import re
import signal

import pytest

from harness import Jvm, ROOT, Tracer, kernel, of_type, trace_json, whystw
from harness.gc_count import count_pauses
from harness.jvm import feature, java_command
from harness.matrix import MODERN_JDKS, cases
from harness.safepoint_log import MS

PUBLIC = ROOT.parent / "shared/logs/gc"
needs_public_logs = pytest.mark.skipif(not PUBLIC.exists(), reason=f"{PUBLIC} is missing")


def read(*arguments):
    result = whystw("trace", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return list(map(json.loads, result.stdout.splitlines()))


def problems(records):
    (diagnosis,) = of_type(records, "diagnosis")
    return diagnosis["problems"]


def kinds(records):
    return [problem["kind"] for problem in problems(records)]


def read_text(tmp_path, text):
    (tmp_path / "gc.log").write_text(text)
    return read(tmp_path / "gc.log")


@needs_public_logs
def test_public_formats_give_the_pauses_of_an_independent_count():
    files = sorted((PUBLIC / "formats").iterdir())
    assert len(files) > 100
    for path in files:
        (summary,) = of_type(read(path), "summary")
        pauses = count_pauses(path)
        assert (summary["safepoints"], summary["total_ns"]) == (len(pauses), sum(pauses)), path
        assert summary["gc_only"] == len(pauses) > 0


@needs_public_logs
@pytest.mark.parametrize("name, expected, longest_ms, text", [
    ("kafka-default-gc-only", ["off-cpu"], 11287, "in 1 worker"),
    ("jdk8-real-far-above-cpu", ["off-cpu"], 22830, "80.0 ms of user"),
    ("jdk8-full-gc-thrash-then-non-gc-pause", ["unexplained", "heap-full"], 26254, "no collection"),
    ("jdk17-to-space-exhausted-full", ["allocation-rate"], 4991, "evacuation failed"),
    ("jdk7-g1-serial-full-40s", ["heap-full"], 40681, "of 22528 MB"),
    ("jdk11-system-gc", ["explicit-gc"], 1038, "System.gc()"),
    ("jdk8-one-stop-line-among-gc", ["allocation-rate", "operation"], 4616, "Heap Dump"),
    ("zgc25-stalls-beside-safepoints", ["heap-full"], 198, "199 ms"),
    ("graal-native-image", [], 1, ""),
])
def test_public_logs_get_their_diagnoses(name, expected, longest_ms, text):
    records = read(PUBLIC / f"{name}.log")
    assert kinds(records)[:len(expected) or None] == expected
    assert of_type(records, "diagnosis")[0]["longest_ns"] // MS == longest_ms
    assert text in " ".join(problem["text"] for problem in problems(records))


def pause(workers, user, system, cause="G1 Evacuation Pause", details=""):
    return (f"[2.0s] GC(1) Using {workers} workers of 16 for evacuation\n{details}"
            f"[3.0s] GC(1) Pause Young (Normal) ({cause}) 90M->9M(512M) 1000.0ms\n"
            f"[3.0s] GC(1) User={user}s Sys={system}s Real=1.00s\n")


ALL_COPIED = "[3.0s] GC(1) Object Copy (ms): Min: 890.0, Avg: 900.0, Max: 910.0, Diff: 20.0\n"


@pytest.mark.parametrize("log, kind, text", [
    (pause(1, 0.3, 0), "off-cpu", "far longer than its CPU time"),
    (pause(1, 0.7, 0), "gc-work", ""),
    (pause(8, 0.7, 0), "off-cpu", "in 8 workers"),
    # One worker may have had all the work, unless the log shows that each had some.
    (pause(8, 2.0, 0), "gc-work", ""),
    (pause(8, 2.0, 0, details=ALL_COPIED), "off-cpu", "in 8 workers"),
    (pause(8, 7.0, 0, details=ALL_COPIED), "gc-work", "copying"),
    (pause(8, 1.0, 6.0), "off-cpu", "high system time"),
    (pause(1, 0.1, 0, "Heap Dump Initiated GC"), "operation", "Heap Dump"),
], ids=range(8))
def test_cpu_times_tell_a_starved_collection_from_a_long_one(log, kind, text, tmp_path):
    first = problems(read_text(tmp_path, log))[0]
    assert first["kind"] == kind and text in first["text"]
    assert first["advice"]
    if kind == "off-cpu" or (kind == "gc-work" and "subject" not in first):
        assert "whystw stat -p PID" in first["advice"]


def test_frequent_collections_are_left_to_their_cause(tmp_path):
    log = "".join(f"[{1 + i / 100:.3f}s] GC({i}) Pause Full (System.gc()) 9M->8M(64M) 5.0ms\n"
                  for i in range(300))
    assert kinds(read_text(tmp_path, log)) == ["explicit-gc"]


def test_a_time_of_openj9_has_no_zone(tmp_path):
    (tmp_path / "gc.xml").write_text(
        '<exclusive-start id="1" timestamp="2024-01-31T10:00:00.500">\n'
        '<response-info timems="0.000" />\n</exclusive-start>\n'
        '<exclusive-end id="2" timestamp="2024-01-31T10:00:01.500" durationms="1000.000" />\n')
    assert "It began at 10:00:00.500 on 2024-01-31" in whystw("stat", tmp_path / "gc.xml").stdout


@pytest.mark.parametrize("options, count", [([], 1), (["--stalls", "1ms"], 2),
                                            (["--stalls", "off"], 0)])
def test_the_threshold_for_stalls_holds_for_a_log(options, count, tmp_path):
    (tmp_path / "gc.log").write_text("[1.0s] Allocation Stall (main) 5.0ms\n"
                                     "[2.0s] Allocation Stall (main) 50.0ms\n")
    assert len(of_type(read(tmp_path / "gc.log", *options), "stall")) == count


LEVELS = ["brief", "usual", "full"]
# JDK 8 has one GC log, so each level is a run of its own.
OLD_LEVELS = {
    "brief": [],
    "usual": ["-XX:+PrintGCDetails", "-XX:+PrintGCDateStamps"],
    "full": ["-XX:+PrintGCDetails", "-XX:+PrintGCApplicationStoppedTime", "-XX:+PrintHeapAtGC",
             "-XX:+PrintTenuringDistribution", "-XX:+PrintReferenceGC", "-XX:+PrintGCID"],
}
NEW_LEVELS = {"brief": "gc:file={}:uptime", "usual": "gc*:file={}:time,uptime,level,tags",
              "full": "gc*=debug,safepoint:file={}:uptimenanos,pid,tid,tags"}
# The first problem of each.
SCENES = {"explicit": "explicit-gc", "crowded": "heap-full"}
# In MB, the heap, what stays in it and what is replaced; and enough requests to outweigh the start.
# Under ZGC the same objects are larger, and old ones that stay would cost it next to nothing.
CROWDING = {"G1": (128, 104, 2, 15), "Z": (256, 0, 166, 20), "Shenandoah": (256, 206, 2, 15)}
# A log has only the last of these, and only for its collections.
OF_THE_HOST = "cpu-starved", "neighbour", "stolen", "off-cpu"
MOST_OF_THE_HOST_NS = 1000 * MS


def heap_flags(jdk, collector, heap):
    return [f"-XX:+Use{collector}GC", f"-Xms{heap}m", f"-Xmx{heap}m",
            # The workload sizes its objects by the old header.
            *["-XX:-UseCompactObjectHeaders"] * (feature(jdk) >= 25),
            *["-XX:-ExplicitGCInvokesConcurrent"] * (collector == "Shenandoah")]


def run_with_logs(jdk, collector, scene, levels, directory):
    """The live records of a JVM's life, each level's of its log, and what the host took from it."""
    heap, live, keep, count = CROWDING.get(collector, (64, 46, 2, 6))
    work = dict(scene="recent", live=live, keep=keep, count=count) if scene == "crowded" else \
        dict(scene="churn,churn,explicit", live=24, size=24, count=30)
    flags = heap_flags(jdk, collector, heap)
    if feature(jdk) == 8:
        flags += ["-Xloggc:" + levels[0], *OLD_LEVELS[levels[0]]]
    else:
        flags += [f"-Xlog:{NEW_LEVELS[level].format(level)}:filecount=0" for level in levels]
    command = java_command("GcCauses", jdk, flags, pause=5, **work)
    # With no other log to follow, the trace would fill in what it lacks from these.
    (directory / "empty").touch()
    busy_ns, stolen_ns = kernel.busy_ns(), kernel.stolen_ns()
    with Tracer("trace", "--json", "--log", "empty", "-o", "live", "--", *command,
                cwd=directory) as tracer:
        tracer.wait_for(lambda: "\ndone " in tracer.stdout, "the last request", 90)
        pid = int(re.search(r"ready (\d+)", tracer.stdout)[1])
        # Its threads also wait for each other, which is not the host's doing.
        others_ns = max(kernel.busy_ns() - busy_ns - kernel.ran_ns(pid), 0)
        taken_ns = min(kernel.waited_ns(pid), others_ns) + kernel.stolen_ns() - stolen_ns
        os.kill(pid, signal.SIGTERM)
        tracer.wait()
    records = list(map(json.loads, (directory / "live").read_text().splitlines()))
    return records, {level: read(directory / level) for level in levels}, taken_ns


def collections(records):
    """From outside, a mixed collection looks like a young one."""
    return [("young" if gc["kind"] == "mixed" else gc["kind"], gc.get("cause"))
            for each in of_type(records, "safepoint")
            if (gc := each.get("gc")) and each["complete"]]


def first_problem(records, taken_ns):
    """The host's problems are passed over only as far as the kernel says that it took time."""
    left_ns = min(taken_ns, MOST_OF_THE_HOST_NS)
    for problem in problems(records):
        left_ns -= problem["ns"]
        if problem["kind"] not in OF_THE_HOST or left_ns < 0:
            return problem["kind"]
    return None


def agree(logged, live):
    """Without safepoint lines, each collection of a safepoint is a pause of its own."""
    @functools.cache
    def rest_agrees(at_logged, at_live):
        if at_logged == len(logged) or at_live == len(live):
            return (at_logged, at_live) == (len(logged), len(live))
        kind, cause = logged[at_logged]
        while True:
            at_logged += 1
            if (kind, cause) == live[at_live] and rest_agrees(at_logged, at_live + 1):
                return True
            if at_logged == len(logged) or logged[at_logged][0] != "full":
                return False
            kind = "full"
    return rest_agrees(0, 0)


def runs(jdk, collector, scene):
    levels = [(level,) for level in LEVELS] if feature(jdk) == 8 else [tuple(LEVELS)]
    return [(jdk, collector, scene, each) for each in levels]


EVERY_RUN = [
    run for jdk in ["8", "11", *MODERN_JDKS]
    for collector in ["G1", "Parallel", "Serial", *["Z", "Shenandoah"] * (jdk in MODERN_JDKS)]
    for scene in SCENES for run in runs(jdk, collector, scene)]


@pytest.mark.parametrize("jdk, collector, scene, levels", cases(
    [*runs("21", "G1", "explicit"), runs("8", "Parallel", "crowded")[1]], EVERY_RUN),
    ids=lambda value: "+".join(value) if isinstance(value, tuple) else value)
def test_a_log_tells_what_the_trace_does(jdk, collector, scene, levels, tmp_path, figure):
    live, logs, taken_ns = run_with_logs(jdk, collector, scene, levels, tmp_path)
    assert len(collections(live)) >= 5
    figure("; ".join(f"{name}: {len(collections(records))} collections, {kinds(records)[:1]}"
                     for name, records in {"live": live, **logs}.items())
           + f"; the host took {taken_ns // MS} ms")
    # ZGC never stops the world for System.gc().
    expected = None if (collector, scene) == ("Z", "explicit") else SCENES[scene]
    assert first_problem(live, taken_ns) == expected, problems(live)
    for level, logged in logs.items():
        assert not of_type(logged, "summary")[0]["damaged_lines"]
        if level == "full":
            assert collections(logged) == collections(live)
        elif (collector, level) != ("Z", "brief"):  # which logs no pauses
            assert agree(collections(logged), collections(live)), level
        # Nor does this level log Shenandoah's pacing, which may be all that a full heap costs.
        is_blind = (collector, scene, level) == ("Shenandoah", "crowded", "brief") and \
            not any(kind in ("degenerated", "full") for kind, _ in collections(live))
        assert is_blind or first_problem(logged, taken_ns) == expected, level


@pytest.mark.parametrize("jdk, _, scene, levels", cases(
    [], [run for jdk in ("8", "11") for run in runs(jdk, "ConcMarkSweep", "crowded")]))
def test_a_log_of_cms_has_its_pauses(jdk, _, scene, levels, tmp_path):
    """The probes do not look inside CMS, so the count comes from the log's lines."""
    _, logs, taken_ns = run_with_logs(jdk, "ConcMarkSweep", scene, levels, tmp_path)
    for level, logged in logs.items():
        assert first_problem(logged, taken_ns) == "heap-full"
        if level != "full":
            assert len(collections(logged)) == len(count_pauses(tmp_path / level))


@pytest.mark.parametrize("jdk", cases(["17"], ["8", "11", "26"]))
def test_a_gc_log_is_joined_to_a_trace_and_to_a_recording(jdk, tmp_path):
    flags = ["-XX:+UseG1GC", "-Xmx64m", *(["-Xloggc:gc.log", "-XX:+PrintGCDetails"] if jdk == "8"
                                          else ["-Xlog:gc*:file=gc.log"])]
    with Jvm("GcCauses", jdk, flags, log=None, gated=True, count=20, size=32, pause=1) as jvm:
        with trace_json(jvm) as following:
            log = (jvm.directory / "gc.log").rename(tmp_path / "hidden")
            with trace_json(jvm, "--record", tmp_path / "recording") as recording:
                jvm.release()
                jvm.wait_until_done()
                alone = recording.stop().records()
            followed = following.stop().records()

    def have_cpu_times(records):
        return ["user_ns" in each["gc"] and each["log_matched"]
                for each in of_type(records, "safepoint") if "gc" in each]
    assert len(have_cpu_times(alone)) >= 10 and not any(have_cpu_times(alone))
    for records in followed, read(tmp_path / "recording", "--log", log):
        assert have_cpu_times(records) == [True] * len(have_cpu_times(alone))
        assert not of_type(records, "summary")[0]["gc_only"]
