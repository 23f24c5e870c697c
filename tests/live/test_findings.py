"""Each finding, planted and not, against the JVM's own logs and counters."""
import contextlib
import os
import re
import struct
import subprocess
import time
import zipfile

import pytest

from harness import COLLECTORS, Cgroup, MS, Jvm, ROOT, Tracer, classes, java, of_type, whystw

WITH_MATRIX = pytest.mark.matrix
# A JVM that is killed leaves JFR's repository behind: keep that in its scratch directory.
OWN_TMP = "-Djava.io.tmpdir=."


def cases(usual, others):
    return [*usual, *(pytest.param(*(c if isinstance(c, tuple) else (c,)), marks=WITH_MATRIX)
                      for c in others)]


def findings(records, kind):
    return [finding for finding in of_type(records, "finding") if finding["kind"] == kind]


@contextlib.contextmanager
def stat(jvm, kind, prefix=()):
    """Yields a list that holds the findings afterwards. A replay must give the same ones."""
    found = []
    recording = jvm.directory / "trace.stw"
    with Tracer("stat", "--json", "-p", jvm.pid, "--record", recording, prefix=prefix) as tracer:
        yield found
        if jvm.running:
            tracer.stop()
        assert tracer.wait() == 0
        found += findings(tracer.records(), kind)
    assert findings(whystw("stat", "--json", recording).stdout, kind) == found


def jcmd(jvm, *words):
    subprocess.run([java(jvm.jdk, "jcmd"), str(jvm.pid), *map(str, words)], check=True,
                   stdout=subprocess.DEVNULL)


def warm_service(jdk):
    log = "-Xlog:jit+compilation=debug,safepoint:file=jit.log:tid:filecount=0"
    return Jvm("WarmService", jdk, [log, OWN_TMP, "-Xbatch", "-XX:CompileThresholdScaling=0.2"],
               request="none")


def logged_redefinitions(jvm):
    """(methods, nanoseconds) of each RedefineClasses safepoint that invalidated any."""
    log = (jvm.directory / "jit.log").read_text()
    vm_thread = re.search(r'^\[(\d+) *\] Safepoint "', log, re.MULTILINE)[1]
    pauses, methods = [], 0
    for line in re.findall(rf"^\[{vm_thread} *\] (.*)", log, re.MULTILINE):
        methods += "made not entrant" in line
        if total := re.search(r"Total: (\d+) ns", line):
            if methods and "RedefineClasses" in line:
                pauses.append((methods, int(total[1])))
            methods = 0
    return pauses


def assert_matches_redefinitions(finding, jvm):
    pauses = logged_redefinitions(jvm)
    assert finding["methods"] == sum(methods for methods, _ in pauses)
    assert finding["pause_ns"] == sum(ns for _, ns in pauses)


@pytest.mark.parametrize("jdk", cases(["21"], ["17"]))
def test_starting_jfr_on_a_warm_jvm_discards_all_code(jdk, figure):
    with warm_service(jdk) as jvm:
        with stat(jvm, "mass-deoptimization") as found:
            jcmd(jvm, "JFR.start")
            time.sleep(0.5)
        (finding,) = found
        assert_matches_redefinitions(finding, jvm)
    assert finding["scope"] == "all" and finding["recompiled"] > 0
    assert "StartFlightRecording" in finding["advice"]
    figure(f"{finding['methods']} methods, as logged")


@WITH_MATRIX
@pytest.mark.parametrize("jdk", ["8", "11"])
def test_starting_jfr_on_an_old_jvm_discards_all_code(jdk):
    with Jvm("WarmService", jdk, [OWN_TMP], request="none") as jvm, \
            stat(jvm, "mass-deoptimization") as found:
        jcmd(jvm, "JFR.start")
    assert [finding["scope"] for finding in found] == ["all"]


def test_starting_jfr_on_jdk_25_is_quiet():
    with warm_service("25") as jvm, stat(jvm, "mass-deoptimization") as found:
        jcmd(jvm, "JFR.start")
    assert not found


@WITH_MATRIX
def test_jfr_from_the_start_is_quiet():
    done = whystw("stat", "--", java("21"), "-XX:StartFlightRecording", "-cp", classes(),
                  "WarmService", "seconds=0")
    assert "RedefineClasses" in done.stdout and "mass-deoptimization" not in done.stdout


def test_an_agent_on_jdk_25_discards_only_dependents():
    with warm_service("25") as jvm:
        agent = jvm.directory / "agent.jar"
        with zipfile.ZipFile(agent, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF",
                         "Agent-Class: WarmService\nCan-Retransform-Classes: true\n")
        with stat(jvm, "mass-deoptimization") as found:
            jcmd(jvm, "JVMTI.agent_load", agent)
        (finding,) = found
        assert_matches_redefinitions(finding, jvm)
    assert finding["scope"] == "dependents"


