"""Each planted fault gets its verdict, and its control does not."""
import itertools
import os
import re
import signal
import subprocess
import time

import pytest

from harness import MS, Tracer, java_command, trace_json
from harness.checks import check_control, check_verdicts, differences, show, verdicts_of
from harness.faults import FAULTS, LOOP_ADVICE, SERIAL, Stage, two_cpus
from harness.matrix import MODERN_IN_CI, MODERN_JDKS, cases
from harness.tracer import SLOW_TERMINAL

OLD_JDKS = ["8", "8-stripped", "11"]
INCIDENTS = [name for name in FAULTS if name != "stall"]
CANNOT_HAPPEN = {
    "log-pipe": ["8", "8-stripped"],  # no -Xlog
    "munmap": MODERN_JDKS[2:],  # they free it without entering the VM
    "slow-leave": OLD_JDKS,  # no barrier: the VM thread wakes one thread, after the end stamp
    "threads-lock": OLD_JDKS,  # the lock is taken before the begin stamp
    "zero-direct": MODERN_JDKS[2:],  # they clear it in pieces
}
EVERY_CASE = [(name, jdk) for name in INCIDENTS for jdk in MODERN_JDKS + OLD_JDKS
              if jdk not in CANNOT_HAPPEN.get(name, [])]
IN_TURN = [(name, jdk if (name, jdk) in EVERY_CASE else "17")
           for name, jdk in zip(INCIDENTS, itertools.cycle(MODERN_IN_CI))]
OLD_IN_CI = [("loop", "8"), ("loop", "11"), ("loop", "8-stripped"), ("neighbour", "8"),
             ("quota", "11"), ("mapped-file", "8-stripped")]


@pytest.mark.parametrize("fault, jdk", cases(IN_TURN + OLD_IN_CI, EVERY_CASE))
def test_fault(fault, jdk, figure, matrix):
    with FAULTS[fault](jdk) as scene, trace_json(scene.jvm) as tracer:
        check_verdicts(scene, tracer, 40 if matrix else 20, figure)


@pytest.mark.parametrize("fault, jdk", cases(IN_TURN, EVERY_CASE))
def test_control(fault, jdk, figure):
    with FAULTS[fault](jdk, planted=False, pause=5) as scene, trace_json(scene.jvm) as tracer:
        check_control(scene, tracer, report=figure)


@pytest.mark.parametrize("jdk", cases(["21"], MODERN_JDKS + OLD_JDKS))
def test_attaching_during_a_stall_names_its_thread_before_it_ends(jdk):
    with FAULTS["stall"](jdk, gated=True, count=1, pause=0) as scene:
        jvm = scene.jvm
        worker = jvm.tid("worker-3")
        jvm.release()
        # On JDK 8 the VM thread spins too, and the scene's weight would leave the tracer no CPU.
        with trace_json(jvm, prefix=scene.cgroup.prefix) as tracer:
            (stuck, *_) = tracer.wait_for(lambda: tracer.records("safepoint"), "a report")
            assert not jvm.said("done")
            assert not stuck["complete"] and 0 < stuck["open_ns"] < 4000 * MS
            awaited = {thread["tid"]: thread["cause"] for thread in stuck["threads"]
                       if thread.get("still_awaited")}
            assert awaited == {worker: "running"}
            assert (stuck["verdict"]["tid"], stuck["verdict"]["cause"]) == (worker, "running")


@pytest.mark.parametrize("jdk", cases(["8"], MODERN_JDKS + OLD_JDKS))
def test_a_thread_dump_into_a_pipe_that_nobody_reads(jdk):
    command = java_command("Spinners", jdk, [], workers=0, parked=400, request="none")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as jvm:
        try:
            assert any(line.startswith(b"ready") for line in jvm.stdout)
            signalled = time.monotonic_ns()
            jvm.send_signal(signal.SIGQUIT)
            jvm.stdout.peek()
            dumping = time.monotonic_ns()
            time.sleep(0.5)
            least_ns = time.monotonic_ns() - dumping
            with trace_json(jvm, prefix=SLOW_TERMINAL) as tracer:
                (stuck, *_) = tracer.wait_for(lambda: tracer.records("safepoint"), "a report")
                most_ns = time.monotonic_ns() - signalled
                notes = tracer.stop().summary["notes"]
        finally:
            jvm.kill()
    assert stuck["verdict"]["cause"] == "io" and "stdout" in stuck["verdict"]["detail"]
    assert "whatever reads it" in stuck["verdict"]["advice"]
    assert stuck["verdict"]["ns"] >= 40 * MS, "the first report rests on too short a look"
    assert ("reach_ns" in stuck) == (jdk in MODERN_JDKS)
    if jdk == "8-stripped":
        assert any("counts from the attach" in note for note in notes)
    else:
        assert least_ns < stuck["open_ns"] < most_ns


def test_stat_reports_a_safepoint_once_it_has_been_open_for_a_second():
    with FAULTS["stall"]("25", gated=True, count=1, pause=0, millis=4000) as scene:
        with Tracer("stat", "-p", scene.jvm.pid) as tracer:
            scene.jvm.release()
            tracer.wait_for(lambda: "worker-3" in tracer.stdout, "a report")
            assert not scene.jvm.said("done")


def verdicts(safepoints):
    return [verdict for safepoint in safepoints if safepoint["abnormal"]
            for verdict in verdicts_of(safepoint)]


