"""What the tracer's JSON must satisfy, against a planted fault and against the JVM's log."""
import collections
import json
import re

from . import kernel
from .faults import LOOP_ADVICE
from .safepoint_log import FIELDS

REQUIRED_SHARE = 0.95
MOST_EXCUSED_SHARE = 0.25
# Any busy host gives a little of these.
HOST_NOISE = {"running", "runqueue"}
NOT_THE_CODE = {"runqueue", "throttled", "stopped"}


def differences(scene, verdict, fields=("detail", "method", "stack", "advice")):
    """The ways in which a verdict is not the scene's."""
    found = []
    if verdict["cause"] not in scene.causes or verdict.get("work"):
        found.append("cause")
    if not verdict.get("tid") or scene.tids is not None and verdict["tid"] not in scene.tids:
        found.append("thread")
    if scene.phase and verdict["phase"] != scene.phase:
        found.append("phase")
    return found + [field for field in fields
                    if not re.search(getattr(scene, field), str(verdict.get(field, "")))]


def mistakes(scene, safepoint):
    """What is wrong with the verdict on a safepoint that the fault held up."""
    verdict = safepoint.get("verdict")
    if not verdict:
        return ["no verdict"]
    found = differences(scene, verdict)
    if LOOP_ADVICE in verdict.get("advice", "") and not scene.is_loop:
        found.append("loop advice")
    if verdict["cause"] in NOT_THE_CODE and "method" in verdict:
        found.append("a method blamed")
    return found


def show(safepoint):
    return json.dumps({key: value for key, value in safepoint.items() if key != "threads"})


def verdicts_of(episode):
    return [episode["verdict"], *episode.get("also", [])] if "verdict" in episode else []


def excuse(wrong, judged, cause, kernel_ns):
    """Those of the wrong verdicts that are put down to a cause which nobody planted.

    The tracer's word is not enough: the kernel must have counted that much, and they must be few.
    """
    claims = [sum(verdict["ns"] for verdict in verdicts_of(each) if verdict["cause"] == cause)
              for each in wrong]
    excused = [each for each, ns in zip(wrong, claims) if ns]
    examples = "\n".join(map(show, excused[:3]))
    assert sum(claims) <= kernel_ns, \
        f"{sum(claims)} ns are called {cause}, and the kernel counted {kernel_ns}:\n{examples}"
    assert len(excused) <= MOST_EXCUSED_SHARE * len(judged), \
        f"{len(excused)} of {len(judged)} are called {cause}:\n{examples}"
    return excused


def check_verdicts(scene, tracer, count=20, report=print, timeout=60):
    """Asserts the right verdict on 95% of at least `count` safepoints that the fault held up.

    In so few, two that the host disturbed decide the share: so a miss is judged on five times more.
    """
    stolen_before = kernel.stolen_ns() - kernel.TICK_NS
    for size in count, 5 * count:
        hit = tracer.collect(size, scene.hit, timeout)
        wrong = [safepoint for safepoint in hit if mistakes(scene, safepoint)]
        robbed = excuse(wrong, hit, "stolen", kernel.stolen_ns() - stolen_before)
        hit, wrong = ([each for each in group if each not in robbed] for group in (hit, wrong))
        share = 1 - len(wrong) / len(hit)
        if share >= REQUIRED_SHARE or share < 0.7:
            break
    report(f"{len(hit) - len(wrong)} of {len(hit)} verdicts right ({share:.1%})")
    kinds = collections.Counter(kind for safepoint in wrong for kind in mistakes(scene, safepoint))
    assert share >= REQUIRED_SHARE, \
        f"wrong: {dict(kinds)}, such as\n" + "\n".join(map(show, wrong[:3]))
    check_paths(tracer.safepoints())
    return hit


def has_the_cause(scene, verdict):
    """Whatever it names: a control does not start the fault's process, or map its file."""
    if verdict["cause"] in HOST_NOISE:
        return not differences(scene, verdict, ["method"])
    return verdict["cause"] in scene.causes


def check_control(scene, tracer, count=40, report=print, timeout=60):
    """Asserts that the fault's cause has gone. The host's noise may be in one safepoint of 20."""
    safepoints = tracer.collect(count, timeout=timeout)
    blamed = [safepoint for safepoint in safepoints if safepoint["abnormal"] and any(
        has_the_cause(scene, verdict) for verdict in verdicts_of(safepoint))]
    report(f"the fault's cause in {len(blamed)} of {len(safepoints)} safepoints")
    allowed = len(safepoints) // 20 if scene.causes & HOST_NOISE else 0
    assert len(blamed) <= allowed, "\n".join(map(show, blamed[:3]))
    check_paths(safepoints)


def check_paths(safepoints):
    for safepoint in safepoints:
        phases = (safepoint.get(f"{phase}_ns", 0) for phase in ("reach", "cleanup", "at", "leave"))
        assert sum(phases) == safepoint["total_ns"], show(safepoint)
        assert sum(step["ns"] for step in safepoint["path"]) == safepoint["total_ns"], \
            show(safepoint)
        assert sum(step["ns"] for step in safepoint.get("request_path", [])) == \
            safepoint.get("request_ns", 0), show(safepoint)
        for path in "request_path", "path", "resume_path":
            steps = safepoint.get(path, [])
            assert all(0 <= step["ns"] < 10**12 for step in steps), show(safepoint)


def time_by_cause(episodes, tids=None):
    """On their paths, from the request on: of these threads, or of all."""
    spent = collections.Counter()
    for episode in episodes:
        for step in episode.get("request_path", []) + episode["path"]:
            if tids is None or step.get("tid") in tids:
                spent[step["cause"]] += step["ns"]
    return spent


def as_logged(safepoint):
    return {field: safepoint[field] for field in ["operation", *FIELDS.values()]
            if field in safepoint}


def check_equals_log(safepoints, logged, covering=()):
    """Asserts that the safepoints are an unbroken run of the log, to the nanosecond (JDK 17+).

    `covering` is the range of the log's entries that the trace cannot have missed.
    """
    traced = [as_logged(safepoint) for safepoint in safepoints]
    assert traced[0] in logged, f"not in the log: {traced[0]}"
    first = logged.index(traced[0])
    for index, (ours, theirs) in enumerate(zip(traced, logged[first:])):
        assert ours == theirs, f"safepoint {index}: traced {ours}, logged {theirs}"
    assert first + len(traced) <= len(logged), "more safepoints than the log has"
    assert not covering or first <= covering[0] and covering[-1] < first + len(traced), \
        f"traced the log's entries {first} to {first + len(traced) - 1}, not {covering}"
    check_paths(safepoints)


def unexplained_share(summary):
    assert sum(summary["causes"].values()) == summary["delay_ns"] > 0
    return summary["causes"].get("unexplained", 0) / summary["delay_ns"]
