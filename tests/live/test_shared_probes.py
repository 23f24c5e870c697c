"""Under --all each library is probed once, and each JVM's safepoints are seen once."""
import contextlib
import os
import pathlib
import shutil

import pytest

from harness import Jvm, Tracer
from harness.checks import check_equals_log
from kernel_types import with_probe_locks
from test_containers import after, bound, server_directory

SMALL = ["-Xmx16m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


def probes_of(tracer):
    opened = map(os.path.realpath, pathlib.Path(f"/proc/{tracer.pid}/fd").iterdir())
    return sum("perf_event" in name or "bpf_link" in name for name in opened)


def start_traced(tracer, stack, **options):
    jvm = stack.enter_context(Jvm("Spinners", flags=SMALL, workers=0, gated=True, count=20,
                                  pause=2, **options))
    tracer.wait_for(lambda: jvm.pid in [each["pid"] for each in tracer.records("jvm")], "the JVM")
    return jvm


def check_seen_once(tracer, jvm):
    def own():
        return [each for each in tracer.records("safepoint") if each["pid"] == jvm.pid]

    covered = jvm.make_requests()
    tracer.wait_for(lambda: len(own()) >= 20, "its safepoints")
    assert all(each["complete"] for each in own())
    check_equals_log(own(), jvm.logged(), covered[:15])


def overlay_of(image, directory, target):
    """As a container has: its own device numbers, over the very files of the image."""
    (directory / "upper").mkdir()
    (directory / "work").mkdir()
    options = f"lowerdir={image},upperdir={directory}/upper,workdir={directory}/work"
    return after('mount -t overlay overlay -o "$1" "$2"', options, target)


def check_one_attach_for_each_library(directory, prefix=()):
    """On copies, since probes for every process would reach other JVMs on this machine too."""
    def start(mounting):
        return start_traced(tracer, stack, prefix=["unshare", "--mount", *mounting])

    server = server_directory("17")
    image, copy = (shutil.copytree(server, directory / name, ignore=shutil.ignore_patterns("*.jsa"))
                   for name in ("image", "copy"))
    with Tracer("trace", "--json", "--all", prefix=prefix) as tracer, \
            contextlib.ExitStack() as stack:
        first = start(bound(image, server))
        probes = probes_of(tracer)
        contained = start(overlay_of(image, directory, server))
        assert probes_of(tracer) == probes
        first.kill()
        check_seen_once(tracer, contained)

        other = start(bound(copy, server))
        assert probes_of(tracer) > probes
        check_seen_once(tracer, other)
        other.kill()
        tracer.wait_for(lambda: probes_of(tracer) == probes, "the copy's probes to go")


@pytest.mark.own_pids
def test_all_attaches_once_for_each_library(tmp_path):
    check_one_attach_for_each_library(tmp_path, with_probe_locks(tmp_path))
