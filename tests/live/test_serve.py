"""`whystw serve` under a real Prometheus and under bad clients, and the files of deploy/."""
import contextlib
import json
import os
import re
import signal
import subprocess
import time
import timeit
import urllib.error

import pytest
import yaml

from harness import ROOT, WHYSTW, Jvm, Process, wait_until, whystw
from harness.faults import FAULTS, loop_flags
from harness.prometheus import Prometheus
from harness.server import FileServer, Server, free_port, get

DEPLOY = ROOT / "deploy"


def promtool(*arguments, **options):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def blames_the_loop(safepoint):
    verdict = safepoint["verdict"]
    return (verdict["cause"], verdict.get("thread"), verdict.get("method")) == \
        ("running", "worker-3", "Ledger.checksum")


def unit_capabilities():
    line = re.search("^CapabilityBoundingSet=(.*)", (DEPLOY / "whystw.service").read_text(), re.M)
    return [name.removeprefix("CAP_") for name in line[1].split()]


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]
    return [re.sub(r"\$\w+", ".*", re.sub(r"\$__\w+", "1m", target["expr"]))
            for panel in panels for target in panel["targets"]]


@pytest.mark.own_pids
def test_prometheus_fires_for_the_first_slow_safepoint_of_a_later_jvm(tmp_path):
    with Server("--all", "--json") as server, \
            Prometheus(tmp_path, server.address) as prometheus:
        prometheus.wait_for_samples("up == 1")
        assert not prometheus.query("ALERTS or whystw_jvm_info")
        with FAULTS["loop"](jdk="21", millis=2500, gated=True, count=2, pause=0) as scene:
            wait_until(lambda: server.total("whystw_jvm_traced"), "the JVM to be found")
            scene.jvm.release()
            alerts = prometheus.wait_for_samples(
                'ALERTS{alertname="JvmLongPause",alertstate="firing",kind="safepoint"}')
            assert [alert["main"] for alert in alerts] == ["Ledger"]
            server.collect(1, blames_the_loop)
            assert all(safepoint["abnormal"] for safepoint in server.safepoints())
            assert server.records()[0]["type"] == "header"

            metrics = get(server.address, "/metrics")
            promtool("check", "metrics", input=metrics)
            for query in dashboard_queries():
                prometheus.query(query)
            used = re.findall(r"whystw_\w+", " ".join(dashboard_queries()) +
                              (DEPLOY / "alerts.yml").read_text())
            assert {re.sub("_(sum|bucket)$", "", name) for name in used} <= \
                set(re.findall(r"# TYPE (\w+)", metrics))


@pytest.mark.matrix
def test_a_throttled_jvm_takes_a_few_lines_and_its_problem_has_a_series():
    with FAULTS["quota"](jdk="21") as scene, Server("-p", scene.jvm.pid, "--min", "0ms") as server:
        wait_until(lambda: "CPU limit of" in server.stdout, "the diagnosis", interval=0.5)
        charged = r'^whystw_problem_seconds_total{.*problem="cpu-quota"} (\S+)'
        seconds = wait_until(lambda: re.search(charged, get(server.address, "/metrics"), re.M),
                             "the problem's series")
        assert 15 * 0.4 < float(seconds[1]) < server.total("whystw_jvm_traced_seconds")
        episodes = server.total("whystw_safepoints_total") + server.total("whystw_stalls_total")
        lines = re.findall(r"^\d{4}-\S+Z Spinners \(pid .*", server.stop().stdout, re.M)
        assert 2 < len(lines) <= len(server.stdout.splitlines()) < 60 < episodes
        assert any("[the worst of " in line for line in lines)


def test_hostile_names_stay_text():
    name = '</script><img onerror=x>"a\';b\\\nc'
    flags = loop_flags("21", False)
    with Jvm("Ledger", "21", flags, name=name) as jvm, \
            Server("-p", jvm.pid, "--min", "2ms") as server:
        wait_until(lambda: "onerror" in server.stdout, "a line with the name")
        metrics = get(server.address, "/metrics")
        promtool("check", "metrics", input=metrics)
        assert all(line.startswith(("# ", "whystw_")) for line in metrics.splitlines())
        assert name.replace("\n", "\\x0a") in server.stdout


def test_the_rules_pass_their_tests():
    promtool("check", "rules", DEPLOY / "alerts.yml")
    promtool("test", "rules", DEPLOY / "alerts_test.yml")


def test_the_age_of_an_open_safepoint():
    with FAULTS["stall"](jdk="21") as scene, Server("-p", scene.jvm.pid) as server:
        wait_until(lambda: server.total("whystw_safepoint_open_seconds") > 1.2, "an open safepoint")
        wait_until(lambda: "worker-3" in server.stdout, "its line")
        wait_until(lambda: server.total("whystw_safepoint_open_seconds") == 0, "its end")
        server.stop()


def is_closed(client):
    with contextlib.suppress(ConnectionResetError):
        return client.recv(1) == b""
    return True


