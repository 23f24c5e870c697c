"""What outlives a JVM or a run: no window stays open, no program is held, no result is lost."""
import os
import pathlib
import signal
import sys
import time

from harness import Jvm, Process, Tracer, java, java_command, scratch, trace_json, whystw

EMBEDDER = """
import ctypes, sys, time
class Arguments(ctypes.Structure):
    _fields_ = [("version", ctypes.c_int), ("count", ctypes.c_int), ("options", ctypes.c_void_p),
                ("lenient", ctypes.c_ubyte)]
vm, env = ctypes.c_void_p(), ctypes.c_void_p()
ctypes.CDLL(sys.argv[1]).JNI_CreateJavaVM(ctypes.byref(vm), ctypes.byref(env),
                                          ctypes.byref(Arguments(0x10008)))
print("ready", flush=True)
sys.stdin.readline()
functions = ctypes.cast(vm, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(functions[3])(vm)  # DestroyJavaVM
time.sleep(100)
"""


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
    library = pathlib.Path(java("17")).resolve().parents[1] / "lib/server/libjvm.so"
    with Process([sys.executable, "-c", EMBEDDER, library]) as embedder:
        embedder.wait_for(lambda: "ready" in embedder.stdout, "the embedded JVM")
        with trace_json(embedder) as tracer:
            embedder.popen.stdin.write(b"\n")
            embedder.popen.stdin.flush()
            assert tracer.wait() == 0
            assert not [each for each in tracer.records("safepoint") if "open_ns" in each]
            assert tracer.summary["incomplete"] == 1


def test_sigterm_ends_the_wait_for_a_launched_program():
    program = java_command("Spinners", workers=0, seconds=100)
    with scratch() as directory:
        result = directory / "result"
        with Tracer("stat", "--json", "-d", "500ms", "-o", result, "--", *program) as tracer:
            tracer.wait_for(lambda: '"summary"' in result.read_text(), "the result")
            children = pathlib.Path(f"/proc/{tracer.pid}/task/{tracer.pid}/children")
            (pid,) = map(int, children.read_text().split())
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
