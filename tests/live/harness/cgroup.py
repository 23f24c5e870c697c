"""A cgroup for one test, on whichever hierarchy has the controller."""
import contextlib
import errno
import itertools
import os
import pathlib
import signal

from .process import CannotRun, wait_until

serials = itertools.count()
# Every test in a PID namespace of its own has the same PID.
OWNER = f"{os.stat('/proc/self/ns/pid').st_ino}-{os.getpid()}"


def find_hierarchy(controller):
    """The mount point, and whether it is cgroup v2. "unified" asks for v2 with no controller."""
    for line in pathlib.Path("/proc/mounts").read_text().splitlines():
        _, where, kind, options = line.split()[:4]
        mount = pathlib.Path(where)
        if kind == "cgroup" and controller in options.split(","):
            return mount, False
        if kind == "cgroup2":
            if controller in ["unified", *(mount / "cgroup.controllers").read_text().split()]:
                return mount, True
    raise CannotRun(f"no cgroup hierarchy has the {controller} controller")


def own_v1_cgroup(controller):
    for line in pathlib.Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            return path.lstrip("/")
    return ""


class Cgroup(contextlib.AbstractContextManager):
    def __init__(self, controller, parent=None, name=None):
        mount, self.v2 = find_hierarchy(controller)
        # On v1, stay inside our own limits. On v2, a cgroup with processes cannot delegate.
        above = parent.path if parent else mount if self.v2 else mount / own_v1_cgroup(controller)
        if self.v2 and controller != "unified":
            (above / "cgroup.subtree_control").write_text(f"+{controller}")
        self.path = above / (name or f"whystw-test-{OWNER}-{next(serials)}")
        self.name = f"/{self.path.relative_to(mount)}"
        self.path.mkdir()

    def __exit__(self, *error):
        wait_until(self._remove, f"{self.path} to be empty")

    def _remove(self):
        for pid in (self.path / ("cgroup.threads" if self.v2 else "tasks")).read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        try:
            self.path.rmdir()
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
        return not self.path.exists()

    def write(self, file, value):
        (self.path / file).write_text(str(value))

    @property
    def prefix(self):
        """A command that execs the rest inside this cgroup."""
        return ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self.path / "cgroup.procs")]

    def add_thread(self, tid):
        """One thread alone, of a process that is in the parent."""
        if self.v2:
            self.write("cgroup.type", "threaded")
        self.write("cgroup.threads" if self.v2 else "tasks", tid)

    def throttled_ns(self):
        """By its own quota, summed over the CPUs. A throttle counts once it has ended."""
        stat = dict(map(str.split, (self.path / "cpu.stat").read_text().splitlines()))
        return int(stat["throttled_usec"]) * 1000 if self.v2 else int(stat["throttled_time"])

    def set_weight(self, times_default):
        if self.v2:
            self.write("cpu.weight", 100 * times_default)
        else:
            self.write("cpu.shares", 1024 * times_default)

    def set_quota(self, quota_ms, period_ms=100):
        """None lifts it."""
        if self.v2:
            self.write("cpu.max", f"{quota_ms * 1000 if quota_ms else 'max'} {period_ms * 1000}")
        else:
            self.write("cpu.cfs_period_us", period_ms * 1000)
            self.write("cpu.cfs_quota_us", quota_ms * 1000 if quota_ms else -1)

    def memory_bytes(self):
        used = self.path / ("memory.current" if self.v2 else "memory.usage_in_bytes")
        return int(used.read_text())

    def set_memory_limit(self, megabytes):
        self.write("memory.max" if self.v2 else "memory.limit_in_bytes", megabytes << 20)
