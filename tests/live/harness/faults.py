"""Incidents from the field, planted on real JVMs.

    with FAULTS["loop"](jdk="21") as scene:                 the fault
    with FAULTS["loop"](jdk="21", planted=False) as scene:  its control

`scene.jvm` is warm and requests safepoints until the block ends; the rest of the scene is the
right verdict. Further keyword arguments go to the workload: see Workload.java.
"""
import contextlib
import dataclasses
import functools
import os
import pathlib
import re
import subprocess
import sys
import typing

from . import neighbour as neighbour_script
from .build import c_program
from .cgroup import Cgroup
from .jvm import Jvm, feature
from .process import CPUS, CannotRun, Process, Started, on_cpus, scratch, wait_until
from .safepoint_log import MS, time_before_arming

FAULTS = {}
SERIAL = "-XX:+UseSerialGC"
NO_PERIODIC_SAFEPOINTS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0"]
LOOP_ADVICE = "UseCountedLoopSafepoints"


def slow(field, milliseconds=15):
    return lambda safepoint: safepoint.get(field, 0) >= milliseconds * MS


@dataclasses.dataclass
class Scene:
    """Texts are regular expressions, searched for in the verdict's field of that name."""
    jvm: Jvm
    causes: set
    tids: typing.Optional[set]  # None: any thread of the JVM
    # Tells the safepoints that the fault held up, by their durations alone.
    hit: typing.Callable = slow("reach_ns")
    phase: str = ""
    detail: str = ""
    method: str = ""
    stack: str = ""
    advice: str = ""
    is_loop: bool = False  # else advice about loops is wrong
    cgroup: typing.Optional[Cgroup] = None  # for what must not be starved by the scene


class Stage(contextlib.ExitStack):
    """Holds a fault's parts. They outweigh the host's other work, which so disturbs them little."""

    def __init__(self, jdk, arguments):
        super().__init__()
        self.jdk, self.arguments = jdk, arguments

    @functools.cached_property
    def cgroup(self):
        cgroup = self.enter_context(Cgroup("cpu"))
        cgroup.set_weight(50)
        return cgroup

    @functools.cached_property
    def directory(self):
        return self.enter_context(scratch())

    def jvm(self, main, flags=(), prefix=(), cgroup=None, **arguments):
        arguments |= self.arguments
        flags = [*flags, *arguments.pop("flags", ())]
        prefix = [*(cgroup or self.cgroup).prefix, *prefix, *arguments.pop("prefix", ())]
        return self.enter_context(Jvm(main, self.jdk, flags, prefix, **arguments))

    def neighbour(self, name, action, *arguments, prefix=()):
        prefix = [*self.cgroup.prefix, *prefix]
        return self.enter_context(Neighbour(name, action, arguments, prefix))

    def hog(self, name, cpu):
        return self.neighbour(name, "burn", prefix=on_cpus(cpu))

    def sparse_file(self, name, size):
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        with open(path, "wb") as file:
            file.truncate(size)
        return path

    def slow_disk(self, milliseconds):
        """Returns where the files under directory/backing appear, slowly."""
        if not os.path.exists("/dev/fuse"):
            raise CannotRun("this kernel has no FUSE")
        program = c_program(pathlib.Path(__file__).with_name("slowfs.c"), "-lfuse3")
        backing, mount = self.directory / "backing", self.directory / "slow-disk"
        backing.mkdir(exist_ok=True)
        mount.mkdir()
        self.callback(subprocess.run, ["umount", "--lazy", "--quiet", mount])
        server = self.enter_context(
            Process([*self.cgroup.prefix, program, backing, mount, milliseconds]))
        server.wait_for(mount.is_mount, "the FUSE mount")
        return mount


class Neighbour(Started):
    def __init__(self, name, action, arguments=(), prefix=()):
        super().__init__([*prefix, sys.executable, "-I", neighbour_script.__file__, name, action,
                          *arguments])
        self.named = rf"{name}\D+{self.pid}\b"

    def started(self):
        return self.stdout


def fault(name, **variant):
    def register(plant):
        @contextlib.contextmanager
        def staged(jdk="17", planted=True, **arguments):
            with Stage(jdk, arguments) as stage:
                yield plant(stage, planted, **variant)
        staged.__doc__ = plant.__doc__
        FAULTS[name] = staged
        return plant
    return register


def two_cpus():
    if len(CPUS) < 2:
        raise CannotRun("this fault needs two CPUs")
    return CPUS[0], CPUS[-1]


