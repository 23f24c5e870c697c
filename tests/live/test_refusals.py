"""Where tracing is forbidden or unsafe, every command names the real cause."""
import re

import pytest

from forbid import forbidding
from harness import Jvm, of_type, whystw
from harness.matrix import cases
from kernel_types import with_sleeping_ring_lock

NOT_ADMIN = ["setpriv", "--bounding-set", "-sys_admin"]


@pytest.fixture(scope="module")
def jvm():
    with Jvm("Spinners", workers=0, pause=5, seconds=600) as running:
        yield running


def check_all_commands_say(jvm, prefix, cause, wrong="CAP_|5\\.10"):
    def names_it(text):
        return re.search(cause, text) and not re.search(wrong, text)

    for source in ["-p", jvm.pid], ["--", "echo", "it ran"]:
        refused = whystw("stat", "-d", "1s", *source, prefix=prefix)
        assert (refused.returncode, refused.stdout) == (1, ""), refused.stderr
        assert len(refused.stderr.splitlines()) == 1 and names_it(refused.stderr), refused.stderr
    checked = whystw("check", "--json", prefix=prefix)
    (failed,) = [each for each in of_type(checked.stdout, "requirement")
                 if each["state"] == "failed"]
    assert checked.returncode == 1 and names_it(failed["text"])
    listing = whystw("list", "--json", prefix=prefix).stdout
    (listed,) = [each for each in of_type(listing, "jvm") if each["pid"] == jvm.pid]
    assert not listed["traceable"] and names_it(listed["limits"][0])


@pytest.mark.parametrize("call, how", [("bpf", "EPERM"), ("bpf", "ENOSYS"), ("bpf", "kill"),
                                       ("pidfd_open", "EPERM")])
def test_a_seccomp_filter(jvm, call, how):
    check_all_commands_say(jvm, [*forbidding(call, how), *NOT_ADMIN], f"seccomp .* {call}\\(\\)")


def test_a_security_module(jvm):
    """SELinux answers EACCES, to just these two commands of bpf()."""
    check_all_commands_say(jvm, forbidding("loading", "EACCES"), "SELinux")


def test_probes_that_are_forbidden_where_programs_load(jvm):
    """With no multi-uprobe links, as before Linux 6.10, probes take perf_event_open()."""
    prefix = [*forbidding("linking", "EINVAL"), *forbidding("perf_event_open", "kill"), *NOT_ADMIN]
    check_all_commands_say(jvm, prefix, "seccomp .* perf_event_open")


def test_check_tries_a_probe_and_tells_limits_from_failures():
    checked = whystw("check", prefix=["setpriv", "--bounding-set", "-sys_ptrace"])
    assert checked.returncode == 0 and "whystw can trace here" in checked.stdout
    assert len(re.findall("^ok +(probes|programs) ", checked.stdout, re.MULTILINE)) == 2
    assert re.search("^limited +other-users .*CAP_SYS_PTRACE", checked.stdout, re.MULTILINE)


def test_a_user_namespace():
    refused = whystw("stat", "--", "true", prefix=["unshare", "--map-root-user"])
    assert refused.returncode == 1 and "user namespace" in refused.stderr
    assert "seccomp" not in refused.stderr


def test_a_real_time_kernel_whose_ring_can_sleep(jvm, tmp_path):
    check_all_commands_say(jvm, with_sleeping_ring_lock(tmp_path), "PREEMPT_RT")


@pytest.mark.parametrize("closed", cases(["<&- >&- 2>&-"], [">&-", "2>&-"]))
def test_record_needs_no_standard_stream(jvm, closed, tmp_path):
    saved = tmp_path / "saved.stw"
    result = whystw("record", "-p", jvm.pid, "-d", "200ms", "-o", saved,
                    prefix=["sh", "-c", f'exec "$@" {closed}', "-"])
    assert result.returncode == 0, result.stderr
    replay = whystw("stat", "--json", saved)
    assert not replay.stderr and of_type(replay.stdout, "summary")[0]["safepoints"]


def test_a_result_needs_somewhere_to_go(jvm):
    result = whystw("stat", "-p", jvm.pid, "-d", "1s", prefix=["sh", "-c", 'exec "$@" >&-', "-"])
    assert result.returncode == 1 and "stdout is closed" in result.stderr
