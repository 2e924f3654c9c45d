"""esrec is a good guest in a portal's process: under forks, behind a proxy for the client, and with queued events."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, ContextVar
from copy import copy
from http.server import BaseHTTPRequestHandler

import pytest

from esrec import Event, Recommender, personalize
from esrec.config import Settings
from esrec.errors import EngineUnavailable
from tests import catalogue
from tests.loopback import Loopback
from tests.paths import ROOT
from tests.portal.running import HTTP, free_port, listening

MODEL = Settings.model_fields["embedding_model"].default
BODY = {"query": {"match": {"text": "coral reef"}}}


@pytest.mark.slow
def test_workers_of_gunicorn_preload_get_their_own_replies_and_store_their_own_events(
    empty, client_classes, engine_url
):
    recommender = Recommender(config=empty.settings, embedding_model=MODEL)
    recommender.index(catalogue.articles())
    recommender.record("first", "coral-1")  # a search that meets an index while it is being made would fall back
    kind, port = client_classes[0], free_port()
    env = {"ESREC_URL": engine_url, "ESREC_INDEX": empty.settings.index, "ESREC_EMBEDDING_MODEL": MODEL}
    env |= {
        "CLIENT": f"{kind.__module__.split('.')[0]}.{kind.__name__}",
        "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path]),
    }
    command = [sys.executable, "-m", "gunicorn", "--preload", "--no-control-socket", "--workers=3", "--timeout=120"]
    command += [f"--bind=127.0.0.1:{port}", "tests.portal.forked_app:application"]
    topics = list(catalogue.TOPICS) * 20
    with listening(command, port, os.environ | env) as (url, _), ThreadPoolExecutor(6) as visitors:
        replies = list(visitors.map(lambda n: HTTP.request("GET", f"{url}/{topics[n]}?{n % 4}").json(), range(60)))
    assert [(reply["topics"], reply["reranked"]) for reply in replies] == [([topic], True) for topic in topics]
    assert 1 < len({reply["pid"] for reply in replies}) <= 3  # none died and was replaced
    assert recommender.stores.events.users() == {"first": 1, "parent": 1, "0": 15, "1": 15, "2": 15, "3": 15}


def test_the_model_reports_to_nobody(tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append((self.path, self.headers["user-agent"]))
            self.send_error(404)

    heard = []
    program = (
        "from esrec.embedding.model import *; model_if_any('some/model'); print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    with Loopback(Hub) as hub:
        env = {
            name: value for name, value in os.environ.items() if "TELEMETRY" not in name and "proxy" not in name.lower()
        }
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path), "AI_AGENT": "x"}
        assert subprocess.run([sys.executable, "-c", program], env=env, capture_output=True).stdout.strip() == b"1"
    assert heard and all("/some/model" in path and "agent/" not in agent for path, agent in heard)


class InContext:
    """A proxy for a client that works only in a context, as Flask's does."""

    current = ContextVar("client")

    def _real(self):
        if not (real := self.current.get(None)):
            raise RuntimeError("Working outside of application context.")
        return real

    def __getattr__(self, name):
        return getattr(self._real(), name)

    def __copy__(self):
        return copy(self._real())


def test_a_client_that_is_bound_to_a_context_works_in_esrecs_threads(client, fresh):
    index = fresh.settings.index
    es, recommender = personalize(InContext(), index=index), Recommender(InContext(), index)

    def request():
        InContext.current.set(client)
        recommender.record(7, "coral-1", wait=False)
        return es.search(index=index, body=BODY, user=7)

    assert Context().run(request)["esrec"]["reranked"]
    while not fresh.profile(7).articles:
        pass
    assert recommender.profile("7").articles == 1


def test_the_log_does_not_blame_the_engine_for_the_clients_own_failure(client_classes, engine_url, stocked, caplog):
    client, index = client_classes[0](engine_url), stocked.settings.index
    perform = client.transport.perform_request

    def only_the_portals_searches(method, path, **rest):
        if path != f"/{index}/_search":
            raise LookupError("no tenant is set")
        return perform(method, path, **rest)

    client.transport.perform_request = only_the_portals_searches
    assert personalize(client, index=index).search(index=index, body=BODY, user="ann")["hits"]["hits"]
    assert "before it reached the engine (LookupError: no tenant is set)" in caplog.text


def test_queued_events_wait_for_the_engine_up_to_a_limit(fresh, forwarder, monkeypatch, caplog):
    monkeypatch.setattr("esrec.engine.background.MOST_WAITING_ITEMS", 3)
    monkeypatch.setattr("esrec.readers.feedback.QUEUED_SECONDS", 300)
    recommender = Recommender(forwarder.url, fresh.settings.index)
    monkeypatch.setattr(recommender.connection, "_retries", 0)
    recommender.record_all([Event("ann", f"coral-{number}") for number in range(4)], wait=False)
    assert forwarder.calls == []
    forwarder.fault = lambda call, forward: (503, b"{}")
    with pytest.raises(EngineUnavailable):
        recommender.flush()
    forwarder.fault = lambda call, forward: None
    recommender.flush()
    assert {entry.id for entry in fresh.library("ann").entries} == {"coral-1", "coral-2", "coral-3"}
    assert "Over 3 events were waiting" in caplog.text


def test_a_queued_event_does_not_outlive_an_erasure(fresh):
    for user in ("ann", "bo"):
        fresh.record(user, "coral-1", wait=False)
    Recommender(config=fresh.settings).delete_profile("ann")
    fresh.record("ann", "coral-2", wait=False)
    fresh.flush()
    assert [[entry.id for entry in fresh.library(user).entries] for user in ("ann", "bo")] == [["coral-2"], ["coral-1"]]


def test_a_readers_id_may_be_a_number_everywhere(fresh):
    fresh.record(0, "coral-1")
    fresh.import_events([Event(0, "coral-2")])
    fresh.set_profile(0, interests=["reef"])
    for ask in (fresh.profile, fresh.auvector, fresh.library, fresh.libraries, fresh.export_library, fresh.interests):
        assert ask(0) == ask("0")
    assert fresh.recommend(user=0) == fresh.recommend(user="0") != fresh.recommend()
    assert fresh.search("reef", user=0) == fresh.search("reef", user="0")
    assert fresh.export_profile(0)["user"] == "0"
    fresh.revoke(0)
    assert (fresh.access(0), fresh.withdraw(0, "coral-2"), fresh.delete_profile(0)) == (1, 1, 1)