def loop_flags(jdk, with_polls, turns_per_poll=1000):
    if not with_polls:
        return [SERIAL, "-Xbatch"]
    strip_mining = [f"-XX:LoopStripMiningIter={turns_per_poll}"] if feature(jdk) > 8 else []
    return [SERIAL, "-Xbatch", "-XX:+UseCountedLoopSafepoints", *strip_mining]


@fault("stall", millis=3000)
@fault("loop", millis=60)
def loop(stage, planted, millis):
    """A compiled counted loop with no poll. The control follows the advice."""
    jvm = stage.jvm("Ledger", loop_flags(stage.jdk, not planted), millis=millis)
    name = re.sub("[^ -~]", "?", stage.arguments.get("name", "worker-3"))
    return Scene(jvm, {"running"}, {jvm.tid(name)}, phase="reach",
                 method=r"^Ledger\.checksum$", stack=r"Ledger\.handle", advice=LOOP_ADVICE,
                 is_loop=True, cgroup=stage.cgroup)


@fault("zero-direct", job="direct")
@fault("zero-array", job="zero")
@fault("arraycopy", job="copy")
def bulk(stage, planted, job):
    """A gigabyte copied or cleared at once. The control does 64 kB at a time."""
    heap = ["-Xms1200m", "-Xmx1200m", "-Xmn1150m", "-XX:SurvivorRatio=100", "-XX:+AlwaysPreTouch"]
    heap, prefix = heap if planted else [], []
    if job == "direct":
        heap = [f"-XX:MaxDirectMemorySize={1200 if planted else 64}m"]
        # Make malloc keep its memory: unmapping a buffer would hold up safepoints too.
        prefix = ["env", "MALLOC_ARENA_MAX=1", "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=-1"]
    jvm = stage.jvm("Bulk", [SERIAL, "-Xbatch", *heap], prefix, job=job,
                    kilobytes=1 << 20 if planted else 64)
    # A call to a stub has no debug record: there, only the method that it was inlined into is sure.
    stack = rf"Bulk\.({job}|work)"
    return Scene(jvm, {"running"}, {jvm.tid("bulk-worker")}, slow("reach_ns", 6), "reach",
                 stack=stack)


@fault("index-of")
def index_of(stage, planted):
    """One String.indexOf over 8 MB, which C2 inlines with no poll. The control searches 16 kB."""
    jvm = stage.jvm("Bulk", [SERIAL, "-Xbatch"], job="search", kilobytes=8192 if planted else 16)
    return Scene(jvm, {"running"}, {jvm.tid("bulk-worker")}, phase="reach",
                 stack=r"intrinsic.*Bulk\.(search|work)", advice="in pieces")


@fault("neighbour")
def neighbour(stage, planted):
    """A niced Java thread shares its one CPU with a hog. The control has no hog."""
    free, crowded = two_cpus()
    jvm = stage.jvm("Spinners", pause=60)
    worker = jvm.tid("worker-0")
    jvm.pin({free})
    jvm.pin({crowded}, [worker])
    os.setpriority(os.PRIO_PROCESS, worker, 15)
    detail = stage.hog("batch-job", crowded).named if planted else ""
    return Scene(jvm, {"runqueue"}, {worker}, phase="reach", detail=detail)


@fault("starved-vm-thread")
def starved_vm_thread(stage, planted):
    """The VM thread, at nice 19, shares its one CPU with a hog. The control has no hog."""
    free, crowded = two_cpus()
    jvm = stage.jvm("Spinners", workers=0, parked=300, request="dump", pause=5)
    vm_thread = jvm.tid("VM Thread")
    jvm.pin({free})
    jvm.pin({crowded}, [vm_thread])
    os.setpriority(os.PRIO_PROCESS, vm_thread, 19)
    detail = stage.hog("batch-job", crowded).named if planted else ""
    return Scene(jvm, {"runqueue"}, {vm_thread}, detail=detail, hit=lambda safepoint:
                 safepoint.get("request_ns", 0) + safepoint["total_ns"] >= 30 * MS)


@fault("slow-leave")
def slow_leave(stage, planted):
    """Sixteen busy threads on one CPU preempt the VM thread that wakes them. Control: asleep."""
    jvm = stage.jvm("Spinners", **{"workers": 16} if planted else {"workers": 0, "parked": 16})
    jvm.pin({CPUS[-1]})

    def hit(safepoint):
        leaving = safepoint.get("leave_ns", safepoint.get("at_ns", 0))
        return leaving >= max(10 * MS, safepoint["reach_ns"] + safepoint.get("request_ns", 0))
    return Scene(jvm, {"runqueue"}, {jvm.tid("VM Thread")}, hit, "leave", "worker-|woke")


