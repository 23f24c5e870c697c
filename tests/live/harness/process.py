"""Child processes that never outlive the test."""
import contextlib
import os
import pathlib
import re
import signal
import subprocess
import sys
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[3]
BUILD = ROOT / "build"
CPUS = sorted(os.sched_getaffinity(0))
# Runs a command as PID 1, where `--all` sees only its JVMs. A JVM deletes the hsperfdata files of
# PIDs that it cannot see, so those get a directory of their own.
OWN_PIDS = [
    "setpriv", "--pdeathsig", "KILL", "unshare", "--pid", "--fork", "--kill-child=TERM",
    "--mount-proc", "sh", "-c",
    'mkdir -p "$0" && mount -t tmpfs -o mode=755 none "$0" && exec "$@"', "/tmp/hsperfdata_root"]


class CannotRun(Exception):
    """This machine lacks something that the test needs. That is a failure, never a skip."""


def unwind_on_termination():
    """Makes SIGTERM and SIGHUP run the clean-up, as Ctrl-C does."""
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)


def wait_until(condition, what, timeout=30, interval=0.01):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return value


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="whystw-test-") as directory:
        yield pathlib.Path(directory)


def on_cpus(*cpus):
    return ["taskset", "-c", ",".join(map(str, cpus))]


class Process(contextlib.AbstractContextManager):
    """A command in a process group of its own, with its output in files under `directory`."""

    def __init__(self, command, stdout=None, directory=None, **options):
        self.command = [str(word) for word in command]
        self._stack = contextlib.ExitStack()
        self.directory = directory or self._stack.enter_context(scratch())
        self.stdout_path = self.directory / "stdout"
        self.stderr_path = self.directory / "stderr"
        with open(self.stdout_path, "wb") as out, open(self.stderr_path, "wb") as err:
            self.popen = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *self.command], stdin=subprocess.PIPE,
                stdout=out if stdout is None else stdout, stderr=err, process_group=0, **options)
        self.pid = self.popen.pid

    def __exit__(self, *error):
        with self._stack:
            self.kill()
            self.popen.stdin.close()
            if error[0] and self.stderr:
                print(f"--- stderr of {' '.join(self.command)}\n{self.stderr[-4000:]}",
                      file=sys.stderr)

    @property
    def stdout(self):
        return self.stdout_path.read_text(errors="replace")

    @property
    def stderr(self):
        return self.stderr_path.read_text(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def wait_for(self, condition, what, timeout=30, interval=0.01):
        """As wait_until, but gives up as soon as the process has exited."""
        def check():
            was_running = self.running
            value = condition()
            assert value or was_running, \
                f"exit status {self.popen.returncode} before {what}:\n{self.stderr}"
            return value
        return wait_until(check, what, timeout, interval)

    def signal(self, number):
        self.popen.send_signal(number)

    def wait(self, timeout=30):
        return self.popen.wait(timeout)

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.popen.wait()

    def status(self, field):
        """A number from /proc/PID/status, such as VmHWM (in kB)."""
        for line in pathlib.Path(f"/proc/{self.pid}/status").read_text().splitlines():
            if line.startswith(field + ":"):
                return int(line.split()[1])
        raise KeyError(field)

    def bpf_objects(self):
        """The BPF programs and maps that it holds, as (kind, ID)."""
        found = set()
        for info in pathlib.Path(f"/proc/{self.pid}/fdinfo").iterdir():
            with contextlib.suppress(FileNotFoundError):
                found.update(re.findall(r"^(prog|map)_id:\s+(\d+)", info.read_text(), re.MULTILINE))
        return found


class Started(Process):
    """A process that is usable once `started()` is true: entering it waits for that."""

    def started(self):
        raise NotImplementedError

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.wait_for(self.started, f"the start of {' '.join(self.command)}", 60, 0.003)
            on_failure.pop_all()
        return self
