"""Commands that run the rest in a PID namespace."""
import pathlib

from harness import wait_until

NEW_PID_NAMESPACE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]


def only_child(process):
    """The host's PID of what unshare or nsenter has forked."""
    children = pathlib.Path(f"/proc/{process.pid}/task/{process.pid}/children")
    return int(wait_until(children.read_text, "a child"))


def enter(pid):
    return ["nsenter", "--target", str(pid), "--pid", "--mount"]
