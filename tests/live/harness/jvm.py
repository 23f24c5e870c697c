"""The JDKs that scripts/setup fetches, and the programs of tests/workloads running on them."""
import contextlib
import functools
import glob
import os
import pathlib
import re

from .build import built
from .process import CannotRun, ROOT, Started, scratch
from .safepoint_log import read_safepoint_log

CACHE = pathlib.Path(os.environ.get("WHYSTW_CACHE", "~/.cache/whystw")).expanduser()
# "26" stands for 26 or later.
JDKS = ["8", "8-stripped", "11", "17", "21", "25", "26", "27", "28"]
COLLECTORS = {name: f"-XX:+Use{name}GC" for name in ("G1", "Parallel", "Serial", "Z", "Shenandoah")}


def feature(jdk):
    return int(jdk.split("-")[0])


def java(jdk="17", tool="java"):
    found = glob.glob(f"{CACHE}/jdk/{jdk}/bin/{tool}") + \
        glob.glob(f"/usr/lib/jvm/java-{jdk}-openjdk-*/bin/{tool}")
    if not found:
        raise CannotRun(f"JDK {jdk} has no {tool} in {CACHE}/jdk: run scripts/setup")
    return found[0]


@functools.cache
def classes():
    """The class path of the workloads."""
    sources = sorted((ROOT / "tests/workloads").glob("*.java"))
    return built("classes", sources, lambda target: [
        java("17", "javac"), "--release", "8", "-g", "-Xlint:all", "-Werror", "-d", target,
        *sources])


def java_command(main, jdk="17", flags=(), **arguments):
    """Keyword arguments become the workload's NAME=VALUE: see Workload.java."""
    return [java(jdk), *flags, "-cp", str(classes()), main,
            *(f"{name}={value}" for name, value in arguments.items())]


def log_flags(jdk, path, level="info"):
    if feature(jdk) == 8:
        # To stdout: a -Xloggc file is only flushed by a collection.
        return ["-XX:+PrintGCApplicationStoppedTime"]
    return [f"-Xlog:safepoint={level}:file={path}:timenanos,tid:filecount=0"]


class Jvm(Started):
    """`with Jvm("Spinners", "21", workers=2) as jvm` returns once the workload is ready.

    `prefix` is a command that execs the rest. `log` is the level of the safepoint log, or None.
    """

    def __init__(self, main, jdk="17", flags=(), prefix=(), log="info", **arguments):
        self.jdk = jdk
        with contextlib.ExitStack() as stack:
            directory = stack.enter_context(scratch())
            self.log_path = directory / ("stdout" if feature(jdk) == 8 else "safepoint.log")
            logging = log_flags(jdk, self.log_path, log) if log else []
            command = java_command(main, jdk, [*logging, *flags], **arguments)
            super().__init__([*prefix, *command], directory=directory, cwd=directory)
            self._stack.push(stack.pop_all())

    def started(self):
        return self.said("ready")

    def said(self, word):
        return re.search(rf"^{word}\b.*\n", self.stdout, re.MULTILINE)

    def release(self, line=""):
        """Sends a line, which lets a workload with gated=True begin its requests."""
        self.popen.stdin.write(f"{line}\n".encode())
        self.popen.stdin.flush()

    def wait_until_done(self, timeout=90):
        """Waits for the last of count=N requests."""
        self.wait_for(lambda: self.said("done"), "the last request", timeout)

    @property
    def took_ns(self):
        """How long those requests took, by the workload's own clock."""
        return int(self.said("done")[0].split()[1])

    def make_requests(self):
        """Releases it and waits until it is done. Returns the range of the log's new entries."""
        # The log's next entry may have begun already.
        first = len(self.logged()) + 1
        self.release()
        self.wait_until_done()
        return range(first, len(self.logged()))

    def threads(self):
        """TID to name: the workload's own word for it, or else the kernel's."""
        names = {}
        for task in pathlib.Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                names[int(task.name)] = (task / "comm").read_text(errors="replace").rstrip("\n")
        announced = re.findall(r"^thread (\d+) (.*)$", self.stdout, re.MULTILINE)
        return names | {int(tid): name for tid, name in announced}

    def tids(self, pattern):
        return {tid for tid, name in self.threads().items() if re.fullmatch(pattern, name)}

    def tid(self, name):
        (tid,) = self.tids(re.escape(name))
        return tid

    def pin(self, cpus, tids=None):
        for tid in tids or self.threads():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(tid, cpus)

    def logged(self):
        return read_safepoint_log(self.log_path)
