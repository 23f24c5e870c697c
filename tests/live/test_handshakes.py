"""Handshakes get the same verdicts as safepoints, and agree with the JVM's own log of them."""
import re
import statistics

import pytest

from harness import MS, Jvm, kernel, trace_json
from harness.checks import excuse
from harness.faults import Stage
from harness.matrix import cases
from harness.process import scratch

NO_POLLS = ["-XX:-UseCountedLoopSafepoints", "-XX:LoopStripMiningIter=0"]
POLLS = ["-XX:+UseCountedLoopSafepoints", "-XX:LoopStripMiningIter=1000"]
# One thread's stack, and the rendezvous of all threads that a concurrent collection needs.
KINDS = {"one": (["-XX:+UseSerialGC"], {"kind": "one", "request": "none"}),
         "all": (["-XX:+UseZGC", "-Xmx64m"], {"kind": "none", "request": "gc"})}
EVERY_CASE = [("one", jdk) for jdk in ("21", "25", "26")] + \
    [("all", jdk) for jdk in ("17", "21", "25", "26")]


def handshakes(tracer, count, wanted=lambda handshake: True):
    def enough():
        found = [each for each in tracer.records("handshake") if each["complete"] and wanted(each)]
        return found if len(found) >= count else None
    return tracer.wait_for(enough, f"{count} handshakes", 60, 0.1)


def blames_the_loop(handshake):
    verdict = handshake["verdict"]
    return verdict["cause"] == "running" and verdict.get("method", "").startswith("Ledger.") \
        and verdict["ns"] >= 10 * MS


@pytest.mark.parametrize("kind, jdk", cases([("one", "25"), ("all", "17")], EVERY_CASE))
def test_a_loop_with_no_poll_holds_up_a_handshake(kind, jdk, figure):
    flags, arguments = KINDS[kind]
    with Stage(jdk, {}) as stage:
        jvm = stage.jvm("Handshaker", flags + NO_POLLS, **arguments)
        waited_before = kernel.waited_ns(jvm.pid)
        tracer = stage.enter_context(trace_json(jvm))
        # In so few, one that the host disturbed decides the share: a miss is judged on more.
        for size in 20, 100:
            slow = handshakes(tracer, size, lambda each: each["total_ns"] >= 20 * MS)
            wrong = [each for each in slow
                     if not blames_the_loop(each) or each["verdict"]["tid"] != jvm.tid("worker-3")]
            if not wrong:
                break
        # On a busy host the worker also waits for a CPU.
        queued = excuse(wrong, slow, "runqueue", kernel.waited_ns(jvm.pid) - waited_before)
        figure(f"{len(slow) - len(wrong)} of {len(slow)} slow handshakes name the loop")
        assert len(wrong) - len(queued) <= 0.05 * (len(slow) - len(queued)), wrong
        for each in slow:
            assert sum(step["ns"] for step in each["path"]) == each["total_ns"]


@pytest.mark.parametrize("kind, jdk", cases([("one", "25"), ("all", "17")], EVERY_CASE))
def test_a_loop_that_polls_is_not_blamed(kind, jdk):
    flags, arguments = KINDS[kind]
    with Jvm("Handshaker", jdk, flags + POLLS, **arguments) as jvm, trace_json(jvm) as tracer:
        assert not list(filter(blames_the_loop, handshakes(tracer, 50)))


@pytest.mark.parametrize("jdk", cases(["21"], ["21", "25", "26"]))
def test_counts_and_times_agree_with_the_log(jdk, figure):
    with scratch() as directory:
        log = directory / "handshake.log"
        flags = ["-XX:+UseSerialGC", f"-Xlog:handshake=info:file={log}:timenanos:filecount=0"]
        with Jvm("Handshaker", jdk, flags, request="none") as jvm, trace_json(jvm) as tracer:
            traced = handshakes(tracer, 40)
            tracer.stop()
        logged = [(name, int(ns)) for name, ns in
                  re.findall(r'Handshake "(.*?)".*completion time: (\d+) ns', log.read_text())]
    # The log began earlier and went on for longer: the trace is the stretch of it that fits best.
    stretches = [logged[first:][:len(traced)] for first in range(len(logged) - len(traced) + 1)]
    errors = min(([abs(each["total_ns"] - ns) / ns for each, (_, ns) in zip(traced, stretch)]
                  for stretch in stretches
                  if [name for name, _ in stretch] == [each["operation"] for each in traced]),
                 key=statistics.median)
    figure(f"{len(traced)} handshakes, median error {statistics.median(errors):.2%}")
    assert sorted(errors)[len(errors) * 3 // 4] < 0.05
