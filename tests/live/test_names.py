"""Pods, containers and units go by their names, with the tracer in a cgroup namespace."""
import re

import pytest

from harness import Tracer, of_type, wait_until, whystw
from harness.faults import Stage, on_cpus, two_cpus
from harness.node import Node, container_id
from harness.problems import check_ranked_first
from harness.server import Server, get

IDLE = dict(workers=0, request="none")


@pytest.fixture
def node():
    with Stage("21", {}) as stage:
        yield Node(stage)


def listed(node, *options):
    found = of_type(whystw("list", "--json", *options, prefix=node.prefix).stdout, "jvm")
    return {jvm["pid"]: jvm for jvm in found}


def test_jvms_are_listed_chosen_and_labelled_by_their_names(node):
    _, container = node.pod("shop", "checkout-7d9", "app")
    in_pod = node.stage.jvm("Spinners", cgroup=container, **IDLE)
    in_docker = node.stage.jvm("Spinners", cgroup=node.docker("billing_db.1"), **IDLE)
    jvms = listed(node)
    assert jvms[in_docker.pid]["container_name"] == "billing_db.1"
    assert jvms[in_pod.pid].items() >= dict(namespace="shop", pod_name="checkout-7d9",
                                            container_name="app", cgroup=container.name).items()
    assert set(listed(node, "--namespace", "other,shop")) == {in_pod.pid}
    assert set(listed(node, "--cgroup", node.system.name)) == {in_docker.pid}
    assert not listed(node, "--cgroup", node.system.name[:-1])

    table = whystw("list", "--cgroup", node.stage.cgroup.path.name, prefix=node.prefix).stdout
    assert table.count("mass-deoptimization") == 1 and "All of them" in table
    column = table.index("RUNS IN")
    assert {row[column:] for row in table.splitlines()[1:3]} == {
        "pod shop/checkout-7d9, container app", "container billing_db.1"}

    with Server("--namespace", "shop", prefix=node.prefix) as server:
        wait_until(lambda: server.total("whystw_jvm_traced"), "the JVM's series")
        (info,) = re.findall("^whystw_jvm_info{.*", get(server.address, "/metrics"), re.M)
    for label in 'namespace="shop"', 'pod="checkout-7d9"', 'container="app"', container.name:
        assert label in info


def test_the_limit_of_a_pod_and_of_its_container_is_one_problem(node):
    pod, container = node.pod("shop", "checkout-7d9", "app")
    jvm = node.stage.jvm("Spinners", cgroup=container, pause=5)
    recording = node.stage.directory / "limited.stw"
    with Tracer("trace", "--json", "-p", jvm.pid, "--record", recording,
                prefix=node.prefix) as tracer:
        for holder in pod, container:
            holder.set_quota(20)
            tracer.collect(1, lambda safepoint, name=holder.name:
                           safepoint.get("verdict", {}).get("cgroup") == name)
            holder.set_quota(None)
        (diagnosis,) = tracer.stop().records("diagnosis")
        assert all(record["pod_name"] == "checkout-7d9" and record["time"]
                   for record in [diagnosis, *tracer.safepoints()])
    (problem,) = [each for each in diagnosis["problems"] if each["kind"] == "cpu-quota"]
    assert problem["subject"] == "pod shop/checkout-7d9"
    assert "resources.limits.cpu of container app" in problem["advice"]
    text = whystw("stat", recording).stdout
    assert "CPU limit of pod shop/checkout-7d9" in text and "kubepods" not in text


@pytest.mark.matrix
def test_a_neighbouring_jvm_is_told_by_its_main_class_and_pod(node):
    free, crowded = two_cpus()
    jvm = node.stage.jvm("Spinners", cgroup=node.cgroup(node.system, "quiet"), pause=60)
    worker = jvm.tid("worker-0")
    jvm.pin({free})
    jvm.pin({crowded}, [worker])
    pod, container = node.pod("batch", "reindex-0", "job")
    for cgroup in node.pods, pod, container:
        cgroup.set_weight(50)
    node.system.set_weight(1)
    hog = node.stage.jvm("Spinners", prefix=on_cpus(crowded), cgroup=container, request="none")

    def waited_for_the_hog(safepoint):
        verdict = safepoint.get("verdict", {})
        return "subject" in verdict and [hog.pid] == [
            offender.get("pid") for offender in verdict.get("offenders", [])[:1]]

    with Tracer("trace", "--json", "-p", jvm.pid, prefix=node.prefix) as tracer:
        first, *_ = tracer.collect(1, waited_for_the_hog)
    assert first["verdict"]["subject"] == "Spinners in pod batch/reindex-0"
    assert first["verdict"]["offenders"][0].items() >= dict(
        name="java", main="Spinners", namespace="batch", container_name="job").items()


@pytest.mark.matrix
@pytest.mark.parametrize("manager", ["docker", "podman", "systemd"])
def test_advice_names_the_setting_of_whoever_made_the_limit(node, manager):
    prefix, subject, setting = [], "container cache", "--cpus"
    if manager == "docker":
        cgroup = node.docker("cache")
    elif manager == "podman":
        cgroup = node.cgroup(node.system, f"libpod-{container_id('cache')}.scope")
        conmon = node.stage.directory / "conmon"
        conmon.write_text('#!/bin/sh\nshift 4\n"$@"\nexit\n')
        conmon.chmod(0o755)
        prefix = [conmon, "-c", container_id("cache"), "-n", "cache"]
    else:
        cgroup = node.cgroup(node.system, "cache.service")
        subject, setting = "cache.service", "CPUQuota="
    node.stage.jvm("Spinners", prefix=prefix, cgroup=cgroup, request="none")
    cgroup.set_quota(20)
    result = whystw("stat", "--json", "--cgroup", cgroup.name, "-d", "2s", prefix=node.prefix)
    cgroup.set_quota(None)
    (diagnosis,) = of_type(result.stdout, "diagnosis")
    check_ranked_first(diagnosis, "cpu-quota", f"^{subject}$", setting)