def test_list_warns_of_mass_deoptimization_by_state_not_version():
    unfixed = ["-XX:+UnlockExperimentalVMOptions", "-XX:-AlwaysRecordEvolDependencies"]
    for jdk, flags, at_risk in ("21", [], True), ("25", [], False), ("25", unfixed, True):
        with Jvm("SharedMethod", jdk, flags, request="none", workers=0) as jvm:
            (listed,) = [record for record in of_type(whystw("list", "--json").stdout, "jvm")
                         if record["pid"] == jvm.pid]
        assert ("mass-deoptimization" in str(listed)) == at_risk


# On a virtual machine, the first touch of memory can cost more than the unloading does.
TOUCHED = ["-Xms200m", "-XX:+AlwaysPreTouch"]


def dying_loaders(jdk, flags=(), **arguments):
    tags = "gc+phases=debug,class+loader+data=debug,class+unload"
    return Jvm("DyingLoaders", jdk, [f"-Xlog:{tags}:file=gc.log:none:filecount=0", *TOUCHED,
                                     *flags], **arguments)


def run_to_end(jvm, kind):
    with stat(jvm, kind) as found:
        jvm.release()
        assert jvm.wait() == 0
    return found


@pytest.mark.parametrize("jdk, collector", cases(
    [("17", "Serial"), ("25", "G1")],
    [(jdk, gc) for jdk in ("11", "21", "26") for gc in ("G1", "Parallel", "Serial")]))
def test_dying_loaders(jdk, collector, figure):
    with dying_loaders(jdk, [COLLECTORS[collector], "-XX:MetaspaceSize=1g"]) as jvm:
        (finding,) = run_to_end(jvm, "class-unloading")
        log = (jvm.directory / "gc.log").read_text()
        pauses_ns = [safepoint["total_ns"] for safepoint in jvm.logged()]

    def phase_ns(name):
        return float(re.findall(rf"{name}.* ([\d.]+)ms", log)[-1]) * MS

    assert finding["classes"] == log.count("unloading class") >= 20000
    if jdk != "11":
        assert finding["loaders"] == sum(map(int, re.findall(r"loaders removed (\d+)", log)))
    unlink_ns = finding["class_ns"] - finding["purge_ns"]
    unlinking = ["ClassLoaderData", "Trigger cleanups", "ProtectionDomainCacheTable", "Dictionary",
                 "ResolvedMethodTable"]
    logged_ns = sum(phase_ns(name) for name in unlinking
                    if re.search(rf"{name} [\d.]+ms", log))
    assert unlink_ns == pytest.approx(logged_ns, rel=0.05)
    measured_ns = unlink_ns + finding["code_ns"]
    if "Purge Class Loader Data" in log:
        assert finding["purge_ns"] == pytest.approx(phase_ns("Purge Class Loader Data"), rel=0.05)
        if log.rindex("Purge Class Loader Data") < log.rindex("Class Unloading"):
            measured_ns += finding["purge_ns"]
    assert measured_ns == pytest.approx(phase_ns("Class Unloading"), rel=0.05)
    assert any(finding["max_pause_ns"] == pytest.approx(ns, rel=0.05) for ns in pauses_ns)
    figure(f"{finding['classes']} classes; {measured_ns / MS:.2f} ms against "
           f"{phase_ns('Class Unloading') / MS:.2f} ms logged")


@pytest.mark.parametrize("jdk", cases(["11"], ["17"]))
def test_the_purge_in_a_remark_pause_is_timed_to_its_end(jdk, figure):
    flags = [COLLECTORS["G1"], "-XX:+ExplicitGCInvokesConcurrent", "-XX:MetaspaceSize=1g"]
    with dying_loaders(jdk, flags) as jvm:
        (finding,) = run_to_end(jvm, "class-unloading")
        log = (jvm.directory / "gc.log").read_text()
    logged_ns = sum(map(float, re.findall(r"Purge Metaspace ([\d.]+)ms", log))) * MS
    assert finding["purge_ns"] == pytest.approx(logged_ns, rel=0.05)
    figure(f"{finding['purge_ns'] / MS:.2f} ms against {logged_ns / MS:.2f} ms logged")


def test_living_loaders_are_quiet():
    with dying_loaders("21", keep=True) as jvm:
        assert not run_to_end(jvm, "class-unloading")


def read_counters(path):
    """The numbers in a file that -XX:+PerfDataSaveToFile wrote."""
    data = path.read_bytes()
    at, count = struct.unpack_from("<ii", data, 24)
    counters = {}
    for _ in range(count):
        length, name, items, kind, offset = struct.unpack_from("<iiic3xi", data, at)
        if kind == b"J" and not items:
            text = data[at + name:data.index(0, at + name)].decode()
            (counters[text],) = struct.unpack_from("<q", data, at + offset)
        at += length
    return counters