@fault("parent-quota", on_parent=True)
@fault("quota", on_parent=False)
def quota(stage, planted, on_parent):
    """A CPU quota of 20 ms in 100, on the JVM's cgroup or on its parent. The control has none."""
    free, crowded = two_cpus()
    pod = stage.enter_context(Cgroup("cpu", stage.cgroup, "pod12"))
    container = stage.enter_context(Cgroup("cpu", pod, "app"))
    jvm = stage.jvm("Spinners", cgroup=container, pause=5)
    jvm.pin({free})
    jvm.pin({crowded}, [jvm.tid("worker-0")])
    holder = pod if on_parent else container
    if planted:
        holder.set_quota(20)
        stage.callback(holder.set_quota, None)
    return Scene(jvm, {"throttled"}, None, slow("total_ns", 30),
                 detail=re.escape(holder.name) + r"(?![\w/])")


@fault("mapped-file")
def mapped_file(stage, planted):
    """A mapped file on a slow disk, beside a thread that read()s. The control has only that one."""
    for name in "index.db", "journal.db":
        stage.sparse_file(f"backing/{name}", 1 << 30)
    disk = stage.slow_disk(60)
    mapped = {"mapped": disk / "index.db"} if planted else {}
    jvm = stage.jvm("MappedReader", ["-Xbatch"], read=disk / "journal.db", **mapped)
    return Scene(jvm, {"page-fault"}, jvm.tids("mapped-reader"), phase="reach", detail=r"index\.db")


@fault("warm-mapping")
def warm_mapping(stage, planted):
    """A counted loop touches each page of a new mapping. The control's loop has polls."""
    # A thousand first touches between two polls would still take milliseconds.
    jvm = stage.jvm("MappingWarmer", loop_flags(stage.jdk, not planted, turns_per_poll=2),
                    file=stage.directory / "commit.log")
    return Scene(jvm, {"running", "page-fault"}, {jvm.tid("warmer")}, slow("reach_ns", 10), "reach",
                 detail=r"\d+ (\w+ )*faults", method=r"^MappingWarmer\.warm$", is_loop=True)


@fault("hsperfdata")
def hsperfdata(stage, planted):
    """The JVM's counters are mapped from a slow, busy disk. The control follows the advice."""
    disk = stage.slow_disk(50)
    script = 'mkdir -p "$1" && mount --bind "$0" "$1" && shift && exec "$@"'
    prefix = ["unshare", "--mount", "sh", "-c", script, disk, "/tmp/hsperfdata_root"]
    jvm = stage.jvm("Spinners", [] if planted else ["-XX:+PerfDisableSharedMem"], prefix, workers=0)
    if planted:
        stage.neighbour("flusher", "write_back", disk / str(jvm.pid))
    return Scene(jvm, {"page-fault"}, {jvm.tid("VM Thread")}, slow("total_ns"),
                 detail="hsperfdata", advice=r"-XX:\+PerfDisableSharedMem")


@fault("log-pipe")
def log_pipe(stage, planted):
    """The GC log goes into a pipe that is read slowly. The control follows the advice."""
    pipe = stage.directory / "gc.pipe"
    os.mkfifo(pipe)
    stage.neighbour("log-shipper", "drain", pipe, 0.08)
    is_async = not planted and feature(stage.jdk) >= 17
    log = pipe if planted or is_async else stage.directory / "gc.log"
    flags = [SERIAL, "-Xmx32m", f"-Xlog:gc*:file={log}::filecount=0"]
    jvm = stage.jvm("Spinners", flags + ["-Xlog:async"] * is_async, workers=0, request="gc",
                    pause=2)
    return Scene(jvm, {"io"}, {jvm.tid("VM Thread")}, slow("total_ns", 30), "at", r"gc\.pipe",
                 advice="-Xlog:async" if feature(stage.jdk) >= 17 else "")


