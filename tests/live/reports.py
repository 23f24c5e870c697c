"""What the tests of `whystw report` share."""
import collections
import resource

import pytest

from harness import MS, Tracer, of_type, scratch, whystw
from harness.faults import FAULTS

HOSTILE = '</script><img src=x onerror=alert(1)>"a\';b\\\nc'
SHOWN = HOSTILE.replace("\n", "\\x0a")


def report(source, target):
    result = whystw("report", source, "-o", target)
    assert result.returncode == 0, result.stderr
    return target


def cpu_seconds_of(action):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    before = used()
    action()
    return used() - before


def write_log(path, count, operation="G1CollectForAllocation"):
    """Ten safepoints a second, of which one in 500 is slow to reach."""
    with open(path, "w") as log:
        for i in range(count):
            reach = 30 * MS + i if i % 500 == 7 else 20_000 + i * 7919 % 90_000
            at = 200_000 + i * 104_729 % 9_000_000
            log.write(f'[{1 + i / 10:.3f}s][info][safepoint] Safepoint "{operation}", '
                      f"Time since last: {100 * MS - reach - at} ns, Reaching safepoint: {reach} "
                      f"ns, At safepoint: {at} ns, Total: {reach + at} ns\n")
    return path


Loop = collections.namedtuple("Loop", "recording page tid summary safepoints")


@pytest.fixture(scope="session")
def loop():
    """A live report of a loop with no poll on a thread with a hostile name, and its recording."""
    with scratch() as directory:
        recording, page = directory / "loop.stw", directory / "loop.html"
        with FAULTS["loop"](jdk="21", name=HOSTILE, gated=True, count=15, pause=70) as scene, \
                Tracer("report", "-p", scene.jvm.pid, "-o", page, "--record", recording,
                       "--stalls", "off") as tracer:
            tid = scene.jvm.tid(HOSTILE.replace("\n", "?"))
            scene.jvm.release()
            scene.jvm.wait_until_done()
            tracer.stop()
        records = whystw("trace", "--json", recording).stdout
        yield Loop(recording, page, tid, of_type(records, "summary")[0],
                   [each for each in of_type(records, "safepoint") if each["complete"]])
