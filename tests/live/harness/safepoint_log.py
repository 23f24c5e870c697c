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
