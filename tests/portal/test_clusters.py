"""What managed, replicated and secured clusters do."""

import json
import re
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from esrec import Recommender, personalize
from esrec.errors import AccessDenied, ConfigError, EngineError, EngineUnavailable
from tests.catalogue import ids
from tests.forwarder import Forwarder
from tests.portal.running import HTTP, running, search

BODY = {"query": {"match": {"text": "coral reef"}}}


def refusal(status, kind, reason=""):
    return {"error": {"type": kind, "reason": reason}, "status": status}


def test_shards_and_replicas_are_left_to_the_cluster_or_the_operator(forwarder, engine_url, new_index):
    def as_serverless(call, forward):
        for word in (b"number_of_", b"auto_expand", b"excludes"):
            if call.method == "PUT" and word in call.body:
                return 400, json.dumps(refusal(400, "mapper_parsing_exception", f"[{word}] is not allowed")).encode()
        return None

    forwarder.fault, managed = as_serverless, Recommender(forwarder.url, new_index)
    managed.index([{"id": "a", "title": "Coral reef"}, {"id": "b", "title": "Coral atoll"}])
    managed.record("ann", "a")
    assert ids(managed.recommend(user="ann")) == ["b"]
    Recommender(engine_url, new_index, replicas=2).reindex()
    [settings] = managed.connection.request("GET", f"/{new_index}/_settings").values()
    assert settings["settings"]["index"]["number_of_replicas"] == "2"


def test_a_429_within_an_msearch_is_retried(forwarder, stocked):
    refusals = [refusal(429, "rejected_execution_exception")] * 2

    def refuse_one(call, forward):
        if "_msearch" in call.path and refusals:
            return 200, json.dumps({"responses": [refusals.pop(), *json.loads(forward()[1])["responses"][1:]]}).encode()
        return None

    forwarder.fault = refuse_one
    assert (
        Recommender(forwarder.url, stocked.settings.index).search("coral") == stocked.search("coral") and not refusals
    )


@pytest.mark.parametrize(
    ("kind", "error", "tries"),
    [
        ("security_exception", AccessDenied, 1),
        ("illegal_argument_exception", EngineError, 1),
        ("no_shard_available_action_exception", EngineUnavailable, 7),
    ],
)
def test_an_error_within_an_mget_is_retried_only_if_it_may_pass(forwarder, stocked, monkeypatch, kind, error, tries):
    monkeypatch.setattr("esrec.engine.connection.pause", lambda attempt: None)
    forwarder.fault = lambda call, forward: (
        200,
        json.dumps({"docs": [{"error": {"type": kind, "reason": "x"}}]}).encode(),
    )
    with pytest.raises(error) as raised:
        Recommender(forwarder.url).connection.documents("any", ["a"])
    assert (raised.type, len(forwarder.calls)) == (error, tries)


def test_a_connection_closed_in_the_handshake_is_an_outage():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def hang_up():
            for _ in range(4):
                with server.accept()[0] as connection:
                    connection.recv(65536)

        threading.Thread(target=hang_up, daemon=True).start()
        with pytest.raises(EngineUnavailable):
            Recommender(f"https://127.0.0.1:{server.getsockname()[1]}").check()


def test_an_authority_with_no_key_usage_is_trusted_under_strict_defaults(engine_url, stocked, tmp_path, monkeypatch):
    """As Elasticsearch made them until April 2025, and as Python checks them from 3.13."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)

    def certificate(name, extension):
        subject, issuer = (x509.Name.from_rfc4514_string(f"CN={text}") for text in (name, "ca"))
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), 1 + len(name), now - timedelta(1), now + timedelta(1)
        )
        return (
            builder.add_extension(extension, False).sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
        )

    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    (tmp_path / "ca.pem").write_bytes(certificate("ca", x509.BasicConstraints(True, None)))
    (tmp_path / "node.pem").write_bytes(private + certificate("node", address))
    serving, usual = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context
    serving.load_cert_chain(tmp_path / "node.pem")

    def strict(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    with Forwarder(engine_url, serving) as secure:
        assert Recommender(secure.url, stocked.settings.index, ca_file=tmp_path / "ca.pem").search("coral").hits
        with pytest.raises(ConfigError, match="certificate verify failed"):
            Recommender(secure.url, stocked.settings.index).check()


@pytest.mark.slow
def test_the_proxy_personalises_again_soon_after_a_hang(forwarder, stocked):
    def is_reranked(reader=80):
        return "esrec" in search(proxy, stocked.settings.index, BODY, User=f"reader-{reader}")

    ended = threading.Event()
    with running("proxy", "--url", forwarder.url, "--index", stocked.settings.index) as (proxy, _):
        assert any(map(is_reranked, range(30, 35)))
        forwarder.fault = lambda call, forward: ended.wait(60) and None if "esrec-profiles" in call.path else None
        with ThreadPoolExecutor(24) as visitors:
            assert not any(visitors.map(is_reranked, range(24)))
        forwarder.fault, recovered = lambda call, forward: None, time.monotonic()
        while not is_reranked() and time.monotonic() < recovered + 20:
            time.sleep(0.2)
        assert time.monotonic() < recovered + 12
        ended.set()


def test_a_wrappers_look_up_ends_with_its_budget(client_classes, forwarder, stocked):
    index = stocked.settings.index
    wrapper = personalize(client_classes[0](forwarder.url), index=index, budget_ms=100)
    wrapper.search(index=index, body=BODY, weights="latest")
    forwarder.fault = lambda call, forward: time.sleep(4) if "esrec-profiles" in call.path else None
    wrapper.search(index=index, body=BODY, user="reader-1")
    started = time.monotonic()
    wrapper._reranker()._threads.shutdown()
    assert time.monotonic() - started < 2


def test_the_pages_of_a_list_go_to_the_same_replicas(client_classes, forwarder, stocked):
    def preferences(ask):
        ask(1)
        forwarder.calls.clear()
        ask(1), ask(2)
        scoring = [f"{call.path} {call.body}" for call in forwarder.calls if b"coral reef" in call.body]
        return {re.search(r'preference(=|":")([\w-]+)', text)[2] for text in scoring}

    index = stocked.settings.index
    library, wrapper = Recommender(forwarder.url, index), personalize(client_classes[0](forwarder.url), index=index)
    assert len(preferences(lambda page: library.search("coral reef", page=page))) == 1
    assert len(preferences(lambda page: wrapper.search(index=index, body=BODY | {"from": page}, weights="latest"))) == 1
    assert preferences(lambda page: wrapper.search(index=index, body=BODY, weights="latest", preference="own")) == {
        "own"
    }


def test_the_proxy_takes_a_header_that_the_engine_takes(proxy_url, engine_url):
    replies = [
        HTTP.request("GET", f"{url}/_cluster/health", headers={"cookie": "x" * 10_000})
        for url in (engine_url, proxy_url)
    ]
    assert [reply.status for reply in replies] == [200, 200]
