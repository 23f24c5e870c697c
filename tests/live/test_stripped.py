"""Recent JDKs whose libjvm.so has been stripped, with and without a way back to its symbols."""
import contextlib
import re
import shutil
import signal
import subprocess

import pytest

from harness import MS, Jvm, Tracer, of_type, scratch, whystw
from test_containers import bound, contained, server_directory


def tool(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@contextlib.contextmanager
def stripped(jdk, change=lambda library, directory: []):
    """A JVM that sees a stripped copy of its library. `change` returns more mounts for it."""
    with scratch() as directory:
        server = shutil.copytree(server_directory(jdk), directory / "server")
        shutil.copy(server / "libjvm.so", directory / "symbols")
        tool("objcopy", "--strip-all", "-R", ".gnu_debuglink", server / "libjvm.so")
        mounts = change(server / "libjvm.so", directory)
        prefix = ["unshare", "-m", *mounts, *bound(server, server_directory(jdk))]
        with contained(prefix, jdk) as jvm:
            yield jvm


def trace(jvm):
    """The JVM's limits as one text, and its safepoints."""
    with Tracer("trace", "--json", "-p", jvm.pid) as tracer:
        jvm.make_requests()
        safepoints = tracer.stop().safepoints()
    (listed,) = [entry for entry in of_type(whystw("list", "--json").stdout, "jvm")
                 if entry["pid"] == jvm.pid]
    return "\n".join(listed["limits"]), safepoints


def longest(safepoints):
    return max(safepoint["total_ns"] for safepoint in safepoints)


@pytest.mark.parametrize("jdk", ["17", "26"])
def test_the_sites_are_found_in_the_code(jdk):
    with stripped(jdk) as jvm:
        limits, safepoints = trace(jvm)
        worker = jvm.tid("worker-3")
    assert "stripped" in limits and "not told apart" not in limits
    requested = [each for each in safepoints if each.get("operation") == "FindDeadlocks"]
    assert len(requested) == 40
    in_loop = [each for each in requested if each["verdict"].get("method") == "Ledger.checksum"]
    assert in_loop and {each["verdict"]["tid"] for each in in_loop} == {worker}


@pytest.mark.parametrize("jdk", ["8", "8-stripped", "11", "25"])
def test_operations_keep_their_names_when_the_jvm_has_exited(jdk):
    start = stripped(jdk) if jdk == "25" else Jvm("Spinners", jdk, workers=0, count=40, pause=1,
                                                  gated=True)
    with start as jvm, Tracer("trace", "--json", "-p", jvm.pid) as tracer:
        tracer.signal(signal.SIGSTOP)
        jvm.make_requests()
        jvm.signal(signal.SIGKILL)
        jvm.wait()
        tracer.signal(signal.SIGCONT)
        assert tracer.wait() == 0
        operations = [each.get("operation") for each in tracer.safepoints()]
    assert operations.count("FindDeadlocks") == 40


def hide_the_counters(library, _):
    library.write_bytes(library.read_bytes().replace(b"safepointSyncTime", b"safepointSyncTimf"))
    return []


def test_static_probes_are_the_last_resort():
    with stripped("17", hide_the_counters) as jvm:
        before = len(jvm.logged())
        limits, safepoints = trace(jvm)
        logged = jvm.logged()[before:]
    assert "not told apart" in limits
    assert len(safepoints) >= 40
    assert abs(longest(safepoints) - longest(logged)) < 5 * MS


def add_debug_file(library, directory):
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", library))[1]
    folder = directory / "debug" / ".build-id" / build_id[:2]
    folder.mkdir(parents=True)
    tool("objcopy", "--only-keep-debug", directory / "symbols", folder / f"{build_id[2:]}.debug")
    return bound(directory / "debug", "/usr/lib/debug")


def test_a_debug_file_in_the_jvms_own_root_gives_everything_back():
    with stripped("17", add_debug_file) as jvm:
        before = len(jvm.logged())
        limits, safepoints = trace(jvm)
        logged = jvm.logged()[before:]
    assert "stripped" not in limits
    assert longest(safepoints) == longest(logged)


def test_top_does_not_clear_a_jvm_until_a_probe_has_fired(tmp_path):
    server = shutil.copytree(server_directory("26"), tmp_path / "server")
    tool("objcopy", "--strip-all", "-R", ".gnu_debuglink", server / "libjvm.so")
    prefix = ["unshare", "-m", *bound(server, server_directory("26"))]
    with Jvm("Spinners", "26", ["-XX:-UsePerfData"], prefix, workers=0, gated=True) as jvm, \
            Tracer("top", "--json", "-I", "100ms", "--stalls", "off", "-p", jvm.pid) as tracer:
        def states():
            return [diagnosis["state"] for diagnosis in tracer.records("diagnosis")]
        assert tracer.wait_for(states, "a table")[0] == "unknown"
        jvm.release()
        tracer.wait_for(lambda: states()[-1] != "unknown", "the first safepoint")
