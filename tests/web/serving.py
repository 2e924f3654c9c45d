"""Run `esrec serve` as a user would, and call it."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlencode

import urllib3

SECRET = "a-secret-for-tests-only-0123456789"
POOL = urllib3.PoolManager(maxsize=32, retries=False, timeout=60)

SLASHED = "10.1000/a/b?c#d%2Fe f"
HOSTILE = {
    "id": "hostile",
    "title": "Zebrafish <script>window.pwned = 1</script> <img src=x onerror='window.pwned = 1'>",
    "abstract": "Zebrafish ]]> <svg onload='window.pwned = 1'> & more",
    "authors": ["<b onmouseover='window.pwned = 1'>Nobody</b>"],
    "venue": "<iframe src='javascript:parent.pwned = 1'>",
    "url": "javascript:window.pwned = 1",
    "year": 2023,
}


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    log: Path
    token: str | None = None

    def call(self, method, path, json=None, *, headers=None, body=None, **query):
        sent = {"Content-Type": "application/json", **({"Authorization": f"Bearer {self.token}"} if self.token else {})}
        target = f"{self.url}{path}?{urlencode(query, doseq=True)}".removesuffix("?")
        return POOL.request(method, target, json=json, body=body, headers=sent | (headers or {}))

    def get(self, path, **query):
        reply = self.call("GET", path, **query)
        assert reply.status == 200, reply.data
        return reply.json()

    def record(self, user, article, **more):
        reply = self.call("POST", "/v1/feedback", {"user": user, "article": article, **more})
        assert reply.status == 204, reply.data

    def with_token(self, token):
        return replace(self, token=token)

    def as_reader(self, user, **more):
        return self.with_token(self.call("POST", "/v1/tokens", {"user": user, **more}).json()["token"])


def command(*flags, **settings):
    environment = os.environ | {f"ESREC_{name.upper()}": str(value) for name, value in settings.items()}
    return {"args": [sys.executable, "-m", "esrec", "serve", *flags], "env": environment}


@contextmanager
def serving(url, recommender, home, workers=1, **settings):
    index, settings["min_coreaders"] = recommender.settings.index, recommender.settings.min_coreaders
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = home / f"{port}.log"
    flags = ("--url", url, "--index", index, "--port", str(port), "--workers", str(workers))
    with (
        log.open("w") as output,
        subprocess.Popen(**command(*flags, home=home, **settings), stdout=output, stderr=output) as process,
    ):
        try:
            server = Server(f"http://127.0.0.1:{port}", process.pid, log, settings.get("secret"))
            _wait_for(server, process)
            yield server
        finally:
            process.terminate()


def ids_of(result):
    return [hit["id"] for hit in result["hits"]]


def fault_of(reply):
    return reply.status, reply.json()["field"]


def _wait_for(server, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(urllib3.exceptions.HTTPError):
            return server.get("/health")
        time.sleep(0.05)
    raise AssertionError(f"The server did not start: {server.log.read_text()}")
