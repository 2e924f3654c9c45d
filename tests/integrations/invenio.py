"""Serve and call the InvenioRDM that .ci/invenio has set up."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.portal.running import HTTP, free_port, listening


class Portal:
    def __init__(self, url):
        self.url = url
        filled = json.loads(Path(os.environ["INVENIO_INSTANCE_PATH"], "portal.json").read_text())
        self.users, self.records = filled["users"], filled["records"]

    def call(self, method, path, user=None, body=None, **query):
        headers = {"Accept": "application/json" if path.startswith("/api") else "text/html"}
        headers |= {"Authorization": f"Bearer {self.users[user]['token']}"} if user else {}
        sent = {"fields": query} if method == "GET" else {"json": body}
        return HTTP.request(method, self.url + path, headers=headers, timeout=120, redirect=False, **sent)

    def get(self, path, user=None, **query):
        reply = self.call("GET", path, user, **query)
        assert reply.status == 200, reply.data[:500]
        return reply.json()

    def ids(self, path, user=None, **query):
        return [hit["id"] for hit in self.get(path, user, **query)["hits"]["hits"]]

    def of_kind(self, *kinds):
        return [record["ids"][-1] for record in self.records if record["kind"] in kinds]


@contextmanager
def serving(workers, has_esrec=True):
    port = free_port()
    own = {"PORTAL_URL": f"http://127.0.0.1:{port}", "PORTAL_HAS_ESREC": "yes" if has_esrec else "no"}
    command = [Path(os.environ["PORTAL_BIN"], "gunicorn"), "--preload", "--no-control-socket", "--timeout=120"]
    command += [
        f"--workers={workers}",
        f"--bind=127.0.0.1:{port}",
        "--log-level=warning",
        "invenio_app.wsgi:application",
    ]
    away_from_the_checkout = os.environ["INVENIO_INSTANCE_PATH"]  # so that it imports what is installed
    with listening(command, port, os.environ | own | {"PYTHONWARNINGS": "ignore"}, away_from_the_checkout) as (url, _):
        yield Portal(url)


def invenio(*arguments):
    """Run the portal's own command line."""
    done = subprocess.run([Path(os.environ["PORTAL_BIN"], "invenio"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
    return done.stdout


def eventually(is_so, seconds=30):
    ends = time.monotonic() + seconds
    while not (outcome := is_so()):
        assert time.monotonic() < ends, "it never came about"
        time.sleep(0.3)
    return outcome
