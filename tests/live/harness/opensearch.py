"""A real server: one OpenSearch node on the loopback address, and a client that paces and times."""
import concurrent.futures
import contextlib
import json
import pathlib
import random
import shutil
import time
import typing
import urllib.error
import urllib.request

from .jvm import CACHE, COLLECTORS, java
from .process import CannotRun, Started, scratch
from .server import LOOPBACK, free_port

HOME = CACHE / "downloads/opensearch/libexec/opensearch"
# It refuses to run as root. In a user namespace it is nobody, and can still read the cache.
AS_NOBODY = ["unshare", "--user", "--map-user=65534", "--map-group=65534"]
OPTIONS = ["--add-modules=jdk.incubator.vector", "-javaagent:agent/opensearch-agent.jar"]
WORDS = [f"word{number}" for number in range(2000)]


class Request(typing.NamedTuple):
    kind: str
    begin_ns: int  # on CLOCK_MONOTONIC, as the tracer's times are
    ns: int
    ok: bool


class OpenSearch(Started):
    """`with OpenSearch(104, "G1") as server` returns once it has an index with `documents` in it.

    `prefix` is a command that execs the rest.
    """

    def __init__(self, heap_mb, collector="G1", jdk="21", flags=(), prefix=(), documents=50_000,
                 users=20_000, buckets=500):
        if not HOME.is_dir():
            raise CannotRun(f"{HOME} is missing: run scripts/setup servers")
        (HOME / "plugins").mkdir(exist_ok=True)
        self.port, self.random = free_port(), random.Random(1)
        self.documents, self.users, self.buckets = documents, users, buckets
        with contextlib.ExitStack() as stack:
            directory = stack.enter_context(scratch())
            self.configure(directory, [f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", COLLECTORS[collector],
                                       f"-Djava.io.tmpdir={directory}", *OPTIONS, *flags])
            environment = [f"OPENSEARCH_JAVA_HOME={pathlib.Path(java(jdk)).parents[1]}",
                           f"OPENSEARCH_PATH_CONF={directory}/config",
                           f"OPENSEARCH_TMPDIR={directory}"]
            super().__init__([*prefix, *AS_NOBODY, "env", *environment, HOME / "bin/opensearch"],
                             directory=directory)
            self._stack.push(stack.pop_all())

    def configure(self, directory, options):
        config = directory / "config"
        config.mkdir()
        shutil.copy(HOME / "config/log4j2.properties", config)
        (config / "jvm.options").write_text("\n".join(options) + "\n")
        (config / "opensearch.yml").write_text(json.dumps({
            "discovery.type": "single-node", "network.host": "127.0.0.1", "http.port": self.port,
            "transport.port": free_port(), "path.data": f"{directory}/data",
            "path.logs": f"{directory}/logs",
            "cluster.routing.allocation.disk.threshold_enabled": False,
            # Or a full heap would refuse the load rather than collect.
            "indices.breaker.total.use_real_memory": False}))

    def started(self):
        return "indices into cluster_state" in self.stdout

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.wait_for(self.started, "the start of OpenSearch", 180, 0.2)
            self.call("PUT", "/events", json.dumps({
                "settings": {"number_of_replicas": 0, "translog.durability": "async"},
                "mappings": {"properties": {"user": {"type": "keyword"}}}}))
            for _ in range(self.documents // 1000):
                self.bulk(1000)
            on_failure.pop_all()
        return self

    def call(self, method, path, body):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", body.encode(),
                                         {"Content-Type": "application/json"}, method=method)
        with LOOPBACK.open(request, timeout=60) as response:
            return json.load(response)

    def bulk(self, count=200):
        def document():
            return json.dumps({"user": f"user{self.random.randrange(self.users)}",
                               "amount": self.random.randrange(1000),
                               "text": " ".join(self.random.choices(WORDS, k=8))})
        self.call("POST", "/events/_bulk",
                  "".join(f'{{"index":{{}}}}\n{document()}\n' for _ in range(count)))

    def search(self):
        self.call("POST", "/events/_search", json.dumps(
            {"size": 100, "query": {"match": {"text": self.random.choice(WORDS)}}}))

    def aggregate(self):
        self.call("POST", "/events/_search?request_cache=false", json.dumps({"size": 0, "aggs": {
            "users": {"terms": {"field": "user", "size": self.buckets},
                      "aggs": {"spent": {"sum": {"field": "amount"}}}}}}))

    def timed(self, action):
        begin, ok = time.monotonic_ns(), True
        try:
            action()
        except (urllib.error.URLError, ConnectionError, TimeoutError):
            ok = False
        return Request(action.__name__, begin, time.monotonic_ns() - begin, ok)

    def load(self, seconds, per_second=30, clients=4):
        """Sends seconds * per_second requests, none ahead of its time. Returns each Request."""
        actions = [self.bulk, self.search, self.aggregate]
        start, sent = time.monotonic(), []
        with concurrent.futures.ThreadPoolExecutor(clients) as pool:
            for number in range(int(seconds * per_second)):
                time.sleep(max(0, start + number / per_second - time.monotonic()))
                sent.append(pool.submit(self.timed, actions[number % len(actions)]))
        return [request.result() for request in sent]
