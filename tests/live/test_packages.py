"""What users install works away from the checkout, and its manual matches its options."""
import os
import platform
import re
import shutil
import subprocess

import pytest
import yaml

from forbid import forbidding
from harness import Process, ROOT, WHYSTW, scratch, whystw
from harness.faults import FAULTS

PACKAGING = ROOT / "packaging"
COMMANDS = ["list", "check", "top", "stat", "diff", "trace", "hist", "record", "report", "serve"]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def directory():
    with scratch() as path:
        yield path


@pytest.fixture(scope="module")
def dist():
    run(ROOT / "scripts/package", platform.machine())
    return ROOT / "dist"


def check_diagnoses(*command):
    with FAULTS["loop"]("17", gated=True, count=8) as scene:
        with Process([*command, "stat", "-p", scene.jvm.pid], cwd="/") as tracer:
            tracer.wait_for(lambda: "Tracing" in tracer.stderr, "the probes")
            scene.jvm.release()
            scene.jvm.wait_until_done()
            tracer.popen.terminate()
            assert tracer.wait() == 0
            assert "worker-3" in tracer.stdout and "Ledger.checksum" in tracer.stdout


def installed_files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def test_the_static_binary_in_a_root_that_holds_nothing_else(dist, directory):
    shutil.copy(dist / f"whystw-{platform.machine()}", directory / "whystw")
    script = ('cd "$0" && mkdir proc sys && mount --rbind /proc proc && mount --rbind /sys sys && '
              'exec chroot . /whystw "$@"')
    check_diagnoses("unshare", "--mount", "sh", "-c", script, directory)


def test_the_deb(dist, directory):
    version = whystw("--version").stdout.split()[-1]
    deb = dist / f"whystw_{version}_{run('dpkg', '--print-architecture').strip()}.deb"
    dpkg = ["dpkg", f"--root={directory}", "--log=/dev/null", "--force-script-chrootless"]
    (directory / "etc").mkdir()
    run(*dpkg, "--install", deb)
    assert installed_files(directory / "usr") == {
        "bin/whystw", "share/man/man8/whystw.8.gz", "share/doc/whystw/copyright",
        "share/bash-completion/completions/whystw", "share/zsh/vendor-completions/_whystw",
        "lib/systemd/system/whystw.service", "lib/sysusers.d/whystw.conf",
        "share/whystw/alerts.yml", "share/whystw/grafana-dashboard.json",
        "share/whystw/whystw.service.d/sys-admin.conf"}
    assert re.search("^whystw:.*/nologin$", (directory / "etc/passwd").read_text(), re.M)
    assert not run(*dpkg, "--verify", "whystw")
    check_diagnoses(directory / "usr/bin/whystw")
    run(*dpkg, "--purge", "whystw")
    assert not installed_files(directory / "usr")


def test_the_operators_rules_are_made_from_the_alerts(directory):
    run("make", "-s", "-C", ROOT, "rules", f"RULES={directory}/rules.yaml")
    made = (directory / "rules.yaml").read_text()
    assert yaml.safe_load(made)["spec"] == yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())
    assert (ROOT / "deploy/operator/rules.yaml").read_text() == made, "run `make rules`"


def test_the_daemonset_has_this_version():
    kustomization = yaml.safe_load((ROOT / "deploy/tracer/kustomization.yaml").read_text())
    assert kustomization["images"][0]["newTag"] == whystw("--version").stdout.split()[-1]


def test_another_system_is_told_which_packages_to_install(directory):
    (directory / "os-release").write_text("ID=fedora\nVERSION_ID=42\n")
    script = ('mount --bind "$0/os-release" /etc/os-release && '
              'mount --bind /bin/false /usr/bin/dpkg-query && exec "$1" build')
    result = subprocess.run(["unshare", "--mount", "--net", "sh", "-c", script, directory,
                             ROOT / "scripts/setup"], capture_output=True, text=True)
    assert result.returncode == 1
    assert re.fullmatch(r"setup: this is not Debian .* clang .* libbpf-dev .*\n", result.stderr)


@pytest.mark.parametrize("variable, cure", [
    ("KUBERNETES_SERVICE_HOST", r"kubectl apply -k (\S+)"), ("WHYSTW_UNIT", r"cp -r (\S+) ")])
def test_a_kernel_that_wants_sys_admin_gets_the_deployments_own_cure(variable, cure):
    result = subprocess.run(
        [*forbidding("linking", "EACCES"), "setpriv", "--bounding-set", "-sys_admin", WHYSTW,
         "check"], capture_output=True, text=True, env=os.environ | {variable: "1"})
    folder = ROOT / re.search(cure, result.stdout)[1].replace("/usr/share/whystw", "deploy")
    assert any("SYS_ADMIN" in path.read_text() for path in folder.iterdir())


@pytest.mark.parametrize("prefix, hosts", [
    ([], ["127.0.0.1", "::1"]), (forbidding("ipv6", "EAFNOSUPPORT"), ["127.0.0.1"])])
def test_the_images_address_takes_whichever_families_the_kernel_has(prefix, hosts):
    only_loopback = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    with Process([*only_loopback, *prefix, WHYSTW, "serve", "--listen", "[::]:9747",
                  ROOT / "tests/unit/recordings/format-1.stw"]) as server:
        server.wait_for(lambda: "Serving" in server.stderr, "the port")
        for host in hosts:
            run("nsenter", f"--target={server.pid}", "--net", "bash", "-c",
                f": </dev/tcp/{host}/9747")


def test_make_install_from_a_clone(directory):
    clone, staged = directory / "clone", directory / "staged files"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    make = ["make", "-s", f"-j{os.cpu_count()}", "-C", clone, "PREFIX=/opt/x", f"DESTDIR={staged}",
            "CFLAGS=-O0", "TUNING="]
    run(*make, "install")
    assert installed_files(staged) == {f"opt/x/{name}" for name in (
        "bin/whystw", "share/man/man8/whystw.8", "share/bash-completion/completions/whystw",
        "share/zsh/site-functions/_whystw")}
    run(*make, "clean")
    check_diagnoses(staged / "opt/x/bin/whystw")
    run(*make, "uninstall")
    assert not installed_files(staged)


def long_options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def options_in_help():
    return long_options("".join(whystw(*words, "--help").stdout
                                for words in [[], *([command] for command in COMMANDS)]))


def bash_completions(*words):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_whystw whystw "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"')
    return run("bash", "-c", script, PACKAGING / "whystw.bash", "whystw", *words).split()


def test_the_man_page_has_every_command_and_option():
    page = subprocess.run(["man", "--warnings", "--nh", "-l", PACKAGING / "whystw.8"], text=True,
                          capture_output=True, env=os.environ | {"LC_ALL": "C", "MANWIDTH": "200"})
    assert page.returncode == 0 and not page.stderr
    assert long_options(page.stdout) == options_in_help()
    for command in COMMANDS:
        assert re.search(rf"^ +{command}\b", page.stdout, re.MULTILINE)


def test_bash_completes_every_command_and_option():
    assert bash_completions("") == [*COMMANDS, "--help", "--version"]
    offered = {option for command in COMMANDS for option in bash_completions(command, "--")}
    assert offered | {"--version"} == options_in_help()
    assert bash_completions("stat", "--by", "r") == ["reach"]
    assert bash_completions("hist", "--metric", "=", "r") == ["resume", "runqueue"]


def test_zsh_completion_parses_and_has_every_option():
    script = PACKAGING / "whystw.zsh"
    run("zsh", "-n", script)
    assert long_options(script.read_text()) == options_in_help()
