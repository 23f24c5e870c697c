"""whystw, its peers and the floors, as commands that trace one JVM."""
import os
import pathlib
import re
import shutil
import signal
import subprocess
import sys

from harness import ROOT, WHYSTW
from harness.build import c_program
from harness.process import Started

HERE = pathlib.Path(__file__).parent
BASELINE_SCRIPT = pathlib.Path(
    os.environ.get("WHYSTW_BASELINE", ROOT.parent / "shared/peers/safepoints.bt"))
BEGIN = "_ZN20SafepointSynchronize5beginEv"
SCHEDULER = ["sched_switch", "sched_waking"]
WITH_TRACEFS = ["unshare", "--mount", "sh", "-c",
                'mountpoint -q "$0" || mount -t tracefs none "$0"; exec "$@"',
                "/sys/kernel/tracing"]

OURS = "whystw stat"
SERVE = "whystw serve"
BPFTRACE = "bpftrace script"
PERF = "perf sched record"
RUNQLAT = "runqlat -L -p PID"
TRACEPOINTS = "two empty tracepoints"
UPROBE = "those and an empty uprobe"
SIGNAL = "an empty signal_generate"


class Contender(Started):
    def started(self):
        return "Tracing" in self.stdout + self.stderr

    def __exit__(self, *error):
        alive = self.running
        # perf would otherwise spend seconds on its file.
        self.signal(signal.SIGKILL)
        super().__exit__(*error)
        assert alive or error[0], f"{self.command} ended during the measurement"


def libjvm(jvm):
    return re.search(r"/\S*/libjvm\.so", pathlib.Path(f"/proc/{jvm.pid}/maps").read_text())[0]


def file_offset(library, symbol):
    code = subprocess.check_output(["objdump", "-F", f"--disassemble={symbol}", library]).decode()
    return re.search(rf"<{symbol}> \(File Offset: (\w+)\)", code)[1]


def is_present(name, program):
    if not (found := shutil.which(program, os.F_OK)):
        print(f"bench: {program} is missing, so '{name}' is left out", file=sys.stderr)
    return found


def floor_program():
    return c_program(HERE / "floor.c", "-lbpf")


def for_any_jvm(pid):
    return {
        OURS: [WHYSTW, "stat", "-p", pid],
        SERVE: [WHYSTW, "serve", "--listen", "127.0.0.1:0", "-p", pid],
        TRACEPOINTS: [floor_program(), *SCHEDULER],
        SIGNAL: [floor_program(), "signal_generate"],
    }


def commands(jvm, names):
    """Name to command, for those of `names` that this machine has."""
    library, script = libjvm(jvm), jvm.directory / "baseline.bt"
    known = for_any_jvm(jvm.pid)
    if UPROBE in names:
        known[UPROBE] = [floor_program(), *SCHEDULER, f"{library}:{file_offset(library, BEGIN)}"]
    if BPFTRACE in names and is_present(BPFTRACE, "bpftrace") and \
            is_present(BPFTRACE, BASELINE_SCRIPT):
        script.write_text(BASELINE_SCRIPT.read_text().replace("LIBJVM", library))
        known[BPFTRACE] = [*WITH_TRACEFS, "bpftrace", "-B", "none", "-p", jvm.pid, script]
    if PERF in names and is_present(PERF, "perf"):
        known[PERF] = [*WITH_TRACEFS, "perf", "sched", "record", "-o", jvm.directory / "perf.data",
                       "--", "sh", "-c", "echo Tracing; exec sleep 600"]
    if RUNQLAT in names and is_present(RUNQLAT, "runqlat"):
        known[RUNQLAT] = [*WITH_TRACEFS, "stdbuf", "-oL", "runqlat", "-L", "-p", jvm.pid]
    return {name: known[name] for name in names if name in known}