def test_stuck_clients_and_a_stuck_output_do_not_stall_it():
    unread, output = os.pipe()
    with contextlib.ExitStack() as stack:
        for descriptor in unread, output:
            stack.callback(os.close, descriptor)
        os.write(output, b"\n" * 65536)
        scene = stack.enter_context(FAULTS["loop"](jdk="21"))
        server = stack.enter_context(Server("-p", scene.jvm.pid, "--min", "2ms", stdout=output))
        clients = [stack.enter_context(server.connect()) for _ in range(30)]
        for client in clients:
            client.sendall(b"GET /metr")
        clients += [stack.enter_context(server.connect()) for _ in range(20)]
        before = server.total("whystw_safepoints_abnormal_total")
        wait_until(lambda: server.total("whystw_safepoints_abnormal_total") > before + 5, "more")
        assert all(map(is_closed, clients[:18]))

        with pytest.raises((urllib.error.URLError, ConnectionError)):
            get(server.address, "/metrics?" + "x" * 20_000)
        with pytest.raises(urllib.error.HTTPError, match="404"):
            get(server.address, "/other")
        assert "dropped" in server.stop().stderr


def test_a_stuck_stderr_does_not_stall_it():
    unread, output = os.pipe()
    address = f"127.0.0.1:{free_port()}"

    def has_safepoints():
        with contextlib.suppress(OSError):
            return re.search(r"^whystw_safepoints_total{.*} [1-9]", get(address, "/metrics"), re.M)

    with open(unread, "rb"), open(output, "wb", buffering=0) as full, \
            Jvm("Spinners", workers=0, pause=5) as jvm:
        full.write(b"\n" * 65536)
        with Process(["sh", "-c", 'exec "$@" 2>&1', "-", WHYSTW, "serve", "--json", "--listen",
                      address, "-p", str(jvm.pid)], stdout=full) as server:
            wait_until(has_safepoints, "a safepoint in the metrics")
            server.signal(signal.SIGTERM)
            assert server.wait() == 0


@pytest.mark.matrix
def test_idle_clients_and_the_series_of_an_exited_jvm_go_away():
    with Jvm("Spinners", workers=0) as leaving, Jvm("Spinners", workers=0) as staying, \
            Server("-p", f"{leaving.pid},{staying.pid}") as server, server.connect() as idle:
        leaving.kill()
        assert is_closed(idle)
        assert server.total("whystw_jvm_info") == 2
        wait_until(lambda: server.total("whystw_jvm_info") == 1, "the series to go", interval=1)


def test_100_jvms_and_a_taken_port(tmp_path, figure):
    logs = [tmp_path / f"{i}.log" for i in range(100)]
    for i, log in enumerate(logs):
        log.write_text("".join(
            f'[{1 + j}.000s][{1000 + i}][{2000 + i}][info][safepoint] Safepoint "Operation{j}", '
            "Time since last: 996999995 ns, Reaching safepoint: 3000000 ns, At safepoint: 5 ns, "
            "Total: 3000005 ns\n" for j in range(10)))
    with FileServer(*logs) as server:
        assert server.total("whystw_safepoints_total") == 1000
        assert server.total("whystw_safepoint_reach_seconds_sum") == pytest.approx(3)
        assert server.total("whystw_jvm_info") == 100
        metrics = get(server.address, "/metrics")
        promtool("check", "metrics", input=metrics)
        time.sleep(0.3)  # The server reuses a page for a moment.
        seconds = timeit.timeit(lambda: get(server.address, "/metrics"), number=1)
        figure(f"{len(metrics.splitlines())} lines, {len(metrics) / 1e6:.1f} MB, "
               f"scraped in {seconds * 1e3:.1f} ms")

        os.kill(server.pid, signal.SIGSTOP)
        os.waitpid(server.pid, os.WUNTRACED)
        os.kill(server.pid, signal.SIGCONT)
        second = whystw("serve", "--listen", server.address, logs[0])
        assert second.returncode == 1
        assert f"{server.address}: the port is taken" in second.stderr
        server.stop()


def test_the_capabilities_of_the_deployments_are_enough():
    daemon_set = yaml.safe_load((DEPLOY / "tracer/daemonset.yaml").read_text())
    (container,) = daemon_set["spec"]["template"]["spec"]["containers"]
    assert container["securityContext"]["capabilities"]["add"] == unit_capabilities()
    is_old = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 6)
    kept = ",".join("+" + name.lower() for name in unit_capabilities() + ["SYS_ADMIN"] * is_old)
    prefix = ["setpriv", "--reuid=61234", "--regid=61234", "--clear-groups", "--no-new-privs",
              *(f"--{kind}=-all,{kept}" for kind in ("bounding-set", "inh-caps", "ambient-caps"))]
    # A pause that is under way at the start would get the line, and fold the later ones into it.
    with FAULTS["loop"](jdk="21", gated=True) as scene, \
            Server("--json", "--min", "20ms", "-p", scene.jvm.pid, prefix=prefix) as server:
        scene.jvm.release()
        server.collect(1, blames_the_loop)


def test_systemd_accepts_the_unit_and_leaves_it_openat2(tmp_path):
    unit = tmp_path / "whystw.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("=whystw serve", f"={WHYSTW} serve"))

    def analyze(*arguments):
        result = subprocess.run(["systemd-analyze", *arguments, unit], capture_output=True,
                                text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    analyze("verify", "--man=no")
    settings = {each["name"]: each["set"]
                for each in json.loads(analyze("security", "--offline=true", "--json=short"))}
    assert not settings["RestrictSUIDSGID="]
