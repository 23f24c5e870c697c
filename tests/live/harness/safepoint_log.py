"""The JVM's own account of its safepoints, read without any of the product's code."""
import decimal
import re

MS = 1_000_000
FIELDS = {
    "Reaching safepoint": "reach_ns", "Cleanup": "cleanup_ns", "At safepoint": "at_ns",
    "Leaving safepoint": "leave_ns", "Total": "total_ns",
}
STOPPED = re.compile(r"were stopped: ([\d.]+) seconds, Stopping threads took: ([\d.]+) seconds")


def parse_line(line):
    if named := re.search(r'Safepoint "(\w+)", .*Total: \d+ ns', line):
        times = re.findall(r", ([\w ]+): (\d+) ns", line)
        phases = {FIELDS[label]: int(ns) for label, ns in times if label in FIELDS}
        return {"operation": named[1], **phases}
    if stopped := STOPPED.search(line):
        total, reach = (int(decimal.Decimal(seconds) * 10**9) for seconds in stopped.groups())
        return {"total_ns": total, "reach_ns": reach}
    return None


def read_safepoint_log(path):
    """A dictionary for each safepoint, with the field names of whystw's JSON."""
    with open(path) as log:
        return [entry for line in log if (entry := parse_line(line))]


def traced_safepoints(path):
    """From a trace-level log: each safepoint's summary, and its lines as (time, text)."""
    with open(path) as log:
        stamped = (re.match(r"\[(\d+)ns *\]\[\d+ *\] (.*)", line) for line in log)
        ordered = sorted((int(found[1]), found[2]) for found in stamped if found)
    lines = []
    for time, text in ordered:
        lines.append((time, text))
        if summary := parse_line(text):
            yield summary, lines
            lines = []


def time_before_arming(path, total_ns):
    """How long the safepoint of that total took to get Threads_lock, by a trace-level log."""
    before, found, _ = path.read_text().partition(f"Total: {total_ns} ns")
    if not found:
        return 0

    def stamp(position):
        return int(re.match(r"\[(\d+)ns", before[before.rfind("\n", 0, position) + 1:])[1])
    return stamp(before.rfind("Setting thread local yield flag")) - (stamp(len(before)) - total_ns)


def last_awaited(lines):
    """The TIDs that may have been the last to stop, by JDK 26's trace log.

    Threads that the VM thread noticed in one pass are tied, unless their own lines order them. A
    thread writes its line before it is safe, so a line from before the last wait proves nothing.
    """
    noticed, last_pass, blocked_at = set(), set(), {}
    waited_from = 0
    for time, text in lines:
        if text.startswith("Checking thread status"):
            noticed = set()
        elif re.match(r"Waiting for \d+ threads", text):
            waited_from = time
        elif found := re.match(r"Thread \w+ \[(\d+)\] is now blocked", text):
            noticed.add(int(found[1]))
            last_pass = noticed
        elif found := re.match(r"Blocking thread \w+ \[(\d+)\]", text):
            blocked_at[int(found[1])] = time
        elif text.startswith("Safepoint synchronization complete"):
            break
    ordered = sorted((tid for tid in last_pass if blocked_at.get(tid, 0) > waited_from),
                     key=blocked_at.get)
    return last_pass - set(ordered[:-1])
