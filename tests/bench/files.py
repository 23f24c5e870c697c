"""The commands that read files: logs, recordings, reports, and a scrape."""
import contextlib
import functools
import re
import resource
import shutil
import subprocess
import sys
import time

import contenders
from contenders import PERF
from harness import Jvm, Process, Tracer, WHYSTW, of_type, scratch, whystw
from harness.build import c_program
from harness.server import FileServer, free_port, get
from tables import Figure, interleaved, table

REPORTS = [".html", ".json", ".folded", ".hlog"]
SUM_UNIFIED = ["/Total: / { n++; s += $(NF-6) } END { print n, s }"]
SUM_STOPPED = ["/Total time/ { n++; s += $(NF-6) } END { print n, s }"]
SUM_PAUSES = ["/Pause.*ms$/ { n++; s += $NF } END { print n, s }"]
MAWK_BY_FORMAT = {
    "unified": SUM_UNIFIED, "trace": SUM_UNIFIED, "jdk11": SUM_STOPPED, "jdk8": SUM_STOPPED,
    "gc-brief": SUM_PAUSES, "gc-usual": SUM_PAUSES, "gc-and-safepoint": SUM_UNIFIED,
    "zgc": SUM_PAUSES,
    "jdk8-cms": [r"/\[GC / { n++; s += $(NF-6) } END { print n, s }"],
    "jdk8-g1": [r"/\[GC pause/ { n++; s += $(NF-1) } END { print n, s }"],
    "graal": SUM_PAUSES,
    "openj9": ['-F"', "/<exclusive-end/ { n++; s += $6 } END { print n, s }"],
}
LOG_MEGABYTES = 300
GROWTH_MEGABYTES = 300, 3000


def milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - start)


