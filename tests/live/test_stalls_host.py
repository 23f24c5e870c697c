"""What the host does to Java threads between safepoints."""
import os
import pathlib
import re
import signal
import subprocess
import time

import pytest

from harness import Cgroup, JDKS, MS, Tracer, of_type, whystw
from harness.faults import NO_PERIODIC_SAFEPOINTS, two_cpus
from harness.kernel import undisturbed
from harness.matrix import cases
from harness.problems import check_ranked_first
from harness.process import CPUS, on_cpus
from harness.stalls import check_felt, check_silent, observe, stage

FREEZERS = {"v1": ("freezer", "freezer.state", "FROZEN", "THAWED"),
            "v2": ("unified", "cgroup.freeze", 1, 0)}


def ticker(staged, flags=(), prefix=(), cgroup=None, **arguments):
    return staged.jvm("StallTicker", flags, prefix, cgroup, gated=True, pause=0, **arguments)


def stopper(staged, how):
    """A prefix for the JVM, the subject, and two functions of its PID: one stops, one resumes."""
    if how == "signal":
        return (), rf"SIGSTOP .*{os.getpid()}", lambda pid: os.kill(pid, signal.SIGSTOP), \
            lambda pid: os.kill(pid, signal.SIGCONT)
    controller, file, frozen, thawed = FREEZERS[how]
    cgroup = staged.enter_context(Cgroup(controller))
    return cgroup.prefix, re.escape(cgroup.name), lambda _: cgroup.write(file, frozen), \
        lambda _: cgroup.write(file, thawed)


def stop_for(seconds, pid, stop, resume):
    time.sleep(0.15)
    stop(pid)
    try:
        time.sleep(seconds)
    finally:
        resume(pid)
    time.sleep(0.1)


@pytest.mark.parametrize("jdk, how", cases(
    [("25", "signal"), ("11", "v2")],
    [(jdk, how) for jdk in JDKS for how in ("signal", *FREEZERS)]))
def test_a_stop_between_safepoints_is_one_stall_of_the_whole_process(jdk, how, figure):
    @undisturbed
    def run():
        with stage(jdk) as staged:
            prefix, subject, stop, resume = stopper(staged, how)
            jvm = ticker(staged, prefix=prefix)
            return subject, observe(staged, jvm, during=lambda: stop_for(1, jvm.pid, stop, resume))
    subject, observed = run()
    (stall,) = [stall for stall in observed.stalls() if stall.get("whole_process")]
    assert stall["verdict"]["cause"] == "stopped" and stall["lost_ns"] >= 980 * MS, stall
    check_felt(observed, "requester", figure)
    check_ranked_first(observed.diagnosis, "stopped", subject)


@pytest.mark.parametrize("how", cases(["v1"], ["signal", "v2"]))
def test_a_stop_is_a_stall_even_if_no_thread_had_work(how):
    with stage("25") as staged:
        prefix, subject, stop, resume = stopper(staged, how)
        jvm = ticker(staged, prefix=prefix, job="none")
        observed = observe(staged, jvm, during=lambda: stop_for(0.5, jvm.pid, stop, resume))
    assert 400 * MS < check_ranked_first(observed.diagnosis, "stopped", subject)["ns"] < 700 * MS


@pytest.mark.parametrize("how", cases(["signal"], FREEZERS))
def test_a_process_that_is_stopped_already_is_reported_at_once(how):
    with stage() as staged:
        prefix, _, stop, resume = stopper(staged, how)
        jvm = ticker(staged, prefix=prefix, job="none")
        stop(jvm.pid)
        staged.callback(resume, jvm.pid)
        time.sleep(0.05)
        with Tracer("stat", "--json", "-p", jvm.pid) as tracer:
            stall, *_ = tracer.wait_for(lambda: tracer.records("stall"), "a report")
    assert stall["whole_process"] and stall["open_ns"] < 1000 * MS, stall


@pytest.mark.parametrize("jdk, on_parent", cases(
    [("25", True)], [(jdk, on_parent) for jdk in JDKS for on_parent in (False, True)]))
def test_a_quota_is_found_with_no_safepoint(jdk, on_parent, figure):
    with stage(jdk) as staged:
        pod = staged.enter_context(Cgroup("cpu", staged.cgroup, "pod"))
        container = staged.enter_context(Cgroup("cpu", pod, "app"))
        holder = pod if on_parent else container
        jvm = ticker(staged, cgroup=container, count=10_000)
        holder.set_quota(30)
        staged.callback(holder.set_quota, None)
        observed = observe(staged, jvm, during=lambda: time.sleep(1.2))
    check_felt(observed, "requester", figure)
    first = check_ranked_first(observed.diagnosis, "cpu-quota", re.escape(holder.name) + "$")
    assert 0.55 < first["ns"] / observed.diagnosis["duration_ns"] < 0.8, observed.shown
    assert any(thread.get("method", "").startswith("Stall") for stall in observed.stalls("host")
               for thread in stall["threads"]), observed.shown


