"""Real JVMs, planted faults and the tracer, for the live tests and the benchmarks.

Whatever starts a process, or makes a cgroup or a mount, is a context manager that undoes it.
"""
from .cgroup import Cgroup
from .jvm import COLLECTORS, JDKS, Jvm, classes, java, java_command
from .process import CannotRun, Process, ROOT, scratch, wait_until
from .safepoint_log import MS, read_safepoint_log
from .tracer import WHYSTW, Tracer, of_type, trace_json, whystw

__all__ = [
    "COLLECTORS", "CannotRun", "Cgroup", "JDKS", "Jvm", "MS", "Process", "ROOT", "Tracer", "WHYSTW",
    "classes", "java", "java_command", "of_type", "read_safepoint_log", "scratch", "trace_json",
    "wait_until", "whystw",
]
