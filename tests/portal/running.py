"""Run the proxy, and compare what esrec answers with what the engine does."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from copy import deepcopy
from urllib.parse import urlencode

import urllib3

HTTP = urllib3.PoolManager(maxsize=32, retries=False)


def running(command, *arguments, env=None):
    """`esrec proxy` or `esrec serve` on a free port."""
    port = free_port()
    return listening([sys.executable, "-m", "esrec", command, "--port", port, *arguments], port, env)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, env=None, folder=None):
    process = subprocess.Popen(list(map(str, command)), env=env, cwd=folder)
    try:
        while process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.terminate()
        process.wait()


def search(url, index, body, params=None, **esrec):
    headers = {"content-type": "application/json"} | {f"X-Esrec-{name}": value for name, value in esrec.items()}
    return HTTP.request(
        "POST", f"{url}/{index}/_search?{urlencode(params or {})}", body=json.dumps(body), headers=headers
    ).json()


def hit_ids(reply):
    return [hit["_id"] for hit in reply["hits"]["hits"]]


def without_order(reply, score_at=None):
    """All that must stay the same: (everything around the hits, the hits by id)."""
    reply = deepcopy(dict(reply))
    for key in ("took", "esrec", "status"):
        reply.pop(key, None)
    reply["hits"]["max_score"] = reply["hits"]["max_score"] is None
    hits = {hit["_id"]: hit for hit in reply["hits"].pop("hits")}
    for hit in hits.values():
        hit["_score"] = hit["_score"] is None
        if score_at is not None and "sort" in hit:
            del hit["sort"][score_at]
    return reply, hits


def place_of_score(body):
    return next((place for place, key in enumerate(body.get("sort", [])) if "_score" in key), None)
