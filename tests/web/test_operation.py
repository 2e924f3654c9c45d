import json
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from urllib.parse import urlsplit

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from esrec.types.identity import MAX_ID_BYTES
from esrec.web.schemas import MAX_EXCLUDED
from tests.forwarder import DROP, Forwarder
from tests.web.serving import ids_of, serving

CLIENTS = 32
LOAD_SECONDS = float(os.environ.get("ESREC_LOAD_SECONDS", "5"))
MOST_GROWTH = 20 * 2**20


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.call("GET", "/metrics").data.decode())
    samples = [sample for family in families for sample in family.samples]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def memory_of(server):
    process = psutil.Process(server.pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))


@pytest.fixture(scope="module")
def wire(engine_url):
    with Forwarder(engine_url) as forwarder:
        yield forwarder


@pytest.fixture(scope="module")
def fragile(wire, library, web_home):
    """A server that was started while its engine was unreachable."""
    wire.fault = lambda call, forward: DROP
    with serving(wire.url, library, web_home) as server:
        yield server


def test_the_server_answers_503_without_its_engine_and_recovers_by_itself(fragile, wire, reader):
    def statuses():
        return [
            fragile.call("GET", "/health").status,
            fragile.call("GET", "/ready").status,
            fragile.call("GET", "/v1/search", query="neural", user=reader).status,
            fragile.call("POST", "/v1/feedback", {"user": reader, "article": "he-2016"}).status,
        ]

    for _ in ("from the start", "after it has served"):
        wire.fault = lambda call, forward: DROP
        assert statuses() == [200, 503, 503, 503]
        wire.fault = lambda call, forward: None
        assert statuses() == [200, 200, 200, 204]
    assert fragile.get("/v1/profile", user=reader)["events"] == 2
    assert metric(fragile, "esrec_fallbacks_total", reason="engine_unavailable") == 6


def test_a_partial_result_is_flagged_and_counted(fragile, wire):
    def time_out(call, forward):
        status, body = forward()
        return status, body.replace(b'"timed_out":false', b'"timed_out":true')

    wire.fault = time_out
    assert fragile.get("/v1/search", query="neural")["partial"]
    wire.fault = lambda call, forward: None
    assert not fragile.get("/v1/search", query="neural")["partial"]
    assert metric(fragile, "esrec_fallbacks_total", reason="partial") == 1


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ((400, b'{"error": {"type": "parsing_exception", "reason": "private-words"}}'), 502),
        ((404, b'{"error": {"type": "index_not_found_exception", "index": "articles"}}'), 503),
        ((200, b'{"private-words": 1}'), 500),
    ],
)
def test_an_engines_refusal_reaches_neither_the_caller_nor_the_log(fragile, wire, answer, status):
    wire.fault = lambda call, forward: answer
    reply = fragile.call("GET", "/v1/search", query="private-words", user="private-name")
    assert reply.status == status
    assert "private-" not in reply.json()["error"] + fragile.log.read_text()


def test_metrics_sum_over_the_workers(portal):
    def counts():
        searches = metric(portal, "esrec_requests_total", route="/v1/search", status="200")
        return searches, metric(portal, "esrec_stage_seconds_count", stage="retrieve")

    before = counts()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: portal.get("/v1/search", query="neural"), range(24)))
    assert counts() == (before[0] + 24, before[1] + 24)


@pytest.mark.slow
def test_many_clients_get_no_errors_and_only_their_own_replies_in_flat_memory(portal, library):
    articles = [hit.id for hit in library.search("neural networks language images", k=CLIENTS)]
    browsers = [portal.as_reader(f"load-{number}") for number in range(CLIENTS)]

    def prepare(number):
        browsers[number].call("PATCH", "/v1/profile", {"weights": {"similarity": 1, "recentness": number + 1}})
        browsers[number].record(None, articles[number])

    def browse(number, until):
        browser, rounds = browsers[number], 0
        while not rounds or time.monotonic() < until:
            for_them, found = browser.get("/v1/recommendations"), browser.get("/v1/search", query="neural")
            profile = browser.get("/v1/profile")
            for reply in (for_them, found, profile):  # each reader's weights are theirs alone
                assert reply["weights"]["similarity"] == pytest.approx(1 / (number + 2))
            assert articles[number] not in ids_of(for_them)
            assert (profile["user"], profile["library"][0]["id"]) == (f"load-{number}", articles[number])
            if rounds % 10 == 9:
                browser.record(None, articles[number], action="view")
            rounds += 1
        return 3 * rounds

    def load(seconds):
        return sum(pool.map(browse, range(CLIENTS), [time.monotonic() + seconds] * CLIENTS))

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(prepare, range(CLIENTS)))
        load(LOAD_SECONDS / 4)
        warm = memory_of(portal)
        requests = load(LOAD_SECONDS)
    print(f"{requests / LOAD_SECONDS:.0f} reads a second; {warm >> 20} MiB, then {memory_of(portal) >> 20} MiB")
    assert memory_of(portal) - warm < MOST_GROWTH


@pytest.mark.slow
def test_a_hung_engine_stalls_nothing_else_and_requests_end_by_their_deadline(fragile, wire):
    wire.fault = lambda call, forward: None
    fragile.get("/v1/search", query="neural")
    released = threading.Event()
    wire.fault = lambda call, forward: released.wait(30) and DROP
    with ThreadPoolExecutor(60) as pool:
        started = time.monotonic()
        hung = [pool.submit(fragile.call, "GET", "/v1/search", query="neural") for _ in range(60)]
        time.sleep(1)
        statuses = [fragile.call("GET", path).status for path in ("/", "/static/main.js", "/metrics", "/ready")]
        assert statuses == [200, 200, 200, 503] and time.monotonic() - started < 7
        assert {request.result().status for request in hung} == {503} and time.monotonic() - started < 15
    wire.fault = lambda call, forward: None
    released.set()
    assert fragile.get("/v1/search", query="neural")["hits"]


def test_a_long_url_that_arrives_in_pieces_is_told_its_limit(portal):
    address = urlsplit(portal.url)
    with socket.create_connection((address.hostname, address.port)) as connection:
        connection.sendall(b"GET /v1/search?query=x" + (b"&exclude=" + b"x" * MAX_ID_BYTES) * MAX_EXCLUDED)
        time.sleep(0.2)
        connection.sendall(b" HTTP/1.1\r\nHost: localhost\r\n\r\n")
        reply = HTTPResponse(connection)
        reply.begin()
        assert (reply.status, json.load(reply)["field"]) == (414, "url")