def launch(tmp_path, tool, flags, *arguments):
    """The class-loading finding of a program that whystw starts, checked against its counters."""
    saved, result = tmp_path / "counters", tmp_path / "result"
    flags = [*flags, "-XX:+PerfDisableSharedMem", f"-XX:PerfDataSaveFile={saved}"]
    if tool.endswith("javac"):
        flags = ["-J" + flag for flag in flags]
    assert whystw("stat", "--json", "-o", result, "--", tool, *flags, *arguments).returncode == 0
    (finding,) = findings(result.read_text(), "class-loading")
    own = read_counters(saved)
    assert finding["shared_classes"] == own["java.cls.sharedLoadedClasses"]
    assert finding["classes"] - finding["shared_classes"] == own["java.cls.loadedClasses"]
    for name, counter in [("linked", "linkedClasses"), ("verified", "verifiedClasses"),
                          ("initialized", "initializedClasses"),
                          ("link_ns", "classLinkedTime.self"),
                          ("verify_ns", "classVerifyTime.self"),
                          ("initialize_ns", "classInitTime.self"),
                          ("boot_ns", "sysClassLoadTime"), ("archive_ns", "sharedClassLoadTime")]:
        assert finding[name] == own["sun.cls." + counter]
    steps = [finding[f"{step}_ns"] for step in ("load", "link", "verify", "initialize")]
    assert min(steps) >= 0 and finding["total_ns"] == sum(steps) == \
        max(own["sun.cls.time"], sum(steps[1:]), finding["boot_ns"], finding["archive_ns"])
    return finding


def test_javac_with_and_without_cds(tmp_path, figure):
    arguments = ["-d", tmp_path, ROOT / "tests/workloads/Workload.java"]
    shared = launch(tmp_path, java("17", "javac"), ["-Xshare:on"], *arguments)
    unshared = launch(tmp_path, java("17", "javac"), ["-Xshare:off"], *arguments)
    assert shared["shared_classes"] > 400 and "-Xshare:off" not in shared["advice"]
    assert unshared["shared_classes"] == 0 and "-Xshare:off" in unshared["advice"]
    figure(f"{shared['classes']} and {unshared['classes']} classes, as counted")


@pytest.mark.parametrize("jdk", cases(["11", "25"], ["8", "17", "21", "26"]))
def test_a_program_that_exits_at_once_gives_its_final_counters(jdk, tmp_path):
    assert launch(tmp_path, java(jdk), [], "-version")["classes"] > 100


@pytest.mark.parametrize("jdk, option, named", cases(
    [("11", "-XX:-UseCompressedOops", "compressed pointers"),
     ("21", "--patch-module=java.logging=.", "--patch-module")],
    [("8", "-Xmx40g", "compressed pointers"),
     ("17", "--limit-modules=java.base", "--limit-modules"),
     ("25", "--upgrade-module-path=/usr/share/empty", "--upgrade-module-path")]))
def test_no_archive_is_advised_where_cds_cannot_work(jdk, option, named, tmp_path):
    archive = ["-XX:+UnlockDiagnosticVMOptions", f"-XX:SharedArchiveFile={tmp_path}/app.jsa"]
    dump = subprocess.run([java(jdk), option, *archive, "-Xshare:dump"], capture_output=True)
    assert dump.returncode != 0
    done = whystw("stat", "--json", "--", java(jdk), option, "-version")
    (finding,) = findings(done.stdout, "class-loading")
    assert named in finding["advice"] and "-Xshare" not in finding["advice"]


