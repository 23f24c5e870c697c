"""What a kubelet, Docker and systemd leave on a host, for a tracer that runs as a pod would."""
import hashlib
import uuid

from .cgroup import Cgroup

BIND_AND_EXEC = 'mount --bind "$1" /var/log && mount --bind "$2" /var/lib && shift 2 && exec "$@"'


def container_id(name):
    return hashlib.sha256(name.encode()).hexdigest()


class Node:
    """Its cgroups are below the stage's. Its folders are seen only through `prefix`."""

    def __init__(self, stage):
        self.stage = stage
        self.log, self.lib = stage.directory / "log", stage.directory / "lib"
        for folder in self.log / "pods", self.log / "containers", self.lib:
            folder.mkdir(parents=True)
        self.pods = self.cgroup(self.cgroup(stage.cgroup, "kubepods.slice"),
                                "kubepods-burstable.slice")
        self.system = self.cgroup(stage.cgroup, "system.slice")
        _, own = self.pod("whystw", "whystw-x7k2p", "whystw")
        self.prefix = [*own.prefix, "unshare", "--mount", "--cgroup",
                       "sh", "-c", BIND_AND_EXEC, "-", self.log, self.lib]

    def cgroup(self, parent, name):
        return self.stage.enter_context(Cgroup("cpu", parent, name))

    def pod(self, namespace, name, container):
        """The cgroups of the pod and of its container."""
        uid, identifier = str(uuid.uuid5(uuid.NAMESPACE_DNS, name)), container_id(name)
        (self.log / "pods" / f"{namespace}_{name}_{uid}" / container).mkdir(parents=True)
        (self.log / "containers" / f"{name}_{namespace}_{container}-{identifier}.log").touch()
        pod = self.cgroup(self.pods, f"kubepods-burstable-pod{uid.replace('-', '_')}.slice")
        return pod, self.cgroup(pod, f"cri-containerd-{identifier}.scope")

    def docker(self, name):
        folder = self.lib / "docker/containers" / container_id(name)
        folder.mkdir(parents=True)
        (folder / "config.v2.json").write_text(
            r'{"Config":{"Env":["A=\"}"],"Labels":{"Name":"/decoy"}},"Name":"/%s"}' % name)
        return self.cgroup(self.system, f"docker-{container_id(name)}.scope")
