"""A real Prometheus on the loopback address, with the rules of deploy/."""
import contextlib
import json
import urllib.error
import urllib.parse

from .process import ROOT, Process
from .server import free_port, get


class Prometheus(Process):
    def __init__(self, directory, target):
        self.address = f"127.0.0.1:{free_port()}"
        (directory / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(ROOT / "deploy/alerts.yml")],
            "scrape_configs": [{"job_name": "whystw", "static_configs": [{"targets": [target]}]}]}))
        super().__init__(["prometheus", f"--config.file={directory}/prometheus.yml",
                          f"--storage.tsdb.path={directory}/data",
                          f"--web.listen-address={self.address}"])

    def query(self, expression):
        answer = get(self.address, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        return [sample["metric"] for sample in json.loads(answer)["data"]["result"]]

    def wait_for_samples(self, expression):
        def samples():
            with contextlib.suppress(urllib.error.URLError):
                return self.query(expression)
        return self.wait_for(samples, expression, 40, 0.2)