@pytest.mark.parametrize("loaders", [20000, 10])
def test_a_running_jvm_is_reported_only_when_it_loads_much(loaders):
    with Jvm("DyingLoaders", "21", loaders=loaders, keep=True) as jvm:
        found = run_to_end(jvm, "class-loading")
    assert [finding["classes"] // 1000 for finding in found] == ([20] if loaders > 10 else [])


def tier3_findings(jdk, flags, **arguments):
    with Cgroup("cpu") as cgroup, \
            Jvm("SharedMethod", jdk, flags, cgroup.prefix, request="none", **arguments) as jvm:
        cgroup.set_weight(50)  # the workers must run at the same time on a busy host too
        for cpu, tid in zip(sorted(os.sched_getaffinity(0)), jvm.tids("worker-.*")):
            jvm.pin({cpu}, [tid])
        with stat(jvm, "tier3-contention", cgroup.prefix) as found:
            time.sleep(2.5)
    return found


@pytest.mark.parametrize("jdk", cases(["21"], ["8", "11", "17", "25", "26"]))
def test_threads_that_share_a_tier3_method(jdk, figure):
    (finding,) = tier3_findings(jdk, ["-XX:TieredStopAtLevel=3"])
    assert (finding["method"], finding["reason"]) == ("SharedMethod.score", "flag")
    assert finding["cpus"] == 2 and finding["cpu_percent"] >= 80
    figure(f"{finding['cpu_percent']}% of {finding['samples']} samples")


@WITH_MATRIX
def test_a_full_code_cache_keeps_a_method_in_tier_3():
    late_c2 = [f"-XX:Tier4{name}Threshold=2000000000"
               for name in ("Invocation", "MinInvocation", "BackEdge", "Compile")]
    flags = ["-Xbatch", "-XX:ReservedCodeCacheSize=2500k", "-XX:-UseCodeCacheFlushing",
             "-XX:IncreaseFirstTierCompileThresholdAt=99", "-XX:Tier3InvocationThreshold=10",
             "-XX:Tier0InvokeNotifyFreqLog=3", *late_c2]
    (finding,) = tier3_findings("17", flags, fill=True)
    assert finding["reason"] == "code-cache-full"


@pytest.mark.parametrize("flags, workers", [([], 2), (["-XX:TieredStopAtLevel=3"], 1)])
def test_full_tiering_or_a_single_thread_is_quiet(flags, workers):
    assert not tier3_findings("21", flags, workers=workers)


def stack_dumps(jdk, count, pause):
    with Jvm("Spinners", jdk, workers=0, parked=20, request="dump", count=count, pause=pause,
             gated=True) as jvm:
        requester = jvm.tid("requester")
        with stat(jvm, "safepoint-storm") as found:
            jvm.release()
            jvm.wait_until_done()
        return found, requester, [s for s in jvm.logged() if s["operation"] == "ThreadDump"]


@pytest.mark.parametrize("jdk", cases(["21"], ["17", "25", "26"]))
def test_a_thread_that_dumps_stacks_in_a_loop(jdk, figure):
    (finding,), requester, logged = stack_dumps(jdk, 1000, pause=1)
    assert (finding["operation"], finding["thread"], finding["tid"]) == \
        ("ThreadDump", "requester", requester)
    assert finding["safepoints"] == len(logged) == 1000
    assert finding["total_ns"] == sum(safepoint["total_ns"] for safepoint in logged)
    figure(f"{finding['requested']} of 1000 traced to their requester")


@pytest.mark.parametrize("jdk", cases(["25"], ["26"]))
def test_a_thread_that_closes_shared_arenas_in_a_loop(jdk, figure):
    with Jvm("ArenaCloser", jdk, request="none", arenas=3000) as jvm:
        closer = jvm.tid("index-closer")
        with stat(jvm, "handshake-storm") as found:
            jvm.release()
            jvm.wait_until_done()
    (finding,) = found
    assert (finding["operation"], finding["handshakes"]) == ("CloseScopedMemory", 3000)
    assert (finding["thread"], finding["tid"]) == ("index-closer", closer)
    assert "Arena.ofConfined" in finding["advice"]
    figure(f"{finding['requested']} of 3000 traced to their requester")


@WITH_MATRIX
def test_zgcs_own_operations_are_nobodys_request():
    with Jvm("Spinners", "21", [COLLECTORS["Z"], "-Xmx64m"], workers=0, parked=200, request="gc",
             pause=0) as jvm, stat(jvm, "safepoint-storm") as found:
        time.sleep(1.5)
    (finding,) = found
    assert "Find what asks" not in finding["advice"] and "System.gc()" in finding["advice"]


@pytest.mark.parametrize("live", cases([170], [0]))
def test_zgc_is_advised_only_for_a_heap_with_room(live):
    flags = [COLLECTORS["G1"], "-Xms200m", "-Xmx200m", "-XX:MetaspaceSize=1g"]
    with dying_loaders("21", flags, loaders=10_000, live=live) as jvm:
        (finding,) = run_to_end(jvm, "class-unloading")
    assert ("UseZGC" in finding["advice"]) == (not live)


def test_an_occasional_dump_is_quiet():
    found, _, logged = stack_dumps("21", 10, pause=100)
    assert len(logged) == 10 and not found


def test_probes_find_their_jvm_from_inside_a_pid_namespace(tmp_path):
    result = tmp_path / "result"
    done = whystw("stat", "--json", "-o", result, "--", java("21"), *TOUCHED, "-cp", classes(),
                  "DyingLoaders", "loaders=5000", input="\n",
                  prefix=["unshare", "-pf", "--mount-proc"])
    assert done.returncode == 0
    assert [f["loaders"] for f in findings(result.read_text(), "class-unloading")] == [5000]
