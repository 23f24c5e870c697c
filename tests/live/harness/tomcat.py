"""A real server: Debian's Tomcat on the loopback address, with one page."""
import contextlib
import shutil

from .jvm import java
from .process import ROOT, Process, scratch
from .server import free_port, get

HOME = "/usr/share/tomcat10"
PAGE = "/orders.jsp"


@contextlib.contextmanager
def tomcat(prefix=(), flags=()):
    """Yields its PID and the page's URL. `prefix` is a command that execs the rest."""
    port = free_port()
    with scratch() as directory:
        base = shutil.copytree(ROOT / "tests/bench/tomcat", directory / "base")
        with Process([*prefix, java("25"), "-XX:+UseG1GC", "-Xms256m", "-Xmx256m", *flags,
                      "-XX:+AlwaysPreTouch", f"-Dport={port}",
                      f"-Dcatalina.home={HOME}", f"-Dcatalina.base={base}", "-cp",
                      f"{HOME}/bin/bootstrap.jar:{HOME}/bin/tomcat-juli.jar",
                      "org.apache.catalina.startup.Bootstrap"]) as server:
            server.wait_for(lambda: "Server startup" in server.stderr, "Tomcat's start")
            get(f"127.0.0.1:{port}", PAGE)
            yield server.pid, f"http://127.0.0.1:{port}{PAGE}"