def run(command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def race(commands, rounds):
    """Name to its time in milliseconds."""
    results = interleaved({name: functools.partial(milliseconds, run, command)
                           for name, command in commands.items()}, rounds)
    return {name: Figure(times) for name, times in results.items()}


def write_log(path, log_format, megabytes):
    with open(path, "wb") as log:
        subprocess.run([c_program(contenders.HERE / "make_log.c"), log_format, str(megabytes)],
                       stdout=log, stderr=subprocess.DEVNULL, check=True)


def wall_and_cpu_milliseconds(command):
    def cpu_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    before = cpu_seconds()
    return milliseconds(run, command), 1000 * (cpu_seconds() - before)


def race_on_log(path, log_format, rounds):
    write_log(path, log_format, LOG_MEGABYTES)
    commands = {"ours": [WHYSTW, "stat", path], "peer": ["mawk", *MAWK_BY_FORMAT[log_format], path]}
    (summary,) = of_type(whystw("stat", "--json", path).stdout, "summary")
    assert summary["safepoints"] == int(subprocess.check_output(commands["peer"]).split()[0])
    results = interleaved({name: functools.partial(wall_and_cpu_milliseconds, command)
                           for name, command in commands.items()}, rounds)
    cells = []
    for ours, peer in zip(*(map(Figure, zip(*times)) for times in results.values())):
        cells += [f"{ours:.0f}", f"{peer:.0f}", f"**{ours.over(peer)}**"]
    return cells


def logs(rounds):
    heading = [title for clock in ("wall", "CPU")
               for title in (f"{clock}: whystw", "mawk", "ratio")]
    with scratch() as directory:
        return table([f"{LOG_MEGABYTES} MB, ms", *heading], [
            [log_format, *race_on_log(directory / "log", log_format, rounds)]
            for log_format in MAWK_BY_FORMAT])


def peak_megabytes(command):
    """Not ru_maxrss, which starts from what this process had when it forked."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with open(f"/proc/{child.pid}/status") as status:
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status.read()))])
            time.sleep(0.005)
    return peak / 1024


def growth(rounds):
    rows = []
    with scratch() as directory:
        for megabytes in GROWTH_MEGABYTES:
            write_log(directory / "log", "gc-and-safepoint", megabytes)
            command = [WHYSTW, "stat", directory / "log"]
            export = [WHYSTW, "report", directory / "log", "-o", directory / "log.hlog"]
            (took,) = race({"ours": command}, rounds).values()
            rows.append([f"{megabytes} MB", f"{took:.0f}",
                         *(f"{peak_megabytes(each):.1f}" for each in (command, export))])
    return table(["gc-and-safepoint", "stat: ms", "MB resident at most", "report -o F.hlog: MB"],
                 rows)


def record(directory, count):
    """Records `count` requested safepoints of a busy JVM; with perf too, if it is there."""
    path = directory / f"{count}.recording"
    flags = ["-XX:+UseSerialGC", "-Xmx128m"]
    with Jvm("Mixed", "25", flags, gated=True, count=count, pause=0) as jvm:
        with contextlib.ExitStack() as stack:
            perfs = [stack.enter_context(Process(command))
                     for command in contenders.commands(jvm, [PERF]).values()]
            tracer = stack.enter_context(Tracer("record", "-p", jvm.pid, "-o", path))
            for perf in perfs:
                perf.wait_for(lambda: perf.stdout, "perf's start")
            jvm.make_requests()
            tracer.stop()
            for perf in perfs:
                perf.popen.terminate()
                perf.wait()
                shutil.move(jvm.directory / "perf.data", path.with_suffix(".perf"))
    return path


def replay(rounds):
    heading, columns = ["ms"], []
    with scratch() as directory:
        for count in 100, 10_000:
            recording = record(directory, count)
            commands = {" ".join(view): [WHYSTW, *view, recording]
                        for view in (["stat"], ["hist"], ["trace"], ["trace", "--json"])}
            commands |= {f"report -o F{ending}": [WHYSTW, "report", recording, "-o",
                                                  directory / f"report{ending}"]
                         for ending in REPORTS}
            if (perf := recording.with_suffix(".perf")).exists():
                commands["perf sched latency"] = ["perf", "sched", "latency", "-i", perf]
            columns.append(race(commands, rounds))
            (summary,) = of_type(whystw("stat", "--json", recording).stdout, "summary")
            heading.append(f"{summary['safepoints']:,} safepoints, "
                           f"{recording.stat().st_size / 1e3:,.0f} kB")
    rows = [[name, *(f"{column[name]:.1f}" for column in columns)] for name in columns[0]]
    if "perf sched latency" in columns[0]:
        rows.append(["**stat ÷ perf sched latency**",
                     *(column["stat"].over(column["perf sched latency"]) for column in columns)])
    return table(heading, rows)


def logs_of_many_jvms(directory, count):
    """One busy JVM's log, under that many PIDs."""
    flags = ["-Xmx128m", f"-Xlog:safepoint:file={directory}/log:uptime,pid,tid,level,tags"]
    with Jvm("Mixed", "25", flags, gated=True, count=300, pause=1) as jvm:
        jvm.make_requests()
    text = (directory / "log").read_text()
    for pid in range(1000, 1000 + count):
        path = directory / f"jvm-{pid}.log"
        path.write_text(text.replace(f"[{jvm.pid}][", f"[{pid}]["))
        yield path


def scrape(rounds):
    with scratch() as directory, contextlib.ExitStack() as stack:
        server = stack.enter_context(FileServer(*logs_of_many_jvms(directory, 100)))
        assert server.total("whystw_jvm_info") == 100
        ours = server.address
        size = (directory / "metrics").write_text(get(ours, "/metrics"))
        port = free_port()
        static = stack.enter_context(Process(
            [sys.executable, "-um", "http.server", "-b", "127.0.0.1", "-d", directory, port]))
        static.wait_for(lambda: static.stdout, "the static server")
        results = interleaved({address: functools.partial(milliseconds, get, address, "/metrics")
                               for address in (ours, f"127.0.0.1:{port}")}, 10 * rounds)
    scraped, floor = map(Figure, results.values())
    return table([f"100 JVMs' series, {size / 1e3:,.0f} kB", "ms"],
                 [["a scrape", f"{scraped:.1f}"], ["the same bytes from a file", f"{floor:.1f}"],
                  ["**scrape ÷ file**", scraped.over(floor)]])
