"""The real engine, behind a forwarder that injects faults."""

import json
import os
import ssl
import subprocess
import sys
import time
from itertools import count

import pytest
import trustme

from esrec import Recommender
from esrec.errors import AccessDenied, ConfigError, EngineUnavailable
from esrec.evaluation.tuning import tune
from tests import catalogue
from tests.catalogue import ids
from tests.forwarder import DROP, Forwarder, searches_in

BUSY = {"type": "es_rejected_execution_exception", "reason": "queue is full"}


def every_other(fault):
    turn = count()
    return lambda call, forward: fault(call, forward) if next(turn) % 2 == 0 else None


def refuse_half_of_a_bulk(call, forward):
    lines = call.body.splitlines(keepends=True)
    if "_bulk" not in call.path or len(lines) < 200:
        return None
    kept = len(lines) // 4 * 2
    reply = json.loads(forward(b"".join(lines[:kept]))[1])
    reply["items"] += [{"create": {"status": 429, "error": BUSY}}] * ((len(lines) - kept) // 2)
    return 200, json.dumps(reply).encode()


def shard_still_starting(call, forward):
    error = {"type": "illegal_index_shard_state_exception", "reason": "CurrentState[RECOVERING]"}
    return (200, json.dumps({"docs": [{"error": error}]}).encode()) if "_mget" in call.path else None


FAULTS = {
    "shard still starting": lambda: every_other(shard_still_starting),
    "429": lambda: every_other(lambda call, forward: (429, json.dumps({"error": BUSY}).encode())),
    "429 for some items": lambda: refuse_half_of_a_bulk,
    "dropped before": lambda: every_other(lambda call, forward: DROP),
    "dropped after": lambda: every_other(lambda call, forward: forward() and DROP),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_passing_faults_lose_and_double_nothing(forwarder, new_index, stocked, fault):
    forwarder.fault = FAULTS[fault]()
    recommender = Recommender(forwarder.url, new_index)
    report = recommender.index(catalogue.articles())
    assert (report.total, report.dropped) == (240, 0)
    recommender.import_events(catalogue.events(12))
    recommender.record("reader-1", "opera-1")
    assert recommender.profile("reader-1").events == 11
    assert recommender.connection.count(f"esrec-events-{new_index}") == 121
    assert len(recommender.recommend(user="reader-1").hits) == 10


def test_a_timeout_is_one_clear_error_and_is_not_retried(forwarder, stocked):
    recommender = Recommender(forwarder.url, stocked.settings.index, timeout=0.2)
    forwarder.fault = lambda call, forward: time.sleep(1)
    with pytest.raises(EngineUnavailable, match=r"did not answer in 0\.2 s"):
        recommender.search("coral")
    assert len(forwarder.calls) == 1


def test_partial_results_are_flagged_and_not_kept(forwarder, stocked):
    recommender = Recommender(forwarder.url, stocked.settings.index)
    whole = recommender.search("coral")

    def lose_a_shard(call, forward):
        reply = json.loads(forward()[1])
        if "search" in call.path and "allow_partial_search_results=false" not in call.path:
            for search in searches_in(reply):
                search["_shards"] |= {"total": 2, "failed": 1}
                del search["hits"]["hits"][::2]
        return 200, json.dumps(reply).encode()

    forwarder.fault = lose_a_shard
    partial = recommender.search("coral")
    assert partial.partial and "some articles may be missing" in partial.notes[-1] and ids(partial) != ids(whole)
    forwarder.fault = lambda call, forward: None
    assert recommender.search("coral") == whole


def test_a_shard_that_is_really_down(engine_url, new_index):
    """A second index behind a portal's alias, whose only shard cannot be placed on any node."""
    fields = {"fields": {"title": "title"}, "visibility": "public"}
    recommender = Recommender(engine_url, new_index, **fields)
    send = recommender.connection.request
    send("PUT", f"/{new_index}-a", {"aliases": {new_index: {}}})
    send("PUT", f"/{new_index}-a/_doc/1", {"title": "Coral reef"}, refresh="true")
    assert not recommender.search("coral").partial
    nowhere = {"settings": {"routing.allocation.require._name": "no-such-node"}, "aliases": {new_index: {}}}
    send("PUT", f"/{new_index}-b", nowhere, wait_for_active_shards="0")
    result = recommender.search("coral")
    assert result.partial and ids(result) == ["1"]
    with pytest.raises(EngineUnavailable):  # statistics of half an index are never cached
        Recommender(engine_url, new_index, **fields).search("coral")


@pytest.mark.filterwarnings("ignore:.*(Unverified|verify_certs)")
def test_tls_is_verified_and_takes_a_ca_file(engine_url, stocked, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Forwarder(engine_url, context) as secure:
        with pytest.raises(ConfigError, match="ESREC_CA_FILE"):
            Recommender(secure.url, stocked.settings.index).search("coral")
        for trust in ({"ca_file": tmp_path / "ca.pem"}, {"verify_tls": False}):
            assert Recommender(secure.url, stocked.settings.index, **trust).search("coral").hits


def test_refused_credentials_are_not_repeated_anywhere(forwarder, caplog):
    caplog.set_level("DEBUG")
    forwarder.fault = lambda call, forward: (401, b"Unauthorized")
    recommender = Recommender(forwarder.url.replace("//", "//ann:hunter2@"))
    with pytest.raises(AccessDenied, match="ESREC_PASSWORD") as error:
        recommender.search("coral")
    assert forwarder.calls[0].headers["authorization"] == "Basic YW5uOmh1bnRlcjI="
    said = f"{error.value!r} {recommender!r} {recommender.settings!r} {caplog.text}"
    assert "hunter2" not in said and "YW5uOmh1bnRlcjI" not in said


@pytest.mark.parametrize("key", ["aWQ6a2V5", "id:key"])
def test_an_api_key_in_either_form(forwarder, stocked, key):
    assert Recommender(forwarder.url, stocked.settings.index, api_key=key).search("coral").hits
    assert {call.headers["authorization"] for call in forwarder.calls} == {"ApiKey aWQ6a2V5"}


@pytest.mark.secure
def test_the_documented_privileges_on_a_secured_elasticsearch(new_index):
    """The accounts and their roles are in .ci/elasticsearch."""
    url = os.environ["ESREC_TEST_SECURE_URL"]
    writer, reader = (
        Recommender(url, new_index, username=name, password="test-password") for name in ("writer", "reader")
    )
    writer.index(catalogue.articles())
    assert reader.search("coral", user="ann").hits
    writer.import_events(catalogue.events(60))
    assert writer.reindex().total == 240 and tune(writer).readers and writer.delete_profile("reader-2") == 10
    assert len(reader.recommend(user="reader-1").hits) == 10
    with pytest.raises(AccessDenied, match="Grant the privilege"):
        reader.record("ann", "coral-2")
    with pytest.raises(AccessDenied, match="401"):
        Recommender(url, new_index, username="reader", password="wrong").search("coral")


def test_a_program_that_fails_during_a_scan_ends(stocked, engine_url):
    program = f"""
from esrec import Recommender
hits = Recommender({engine_url!r}).connection.scan({stocked.settings.index!r}, {{}}, size=1)
next(hits)
raise ValueError("mid-scan")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert done.stderr.endswith("ValueError: mid-scan\n")
