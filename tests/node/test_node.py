"""One node runs deploy/ and four JVMs. The tests look at it in turn, and the last one ends it."""
import json
import os
import pathlib
import re
import shutil
import time

import pytest

from harness import Process, wait_until
from harness.process import CPUS
from node import HERE, Node, run

SYSCTLS = ["vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops",
           "kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes", "kernel/hostname",
           "net/ipv4/ip_forward"]
# The pause image has nothing in it, so the JDK and what that needs come from the node.
MOUNTS = ["/usr", "/lib", "/lib64", "/jdk", "/classes"]


def java_pod(name, cpu, resources, *workload):
    namespace, name = name.split("/")
    mounts = [path for path in MOUNTS if path != "/lib64" or os.path.exists(path)]
    container = {
        "name": "app", "image": "localhost/pause:test", "resources": resources,
        "command": ["/usr/bin/taskset", "-c", str(cpu), "/jdk/bin/java", "-Xmx64m",
                    "-XX:TieredStopAtLevel=1", "-cp", "/classes", *workload, "seconds=3600"],
        "securityContext": {"runAsUser": 1000},
        "volumeMounts": [{"name": path[1:], "mountPath": path} for path in mounts]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace},
            "spec": {"hostNetwork": True, "containers": [container], "volumes": [
                {"name": path[1:], "hostPath": {"path": path}} for path in mounts]}}


def pods():
    free, crowded = CPUS[0], CPUS[-1]
    return [
        java_pod("shop/throttled", free, {"limits": {"cpu": "100m"}}, "StallTicker", "pause=0"),
        java_pod("shop/crowded", crowded, {}, "StallTicker", "pause=40"),
        java_pod("batch/noisy", crowded, {"limits": {"cpu": "600m"}}, "Spinners", "request=none"),
        java_pod("shop/healthy", free, {"requests": {"cpu": "800m"}}, "Spinners", "workers=0",
                 "pause=500")]


def operator_kind(kind):
    """Lets the API server keep such objects. `start_prometheus` does the operator's work."""
    plural, group = f"{kind.lower()}s", "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {"group": group, "scope": "Namespaced",
                     "names": {"kind": kind, "plural": plural},
                     "versions": [
                         {"name": "v1", "served": True, "storage": True, "schema": schema}]}}


def create(node, objects):
    node.kubectl("create", "--validate=false", "-f", "-",
                 input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))


def deploy(node):
    create(node, [*map(operator_kind, ["PodMonitor", "PrometheusRule"]),
                  *({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
                    for name in ("shop", "batch"))])
    node.kubectl("wait", "--for=condition=Established", "crd", "--all")
    overlay = shutil.copytree(HERE / "overlay", node.root / "overlay") / "kustomization.yaml"
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 10):
        overlay.write_text(overlay.read_text().replace("../deploy", "../deploy/sys-admin"))
    node.kubectl("apply", "-k", "/overlay")
    node.kubectl("rollout", "status", "-n", "whystw", "daemonset/whystw", "--timeout=90s")


def start_prometheus(node, shipped_timing):
    rules = node.get("-n", "whystw", "prometheusrule", "whystw")["spec"]
    if not shipped_timing:
        for rule in (rule for group in rules["groups"] for rule in group["rules"] if "for" in rule):
            rule["for"] = "10s"
    (endpoint,) = node.get("-n", "whystw", "podmonitor", "whystw")["spec"]["podMetricsEndpoints"]
    pod = tracer_pod(node)
    (port,) = [each["containerPort"] for each in pod["spec"]["containers"][0]["ports"]
               if each["name"] == endpoint["port"]]
    # The operator gives each target the labels of its own pod.
    target = {"targets": [f"127.0.0.1:{port}"], "labels": {
        "namespace": "whystw", "pod": pod["metadata"]["name"], "container": "whystw"}}
    (node.root / "etc/rules.yml").write_text(json.dumps(rules))
    (node.root / "etc/prometheus.yml").write_text(json.dumps({
        "global": {"evaluation_interval": "2s"}, "rule_files": ["rules.yml"],
        "scrape_configs": [{"job_name": "whystw", "scrape_interval": endpoint["interval"],
                            "honor_labels": endpoint["honorLabels"], "static_configs": [target]}]}))
    node.enter_context(Process(node.inside(
        "prometheus", "--config.file=/etc/prometheus.yml", "--storage.tsdb.path=/run/prometheus",
        "--web.listen-address=127.0.0.1:9090")))


def tracer_pod(node):
    (pod,) = node.get("-n", "whystw", "pods")["items"]
    return pod


def query(node, expression):
    answer = node.fetch(f"http://127.0.0.1:9090/api/v1/query?query={expression}")
    return json.loads(answer)["data"]["result"]