@pytest.mark.parametrize("jdk", cases(["21"], JDKS))
def test_a_neighbour_is_named(jdk, figure):
    free, crowded = two_cpus()
    with stage(jdk) as staged:
        jvm = ticker(staged, count=10_000)
        jvm.pin({free})
        jvm.pin({crowded}, [jvm.tid("requester")])
        os.setpriority(os.PRIO_PROCESS, jvm.tid("requester"), 12)
        staged.hog("batch-job", crowded)
        observed = observe(staged, jvm, during=lambda: time.sleep(3))
    check_felt(observed, "requester", figure)
    check_ranked_first(observed.diagnosis, "neighbour", "batch-job")


@pytest.mark.parametrize("jdk", cases(["17"], JDKS))
def test_a_slow_mapped_file_is_named(jdk, figure):
    with stage(jdk) as staged:
        staged.sparse_file("backing/index.db", 1 << 30)
        # A periodic safepoint would take over a fault, and leave a stall too short for a stack.
        jvm = staged.jvm("StallTicker", NO_PERIODIC_SAFEPOINTS, gated=True, count=4, job="touch",
                         file=staged.slow_disk(200) / "index.db")
        observed = observe(staged, jvm)
    check_felt(observed, "requester", figure)
    check_ranked_first(observed.diagnosis, "page-faults", r"index\.db")
    faults = [stall for stall in observed.stalls() if stall["verdict"]["cause"] == "page-fault"]
    assert {stall["verdict"].get("method") for stall in faults} == {"StallTicker.touch"}, faults


@pytest.mark.parametrize("jdk", cases([], ["11", "25"]))
def test_a_memory_cgroup_at_its_limit_is_named(jdk):
    with stage(jdk) as staged:
        memory = staged.enter_context(Cgroup("memory"))
        staged.sparse_file("backing/index.db", 1 << 30)
        jvm = staged.jvm("StallTicker", ["-Xint", "-Xmx16m", "-XX:+AlwaysPreTouch"], memory.prefix,
                         gated=True, count=500, pause=0, job="touch",
                         file=staged.slow_disk(3) / "index.db")
        memory.write("memory.max" if memory.v2 else "memory.limit_in_bytes",
                     memory.memory_bytes() + (2 << 20))
        # The JVM needs that room to live. Full of page cache, it is at its limit from the start.
        subprocess.run([*memory.prefix, "cat", staged.sparse_file("filler", 4 << 20)],
                       stdout=subprocess.DEVNULL, check=True)
        observed = observe(staged, jvm)
    check_ranked_first(observed.diagnosis, "memory-pressure", re.escape(memory.name))


@pytest.mark.parametrize("jdk", cases([], ["17"]))
def test_a_wait_for_the_address_space_is_a_kernel_lock(jdk):
    def read_the_page_tables():
        for _ in range(8):
            pathlib.Path(f"/proc/{jvm.pid}/smaps_rollup").read_text()
            time.sleep(0.05)
    with stage(jdk) as staged:
        jvm = staged.jvm("StallTicker", ["-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"], gated=True,
                         pause=1, job="map", file=staged.sparse_file("index.db", 1 << 20))
        observed = observe(staged, jvm, "--stalls", "3ms", during=read_the_page_tables)
    assert any("mmap_lock" in stall["verdict"].get("detail", "")
               for stall in observed.stalls("host"))


@pytest.mark.parametrize("others", cases([11], [len(CPUS) - 1]))
def test_queueing_behind_its_own_threads_is_load(others):
    @undisturbed
    def run():
        with stage() as staged:
            # A periodic safepoint that queues behind them is a real pause, and reported as one.
            jvm = ticker(staged, NO_PERIODIC_SAFEPOINTS, others=others, count=10_000)
            return observe(staged, jvm, during=lambda: time.sleep(2))
    observed = run()
    check_silent(observed)
    if others > 4 * len(CPUS):
        assert observed.diagnosis["queued_ns"] > 4 * observed.diagnosis["duration_ns"]


def test_off_and_a_higher_threshold_leave_stalls_out():
    with stage() as staged:
        prefix, _, stop, resume = stopper(staged, "signal")
        jvm = ticker(staged, prefix=on_cpus(*CPUS), job="sleep")
        for threshold in "off", "500ms":
            observed = observe(staged, jvm, "--stalls", threshold, linger=0.1,
                               during=lambda: stop_for(0.1, jvm.pid, stop, resume))
            assert not of_type(observed.records, "stall")
            assert ("queued_ns" in observed.diagnosis) == (threshold != "off")
    assert "off, or a time from 1ms to 1s" in whystw("stat", "-p", 1, "--stalls", "10").stderr
