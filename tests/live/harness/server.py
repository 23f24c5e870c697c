"""`whystw serve` on a free port of the loopback address."""
import re
import socket
import urllib.request

from .tracer import Tracer

LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def get(address, path):
    with LOOPBACK.open(f"http://{address}{path}", timeout=10) as response:
        return response.read().decode()


class Server(Tracer):
    def __init__(self, *arguments, **options):
        super().__init__("serve", "--listen", "127.0.0.1:0", *arguments, **options)

    @property
    def address(self):
        return re.search("^Serving http://(.*)/metrics", self.stderr, re.MULTILINE)[1]

    def connect(self):
        host, port = self.address.split(":")
        return socket.create_connection((host, port), timeout=20)

    def total(self, name):
        """The sum of a metric's samples."""
        samples = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", get(self.address, "/metrics"), re.M)
        return sum(map(float, samples))


class FileServer(Server):
    def started(self):
        return "Serving the totals" in self.stderr
