"""SIGKILL of the tracer harms no JVM and leaves nothing in the kernel."""
import pathlib
import random
import re
import time

from harness import Jvm, Process, WHYSTW, bpf, trace_json, wait_until

PAGE = 4096


def loaded_objects():
    return {(kind, str(entry["id"])) for kind in ("prog", "map")
            for entry in bpf.bpftool(kind, "show")}


def patched_pages(jvm):
    """How many pages of libjvm.so's code differ from the file's, as one with a breakpoint does."""
    maps = pathlib.Path(f"/proc/{jvm.pid}/maps").read_text()
    start, end, offset, path = re.search(r"(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(.*libjvm\.so)",
                                         maps).groups()
    with open(f"/proc/{jvm.pid}/mem", "rb") as memory, open(path, "rb") as file:
        memory.seek(int(start, 16))
        file.seek(int(offset, 16))
        return sum(memory.read(PAGE) != file.read(PAGE).ljust(PAGE, b"\0")
                   for _ in range(int(start, 16), int(end, 16), PAGE))


def test_sigkill_in_a_safepoint_storm(matrix, figure):
    kills = 100 if matrix else 10
    chance = random.Random(1)
    held = set()
    with Jvm("Mixed", "17", ["-Xmx128m"], pause=0, seconds=900) as jvm:
        for _ in range(kills):
            with trace_json(jvm) as tracer:
                tracer.wait_for(tracer.stdout_path.read_bytes, "its first output")
                held |= tracer.bpf_objects()
                assert patched_pages(jvm)
                time.sleep(chance.uniform(0, 0.1))
            # Once more, at some point of its start.
            with Process([WHYSTW, "trace", "-p", jvm.pid]) as tracer:
                time.sleep(chance.uniform(0, 0.2))
                held |= tracer.bpf_objects()
            assert jvm.running, jvm.stdout

        size = jvm.log_path.stat().st_size
        jvm.wait_for(lambda: jvm.log_path.stat().st_size > size + 10_000, "further safepoints")
        wait_until(lambda: not held & loaded_objects(), "the kernel to free the BPF objects")
        assert not patched_pages(jvm)
    programs = sum(kind == "prog" for kind, _ in held)
    assert programs >= kills
    figure(f"killed {kills} times while tracing and {kills} while starting; "
           f"none of {programs} programs is left")