@fault("reclaim")
def reclaim(stage, planted):
    """An untouched heap grows in a full memory cgroup. The control is touched, and has room."""
    free, crowded = two_cpus()
    memory = stage.enter_context(Cgroup("memory"))
    # A second worker would often be queued behind the first, which is another fault.
    flags = ["-XX:+UseG1GC", "-XX:ParallelGCThreads=1", "-Xmx200m", "-Xmn16m",
             "-XX:MaxTenuringThreshold=0", "-XX:-UseTransparentHugePages",
             # From JDK 27 a full collection no longer gives memory back unless told to.
             "-XX:MinHeapFreeRatio=40", "-XX:MaxHeapFreeRatio=70"]
    if planted:
        memory.set_memory_limit(280)
        stage.neighbour("backup", "fill_page_cache", stage.sparse_file("archive", 1 << 30),
                        prefix=[*memory.prefix, *on_cpus(crowded)])
        wait_until(lambda: memory.memory_bytes() > 270 << 20, "a full memory cgroup", 60)
    flags += ["-Xms24m"] if planted else ["-Xms200m", "-XX:+AlwaysPreTouch"]
    jvm = stage.jvm("GrowingHeap", flags, memory.prefix, request="none", megabytes=140)
    jvm.pin({free})

    def hit(safepoint):
        working_ns = safepoint.get("at_ns", safepoint["total_ns"])
        is_young = safepoint.get("operation", "").endswith(("ForAllocation", "IncCollectionPause"))
        return is_young and \
            working_ns > 12 * MS + safepoint.get("request_ns", 0) + safepoint.get("leave_ns", 0)
    return Scene(jvm, {"reclaim", "page-fault"}, None, hit, "at",
                 rf"{re.escape(memory.name)}\b|page faults")


@fault("threads-lock")
def threads_lock(stage, planted):
    """Many threads start threads, and queue for Threads_lock. In the control none does."""
    # Later JDKs cure it with a second lock in front.
    flags = ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions",
             "-XX:-UseThreadsLockThrottleLock"]
    jvm = stage.jvm("ThreadStarters", flags, log="trace", starters=64 if planted else 0,
                    parked=2000)

    @functools.cache
    def before_arming_ns(total_ns):
        return time_before_arming(jvm.log_path, total_ns)

    def hit(safepoint):
        """Among so many runnable threads, the log must tell which waits were for the lock."""
        whole = safepoint["total_ns"] + safepoint.get("request_ns", 0)
        return whole > 5 * MS and before_arming_ns(safepoint["total_ns"]) > 0.8 * whole
    return Scene(jvm, {"running", "runqueue"}, None, hit, "reach", "Threads_lock")


def always_collecting(stage, prefix=()):
    """A JVM that is nearly always in a safepoint, so that a stop falls inside one."""
    return stage.jvm("Spinners", [SERIAL], prefix, workers=0, live=50, request="gc", pause=0)


def stopped(jvm, detail):
    hit = slow("total_ns", 1000 * neighbour_script.STOP_SECONDS - 10)
    return Scene(jvm, {"stopped"}, None, hit, detail=detail)


@fault("sigstop")
def sigstop(stage, planted):
    """Another process sends SIGSTOP and SIGCONT. In the control there is none."""
    jvm = always_collecting(stage)
    sender = stage.neighbour("snapshotter", "send_signals", jvm.pid).named if planted else ""
    return stopped(jvm, sender)


@fault("debugger")
def debugger(stage, planted):
    """A debugger holds the VM thread. In the control there is none."""
    jvm = always_collecting(stage)
    if planted:
        stage.neighbour("debugger", "debug", jvm.tid("VM Thread"))
    return stopped(jvm, "debugger")


@fault("freezer-v2", controller="unified", control=("cgroup.freeze", 1, 0))
@fault("freezer-v1", controller="freezer", control=("freezer.state", "FROZEN", "THAWED"))
def freezer(stage, planted, controller, control):
    """The JVM's cgroup is frozen and thawed. The control's never is."""
    cgroup = stage.enter_context(Cgroup(controller))
    jvm = always_collecting(stage, cgroup.prefix)
    file, frozen, thawed = control
    stage.callback(cgroup.write, file, thawed)
    if planted:
        stage.neighbour("checkpointer", "freeze", cgroup.path / file, frozen, thawed)
    return stopped(jvm, "fr(ee|o)ze")


@fault("munmap")
def munmap(stage, planted):
    """Half a gigabyte of native memory freed at once: one system call, made inside the VM.

    The control frees a megabyte at a time.
    """
    jvm = stage.jvm("NativeFreer", [SERIAL, "-XX:TieredStopAtLevel=1"], pause=5,
                    megabytes=512 if planted else 1)
    return Scene(jvm, {"running"}, {jvm.tid("freer")}, slow("reach_ns", 12), "reach",
                 method=r"Unsafe\.freeMemory")
