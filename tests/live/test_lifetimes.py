"""What outlives a JVM or a run: no window stays open, no program is held, no result is lost."""
import os
import pathlib
import signal
import sys
import time

import pytest

from harness import (Jvm, Process, Tracer, java, java_command, of_type, scratch, trace_json,
                     wait_until, whystw)

# Starts a VM with these options. After a line on stdin it destroys that, or its main thread exits.
EMBEDDER = """
import ctypes, sys, threading, time
library, ending, *options = sys.argv[1:]
class Option(ctypes.Structure):
    _fields_ = [("text", ctypes.c_char_p), ("extra", ctypes.c_void_p)]
class Arguments(ctypes.Structure):
    _fields_ = [("version", ctypes.c_int), ("count", ctypes.c_int),
                ("options", ctypes.POINTER(Option)), ("lenient", ctypes.c_ubyte)]
def run_vm():
    vm, env = ctypes.c_void_p(), ctypes.c_void_p()
    given = (Option * len(options))(*(Option(option.encode()) for option in options))
    ctypes.CDLL(library).JNI_CreateJavaVM(ctypes.byref(vm), ctypes.byref(env),
                                          ctypes.byref(Arguments(0x10008, len(options), given)))
    print("ready", flush=True)
    if ending == "destroy":
        sys.stdin.readline()
        functions = ctypes.cast(vm, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(functions[3])(vm)  # DestroyJavaVM
    time.sleep(300)
threading.Thread(target=run_vm).start()
if ending == "main-exits":
    sys.stdin.readline()
    ctypes.CDLL(None).pthread_exit(None)
"""


def embedded_jvm(ending, *options):
    library = pathlib.Path(java("17")).resolve().parents[1] / "lib/server/libjvm.so"
    return Process([sys.executable, "-c", EMBEDDER, library, ending, *options])


def test_a_stopped_jvm_with_no_safepoint_does_not_keep_the_scheduler_recorded():
    with scratch() as directory, Jvm("Spinners", "21", workers=0, request="none") as jvm:
        recording = directory / "stopped.whystw"
        with Tracer("record", "-p", jvm.pid, "-o", recording), \
                Process(["sh", "-c", "while :; do sleep 0.001; done"]):
            jvm.signal(signal.SIGSTOP)
            time.sleep(1)
            before = recording.stat().st_size
            time.sleep(1)
            grown = recording.stat().st_size - before
            jvm.signal(signal.SIGCONT)
    assert grown < 1000


def test_a_jvm_that_is_destroyed_inside_a_living_process_is_not_stuck():
    with embedded_jvm("destroy") as embedder:
        embedder.wait_for(lambda: "ready" in embedder.stdout, "the embedded JVM")
        with trace_json(embedder) as tracer:
            embedder.popen.stdin.write(b"\n")
            embedder.popen.stdin.flush()
            assert tracer.wait() == 0
            assert not [each for each in tracer.records("safepoint") if "open_ns" in each]
            assert tracer.summary["incomplete"] == 1


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_launcher_whose_main_thread_exits(when, tmp_path):
    def end_main_thread():
        os.write(embedder.popen.stdin.fileno(), b"\n")
        status = pathlib.Path(f"/proc/{embedder.pid}/status")
        wait_until(lambda: "zombie" in status.read_text(), "the main thread's exit")

    busy = "-XX:+UnlockDiagnosticVMOptions -XX:+SafepointALot -XX:GuaranteedSafepointInterval=10"
    with embedded_jvm("main-exits", *busy.split(), f"-Xlog:safepoint:{tmp_path}/log") as embedder:
        embedder.wait_for(lambda: "ready" in embedder.stdout, "the embedded JVM", 60)
        if when == "before":
            end_main_thread()
        with trace_json(embedder) as tracer:
            if when == "during":
                end_main_thread()
            tracer.collect(len(tracer.safepoints()) + 40)
            assert any(each.get("log_matched") for each in tracer.stop().safepoints()[-20:])
        listed = of_type(whystw("list", "--json").stdout, "jvm")
        assert [each["traceable"] for each in listed if each["pid"] == embedder.pid] == [True]


def test_sigterm_ends_the_wait_for_a_launched_program():
    program = java_command("Spinners", workers=0, seconds=100)
    with scratch() as directory:
        result = directory / "result"
        with Tracer("stat", "--json", "-d", "500ms", "-o", result, "--", *program) as tracer:
            tracer.wait_for(lambda: '"summary"' in result.read_text(), "the result")
            pid = of_type(result.read_text(), "jvm")[0]["pid"]
            try:
                tracer.stop(signal.SIGTERM)
            finally:
                os.kill(pid, signal.SIGKILL)  # fails if the tracer did not leave it running


def test_an_old_result_outlives_a_refusal_and_is_replaced_whole_by_a_new_one():
    with scratch() as directory:
        log, result = directory / "gc.log", directory / "result.hlog"
        log.write_text("Total time for which application threads were stopped: 0.0100000 seconds\n")
        old = "old\n" * 100000
        result.write_text(old)
        assert whystw("report", log, "-o", result).returncode == 1  # it has no timestamps
        assert result.read_text() == old
        assert whystw("stat", log, "-o", result).returncode == 0
        assert result.read_text() == whystw("stat", log).stdout
