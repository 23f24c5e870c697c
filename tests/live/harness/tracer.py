"""Runs the whystw under test: build/whystw, or $WHYSTW."""
import json
import os
import re
import signal
import subprocess

from .process import BUILD, CannotRun, Started

WHYSTW = os.environ.get("WHYSTW", str(BUILD / "whystw"))
# A prefix that holds the tracer up after each line that it writes, as a busy host can.
SLOW_TERMINAL = ["strace", "-D", "-o", os.devnull, "-e", "trace=write",
                 "-e", "inject=write:delay_exit=100ms"]


def command(arguments):
    if not os.access(WHYSTW, os.X_OK):
        raise CannotRun(f"{WHYSTW} is missing: run make")
    return [WHYSTW, *map(str, arguments)]


def whystw(*arguments, prefix=(), timeout=60, **options):
    """Runs it to its end, and returns the CompletedProcess."""
    return subprocess.run([*prefix, *command(arguments)], capture_output=True, text=True,
                          timeout=timeout, **options)


def of_type(records, kind):
    """`records` is a list of them, or JSON Lines."""
    if isinstance(records, str):
        records = map(json.loads, records.splitlines())
    return [record for record in records if record["type"] == kind]


class Tracer(Started):
    """`with Tracer("trace", "--json", "-p", pid) as tracer` returns once it says `Tracing`."""

    def __init__(self, *arguments, prefix=(), **options):
        super().__init__([*prefix, *command(arguments)], **options)
        self._records = []
        self._offset = 0

    def started(self):
        return re.search("^Tracing", self.stderr, re.MULTILINE)

    def records(self, kind=None):
        """The JSON records printed so far."""
        with open(self.stdout_path, "rb") as output:
            output.seek(self._offset)
            for line in output:
                # Its rest may be written any moment, and would then be read as a line of its own.
                if not line.endswith(b"\n"):
                    break
                self._records.append(json.loads(line.decode()))
                self._offset += len(line)
        return of_type(self._records, kind) if kind else self._records

    def safepoints(self):
        """The complete ones so far."""
        return [record for record in self.records("safepoint") if record["complete"]]

    def collect(self, count, wanted=lambda safepoint: True, timeout=60):
        """Waits until `count` complete safepoints are wanted, and returns all that are."""
        def enough():
            found = list(filter(wanted, self.safepoints()))
            return found if len(found) >= count else None
        return self.wait_for(enough, f"{count} safepoints of the kind wanted", timeout, 0.1)

    def stop(self, number=signal.SIGINT):
        """Ctrl-C, which must end it with status 0."""
        self.signal(number)
        status = self.wait()
        assert status == 0, f"exit status {status}:\n{self.stderr}"
        return self

    @property
    def summary(self):
        (summary,) = self.records("summary")
        return summary


def trace_json(jvm, *options, **process_options):
    return Tracer("trace", "--json", "-p", jvm.pid, *options, **process_options)
