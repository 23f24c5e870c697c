"""The diagnosis follows the harm: no false all-clear, and no wrong culprit among several causes."""
import os
import re
import signal
import time

import pytest

from harness import Cgroup, MS, Tracer, of_type, scratch, trace_json, whystw
from harness.checks import verdicts_of
from harness.faults import FAULTS, NO_PERIODIC_SAFEPOINTS, SERIAL, Stage, loop_flags, two_cpus
from harness.jvm import JDKS
from harness.matrix import cases
from harness.problems import check_ranked_first, run_traced


def diagnosis_of(recording, *options):
    (diagnosis,) = of_type(whystw("stat", "--json", *options, recording).stdout, "diagnosis")
    return diagnosis


@pytest.mark.parametrize("jdk, seconds", cases(
    [("21", 0.8), ("8", 1.5)], [(jdk, seconds) for jdk in JDKS for seconds in (0.8, 5)]))
def test_a_jvm_that_is_killed_inside_a_safepoint(jdk, seconds):
    # The loop runs from the start, so a safepoint of the JVM's own could begin before the request.
    with FAULTS["stall"](jdk, gated=True, count=1, pause=0, millis=8000,
                         flags=NO_PERIODIC_SAFEPOINTS) as scene, scratch() as directory:
        jvm, recording = scene.jvm, directory / "killed.stw"
        worker = jvm.tid("worker-3")
        with Tracer("record", "-o", recording, "-p", jvm.pid, prefix=scene.cgroup.prefix) as tracer:
            released = time.monotonic_ns()
            jvm.release()
            time.sleep(seconds)
            jvm.signal(signal.SIGKILL)
            most_ns = time.monotonic_ns() - released
            assert tracer.wait() == 0
        diagnosis = diagnosis_of(recording)
        last = of_type(whystw("trace", "--json", recording).stdout, "safepoint")[-1]
        texts = [whystw(command, recording).stdout for command in ("stat", "trace")]
    assert diagnosis["state"] == "stuck" and "killed" in diagnosis["text"]
    assert last["died"] and last["killer"]["pid"] == os.getpid()
    assert seconds * 1000 * MS / 2 < last["open_ns"] <= most_ns
    assert (last["verdict"]["tid"], last["verdict"]["cause"]) == (worker, "running")
    assert all("worker-3" in text and "killed" in text for text in texts)


