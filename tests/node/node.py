"""A Kubernetes node in namespaces and cgroups of its own. Its only network is its own loopback."""
import contextlib
import json
import os
import pathlib
import platform
import shutil
import subprocess

from harness import Cgroup, Process, ROOT, classes, scratch, wait_until
from harness.jvm import CACHE
from namespaces import only_child

HERE = pathlib.Path(__file__).parent
RUNTIME = CACHE / "node/runtime/usr"
ENVIRONMENT = {
    "PATH": "/opt/kubernetes/bin:/opt/containerd/usr/bin:/opt/runtime/usr/sbin:/usr/sbin:/usr/bin",
    "KUBECONFIG": "/etc/kubeconfig.yaml", "HOME": "/tmp"}
NAMESPACES = ["--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup"]
# So that other work on this machine does not become the pods' problem.
CPU_WEIGHT = 64


def run(*command, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            **options)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def build_image(name, containerfile, context, archive):
    with scratch() as storage:
        # Its caches go to fixed places.
        private = ["unshare", "--mount", "--net", "sh", "-c",
                   'mount -t tmpfs none /var/lib && mount -t tmpfs none /run && exec "$@"', "sh"]
        (storage / "policy.json").write_text('{"default": [{"type": "insecureAcceptAnything"}]}')
        run(*private, RUNTIME / "bin/buildah", "--storage-driver=vfs", f"--root={storage}/root",
            f"--runroot={storage}/run", "build", f"--signature-policy={storage}/policy.json",
            "--isolation=chroot", "--network=host", f"--build-arg=ARCH={platform.machine()}",
            "-f", containerfile, "-t", f"docker-archive:{archive}:localhost/{name}", context,
            env=os.environ | {"LD_LIBRARY_PATH": f"{RUNTIME}/lib/{platform.machine()}-linux-gnu"})


def hierarchies():
    """A controller of each cgroup hierarchy."""
    lines = pathlib.Path("/proc/self/cgroup").read_text().splitlines()
    names = [line.split(":")[1].split(",")[0] for line in lines]
    return ["cpu"] if names == [""] else [name or "unified" for name in names]


class Node(contextlib.ExitStack):
    def boot(self):
        self.root = self.enter_context(scratch())
        self._fill_root()
        self.cgroups = [self._make_cgroup(controller) for controller in hierarchies()]
        self.init = self.enter_context(Process(
            [*self._join(), "unshare", *NAMESPACES, "--fork", "--kill-child", HERE / "boot.sh",
             self.root, CACHE], env=ENVIRONMENT))
        self.push(self._show_logs_on_failure)
        self.pid = only_child(self.init)
        self.init.wait_for(lambda: "booted" in self.init.stdout, "the node's daemons", 180, 0.2)

    def _fill_root(self):
        shutil.copytree(HERE / "etc", self.root / "etc")
        shutil.copytree(ROOT / "deploy", self.root / "deploy")
        shutil.copytree(classes(), self.root / "classes")
        images = self.root / "images"
        images.mkdir()
        version = run(ROOT / f"dist/whystw-{platform.machine()}", "--version").split()[-1]
        build_image(f"whystw:{version}", ROOT / "deploy/Containerfile", ROOT / "dist",
                    images / "whystw.tar")
        build_image("pause:test", HERE / "pause.Containerfile", RUNTIME / "bin",
                    images / "pause.tar")

    def _make_cgroup(self, controller):
        cgroup = self.enter_context(Cgroup(controller))
        self.callback(wait_until, lambda: remove_children(cgroup.path), "the pods' cgroups to go")
        if controller == "cpuset":
            for name in "cpuset.cpus", "cpuset.mems":
                cgroup.write(name, (cgroup.path.parent / name).read_text())
        if controller == "cpu":
            cgroup.set_weight(CPU_WEIGHT)
        return cgroup

    def _join(self):
        return [word for cgroup in self.cgroups for word in cgroup.prefix]

    def _show_logs_on_failure(self, error, *_):
        if error:
            self.show_logs()

    def show_logs(self):
        for log in sorted(self.root.glob("var/log/**/*.log")):
            if not log.is_symlink():
                print(f"--- {log.relative_to(self.root)}\n{log.read_text()[-3000:]}")

    def inside(self, *command):
        """A command that runs the rest in the node."""
        leaf = [] if len(self.cgroups) == 1 else self._join()  # v2 forbids processes there
        return [*leaf, "nsenter", f"--target={self.pid}", *NAMESPACES, "env", "-i",
                *(f"{name}={value}" for name, value in ENVIRONMENT.items()), *command]

    def kubectl(self, *arguments, **options):
        return run(*self.inside("kubectl", *arguments), **options)

    def get(self, *what):
        return json.loads(self.kubectl("get", "-o", "json", *what))

    def fetch(self, url):
        return run(*self.inside("curl", "-sSf", "--retry", "30", "--retry-connrefused", url))

    def allow_exec(self):
        """With no address of its own, the node must be told how the API server reaches it."""
        status = {"status": {"addresses": [{"type": "Hostname", "address": "localhost"}]}}
        self.kubectl("patch", "node", "localhost", "--subresource=status", "-p", json.dumps(status))


def remove_children(path):
    with contextlib.suppress(OSError):
        for child, _, _ in list(os.walk(path, topdown=False))[:-1]:
            os.rmdir(child)
        return True