def firing(node):
    """The summary of each firing JvmLosingTime, by namespace, pod and problem."""
    alerts = json.loads(node.fetch("http://127.0.0.1:9090/api/v1/alerts"))["data"]["alerts"]
    return {tuple(alert["labels"][name] for name in ("namespace", "pod", "problem")):
            alert["annotations"]["summary"] for alert in alerts
            if alert["state"] == "firing" and alert["labels"]["alertname"] == "JvmLosingTime"}


def machine_state():
    """What a kubelet, a container runtime or an image builder would change."""
    paths = ["/var/lib/kubelet", "/var/lib/containerd", "/var/lib/containers", "/var/log/pods",
             "/run/containerd", "/etc/cni", "/opt/containerd", "/sys/fs/cgroup/kubepods",
             "/sys/fs/cgroup/cpu/kubepods"]
    return {**{name: pathlib.Path("/proc/sys", name).read_text() for name in SYSCTLS},
            **{path: os.path.exists(path) for path in paths},
            "interfaces": sorted(os.listdir("/sys/class/net"))}


@pytest.fixture(scope="module")
def before():
    return machine_state()


@pytest.fixture(scope="module")
def node(request, before):
    with Node() as node:
        node.boot()
        deploy(node)
        start_prometheus(node, request.config.getoption("--shipped-timing"))
        create(node, pods())
        yield node


def test_prometheus_fires_for_the_sick_pods_by_name(node):
    throttled, crowded = ("shop", "throttled", "cpu-quota"), ("shop", "crowded", "neighbour")
    try:
        wait_until(lambda: {throttled, crowded} <= set(firing(node)), "both alerts", 480, 2)
    except BaseException:
        node.show_logs()
        raise
    summaries = firing(node)
    print(*summaries.values(), sep="\n")
    assert re.match(r"StallTicker .* in pod shop/throttled\b", summaries[throttled])
    assert re.match(r"StallTicker .* in pod shop/crowded\b.*Spinners.*batch/noisy",
                    summaries[crowded])


def test_the_healthy_pod_is_traced_and_never_had_an_alert(node):
    safepoints = query(node, "whystw_safepoint_duration_seconds_count")
    assert any(each["metric"]["pod"] == "healthy" and float(each["value"][1]) > 10
               for each in safepoints)
    alerted = {each["metric"]["pod"] for each in query(node, "last_over_time(ALERTS%5B1h%5D)")}
    assert alerted - {"noisy"} == {"throttled", "crowded"}


def test_the_tracer_saw_only_these_jvms_and_lost_nothing(node):
    assert sorted(each["metric"]["pod"] for each in query(node, "whystw_jvm_traced")) == \
        sorted(pod["metadata"]["name"] for pod in pods())
    assert [each["value"][1] for each in query(node, "whystw_lost_events_total")] == ["0"]
    assert tracer_pod(node)["status"]["containerStatuses"][0]["restartCount"] == 0


def test_kubectl_exec_fetches_a_report_of_that_minute(node):
    node.allow_exec()
    whystw = ["exec", "-n", "whystw", tracer_pod(node)["metadata"]["name"], "--", "whystw"]
    minute = ["/var/lib/whystw", "--since", time.strftime("%T", time.gmtime(time.time() - 60))]
    page = node.kubectl(*whystw, "report", *minute, "--format", "html", "-o", "-")
    assert page.lower().startswith("<!doctype html>") and page.rstrip().endswith("</html>")
    assert "shop/throttled" in page and "batch/noisy" in page
    text = node.kubectl(*whystw, "stat", *minute, "-p", "throttled")
    print(text)
    assert "resources.limits.cpu" in text


def test_the_overlay_only_adds_capabilities(node):
    base, overlay = (node.kubectl("kustomize", path).splitlines()
                     for path in ("/deploy", "/deploy/sys-admin"))
    added = [line for line in overlay if line not in base]
    assert [line.split()[-1] for line in added] == ["SYS_ADMIN", "SYS_RESOURCE"]
    assert [line for line in overlay if line not in added] == base
    node.kubectl("apply", "--dry-run=server", "-k", "/deploy/sys-admin")


def test_the_node_listens_only_on_its_own_loopback(node):
    links = json.loads(run(*node.inside("ip", "-json", "link", "show", "up")))
    assert [link["ifname"] for link in links] == ["lo"]
    listeners = run(*node.inside("ss", "--no-header", "-ltun")).splitlines()
    assert {line.split()[4].rpartition(":")[0] for line in listeners} == {"127.0.0.1"}


def test_the_node_leaves_nothing_behind(node, before):
    assert machine_state() == before
    node.close()
    assert machine_state() == before
    assert not [path for path in (node.root, *(cgroup.path for cgroup in node.cgroups))
                if path.exists()]
    assert str(node.root) not in pathlib.Path("/proc/mounts").read_text()