@pytest.mark.parametrize("period_ms", [100, 10], ids=["in stalls", "under their threshold"])
def test_throttling_between_safepoints_outranks_a_smaller_delay_inside_them(period_ms):
    with Stage("21", {}) as stage, Cgroup("cpu", stage.cgroup, "limited") as limited:
        jvm = stage.jvm("Spinners", cgroup=limited, request="none")
        limited.set_quota(period_ms * 3 // 10, period_ms)
        with Tracer("stat", "--json", "-p", jvm.pid) as tracer:
            began = time.monotonic_ns()
            time.sleep(2)
            # One safepoint, of a JVM that is stopped from outside meanwhile.
            for number in signal.SIGQUIT, signal.SIGSTOP, signal.SIGCONT:
                jvm.signal(number)
                time.sleep(0.02)
            limited.set_quota(None)
            limited_ns = time.monotonic_ns() - began
            (diagnosis,) = tracer.stop().records("diagnosis")
    problem = check_ranked_first(diagnosis, "cpu-quota", "/limited$", "limit")
    assert 0.4 * limited_ns < problem["ns"] < 0.9 * limited_ns


def test_code_with_no_poll_owns_its_waits_for_a_cpu():
    """With two hogs on its CPU it waits twice as long as it runs, and yet polls are the cure."""
    free, crowded = two_cpus()

    def run(with_polls):
        with Stage("21", {}) as stage:
            jvm = stage.jvm("Ledger", loop_flags("21", with_polls), gated=True, count=10, millis=40)
            jvm.pin({free})
            jvm.pin({crowded}, [jvm.tid("worker-3")])
            for name in "hog-1", "hog-2":
                stage.hog(name, crowded)
            with trace_json(jvm) as tracer:
                jvm.release()
                jvm.wait_until_done()
                return jvm.took_ns, tracer.stop().records("diagnosis")[0], tracer.stdout
    (sick_ns, diagnosis, output), (cured_ns, *_) = run(False), run(True)
    problem = check_ranked_first(diagnosis, "no-poll", r"Ledger\.checksum", "CountedLoop")
    assert sick_ns - cured_ns >= problem["ns"] / 2
    assert problem["ns"] > 0.7 * diagnosis["lost_ns"]
    for safepoint in of_type(output, "safepoint"):
        ran_ns = sum(each["ns"] for each in verdicts_of(safepoint) if each["cause"] == "running")
        assert ran_ns < 10 * MS or "not at fault" not in str(safepoint)


def test_on_a_saturated_host_no_neighbour_is_blamed():
    free, crowded = two_cpus()
    with Stage("21", {}) as stage:
        jvm = stage.jvm("Spinners", gated=True, count=8)
        worker = jvm.tid("worker-0")
        jvm.pin({free})
        jvm.pin({crowded}, [worker])
        os.setpriority(os.PRIO_PROCESS, worker, 10)
        for index in range(5):
            stage.hog(f"job-{index}", crowded)
        with trace_json(jvm) as tracer:
            jvm.release()
            jvm.wait_until_done()
            (diagnosis,) = tracer.stop().records("diagnosis")
            waits = [safepoint["verdict"] for safepoint in tracer.safepoints()
                     if safepoint["reach_ns"] > 40 * MS]
    assert waits and not [wait for wait in waits if "Move job" in wait["advice"]]
    check_ranked_first(diagnosis, "cpu-starved", "saturated")
    assert "neighbour" not in [problem["kind"] for problem in diagnosis["problems"]]


@pytest.mark.parametrize("jdk", cases(["25"], ["21", "25", "26"]))
def test_waiting_for_gc_threads_while_java_threads_run_is_no_pause(jdk, figure):
    free, crowded = two_cpus()
    with Stage(jdk, {}) as stage:
        jvm = stage.jvm("Heartbeat", ["-XX:+UseZGC", "-Xmx256m", "-XX:-UseDynamicNumberOfGCThreads",
                                      *["-XX:+ZGenerational"] * (jdk == "21")], gated=True)
        jvm.pin({free})
        for worker in jvm.tids("ZWorker.*"):
            jvm.pin({crowded}, [worker])
            os.setpriority(os.PRIO_PROCESS, worker, 19)
        stage.hog("batch-job", crowded)
        with trace_json(jvm) as tracer:
            jvm.release()
            long = tracer.collect(3, lambda safepoint: safepoint["reach_ns"] > 100 * MS)
            (diagnosis,) = tracer.stop().records("diagnosis")
            held_ns = [safepoint["held_ns"] for safepoint in tracer.safepoints()]
        gap_ns = int(re.findall(r"^gap (\d+)\n", jvm.stdout, re.MULTILINE)[-1])
    total_ns = max(safepoint["total_ns"] for safepoint in long)
    figure(f"the JVM's figure {total_ns // MS} ms, held {max(held_ns) // MS}, gap {gap_ns // MS}")
    assert max(held_ns) <= gap_ns + 20 * MS < total_ns
    assert "longest wait" in diagnosis["text"]


@pytest.mark.matrix
def test_flight_recorders_sampler_is_named_as_the_holder_of_threads_lock():
    def run(period):
        recording = f"-XX:StartFlightRecording=jdk.ExecutionSample#period={period}"
        with Stage("21", {}) as stage:
            return run_traced(stage.jvm("Spinners", [recording], workers=3, parked=2000, pause=3,
                                        gated=True, count=150))
    sick = run("1ms")
    problem = check_ranked_first(sick.diagnosis, "contention", "Threads_lock", "Flight Recorder")
    assert "pool" not in problem["advice"]
    assert run("1s").charged_ns("contention") < problem["ns"] / 2


def test_top_and_by_never_change_the_diagnosis():
    with Stage("17", {}) as stage:
        jvm = stage.jvm("Ledger", [SERIAL, "-Xbatch"], millis=15, request="gc", gated=True, count=8)
        recording = stage.directory / "trace.stw"
        with Tracer("record", "-o", recording, "-p", jvm.pid) as tracer:
            jvm.release()
            jvm.wait_until_done()
            tracer.stop()
        choices = [(), ("--top", 1), ("--top", 50), ("--by", "reach"), ("--by", "delay")]
        diagnoses = [diagnosis_of(recording, *choice) for choice in choices]
        texts = [whystw("stat", *choice, recording).stdout for choice in choices]
        (traced,) = of_type(whystw("trace", "--json", recording).stdout, "diagnosis")
    del traced["time"], traced["main"]  # what lets a streamed record stand alone
    assert traced["problems"] and all(each == traced for each in diagnoses)
    assert len({text.split("\n\n")[0] for text in texts}) == 1


def test_a_logged_pause_is_shared_out_among_its_phases(tmp_path):
    (tmp_path / "safepoint.log").write_text(
        '[1.000s][info][safepoint] Safepoint "ThreadDump", Time since last: 1000 ns, Reaching '
        "safepoint: 153000000 ns, At safepoint: 147000000 ns, Total: 300000000 ns\n")
    problems = diagnosis_of(tmp_path / "safepoint.log")["problems"]
    assert [(each["kind"], each["ns"]) for each in problems] == \
        [("unexplained", 153 * MS), ("operation", 147 * MS)]


def test_several_jvms_get_a_row_each_with_the_worst_first():
    with Stage("21", {}) as stage, FAULTS["loop"]("21", gated=True, count=8) as scene:
        calm = stage.jvm("Spinners", workers=0, request="none")
        with Tracer("stat", "-p", f"{calm.pid},{scene.jvm.pid}") as tracer:
            scene.jvm.release()
            scene.jvm.wait_until_done()
            opening = tracer.stop().stdout.strip().split("\n\n")[0]
    assert re.search(rf"{scene.jvm.pid}\b.*problem.*\n.*{calm.pid}\b.*healthy", opening), opening