def test_a_starved_thread_in_native_code_is_innocent():
    free, crowded = two_cpus()
    with Stage("17", {}) as stage:
        jvm = stage.jvm("Ledger", [SERIAL, "-Xbatch"], millis=20, native=True, pause=5)
        reader = jvm.tid("native-reader")
        jvm.pin({free})
        jvm.pin({crowded}, [reader])
        os.setpriority(os.PRIO_PROCESS, reader, 19)
        stage.hog("bystander", crowded)
        with trace_json(jvm) as tracer:
            safepoints = tracer.collect(40, lambda safepoint: safepoint["abnormal"])
    for safepoint in safepoints:
        assert reader not in [step.get("tid") for step in safepoint["path"]], show(safepoint)
        assert "bystander" not in show(safepoint)


def test_a_thread_that_reads_a_slow_file_is_innocent():
    with FAULTS["mapped-file"]("21", pause=5) as scene, trace_json(scene.jvm) as tracer:
        tracer.collect(20, scene.hit)
        reader, safepoints = scene.jvm.tid("channel-reader"), tracer.safepoints()
    for verdict in verdicts(safepoints):
        assert "journal.db" not in verdict.get("detail", ""), verdict
        assert verdict["tid"] != reader or verdict["cause"] == "runqueue", verdict


def waits_for_the_heap_file(jdk, first_size):
    with Stage(jdk, {}) as stage:
        jvm = stage.jvm("HeapClaimers", ["-XX:+UseZGC", "-Xmx2g", f"-Xms{first_size}"], pause=25)
        # The kernel spins for this lock, rather than sleeps, while its holder has a CPU.
        jvm.pin({two_cpus()[1]}, [jvm.tid(f"claimer-{index}") for index in range(4)])
        with trace_json(jvm) as tracer:
            jvm.release()
            jvm.wait_for(lambda: jvm.said("claimed"), "the arrays")
            found = verdicts(tracer.stop().safepoints())
    assert not [verdict for verdict in found if verdict["cause"] == "io"]
    return [verdict for verdict in found if "ZGC's heap file" in verdict.get("detail", "")]


@pytest.mark.parametrize("jdk", cases(["17"], MODERN_JDKS))
def test_zgcs_heap_is_a_file_in_memory_so_growing_it_takes_a_lock_and_no_io(jdk):
    # A heap grows only once, and only about five safepoints meet the lock meanwhile.
    waits = next(filter(None, (waits_for_the_heap_file(jdk, "32m") for _ in range(5))), [])
    assert waits and all("-Xms" in verdict["advice"] for verdict in waits)
    assert not waits_for_the_heap_file(jdk, "2g")


@pytest.mark.parametrize("jdk, inlined", cases(
    [("25", True)], itertools.product(MODERN_JDKS + OLD_JDKS, [False, True])))
def test_methods_inlined_beside_the_loop_are_innocent(jdk, inlined):
    loop = FAULTS["loop"](jdk, millis=15, pause=2, inlined=inlined)
    with loop as scene, trace_json(scene.jvm) as tracer:
        named = tracer.collect(40, lambda safepoint: "method" in safepoint.get("verdict", {}))
    for verdict in verdicts(named):
        assert not re.search(r"Ledger\.(audit|seal)", str(verdict)), verdict


def test_a_hog_on_another_cpu_is_innocent_and_the_victims_settings_are_told(figure):
    free, crowded = two_cpus()
    with FAULTS["neighbour"]("26") as scene, Stage("26", {}) as elsewhere:
        elsewhere.hog("bystander", free)
        with trace_json(scene.jvm) as tracer:
            hit = check_verdicts(scene, tracer, 10, figure)
    for verdict in verdicts(hit):
        if not differences(scene, verdict):
            assert "bystander" not in verdict["detail"]
            assert re.search(rf"nice 15\b.*CPUs?\D+{crowded}\b", verdict["detail"]), verdict


def test_reclaim_is_told_apart_from_first_touches():
    with FAULTS["reclaim"]("17") as scene, trace_json(scene.jvm) as tracer:
        tracer.collect(5, lambda safepoint: safepoint["verdict"]["cause"] == "reclaim", 20)


def advice_on_the_loop(scene, tracer):
    return " ".join(verdict.get("advice", "") for verdict in verdicts(tracer.collect(5, scene.hit))
                    if verdict["cause"] == "running")


def test_advice_never_names_a_flag_that_is_already_set():
    flags = ["-XX:+UseCountedLoopSafepoints", "-XX:LoopStripMiningIter=2000000000"]
    with FAULTS["loop"]("21", flags=flags) as scene, trace_json(scene.jvm) as tracer:
        advice = advice_on_the_loop(scene, tracer)
    assert "split" in advice and f"+{LOOP_ADVICE}" not in advice


def test_advice_never_names_a_flag_that_the_jvm_lacks():
    with FAULTS["loop"]("8") as scene, trace_json(scene.jvm) as tracer:
        advice = advice_on_the_loop(scene, tracer)
    assert LOOP_ADVICE in advice and "LoopStripMiningIter" not in advice


def test_stat_opens_with_the_diagnosis_and_groups_repeats():
    with FAULTS["loop"]("17", gated=True, count=12) as scene:
        with Tracer("stat", "-p", scene.jvm.pid) as tracer:
            scene.jvm.release()
            scene.jvm.wait_until_done()
            opening = tracer.stop().stdout.strip().split("\n\n")[0]
    assert "Ledger.checksum" in opening
    assert re.search(r"Ledger\.checksum, \d+ times", opening)
