import socket

import pytest

from esrec.web.middleware import MAX_BODY_BYTES, MAX_URL_BYTES
from tests.web.serving import SLASHED, fault_of, ids_of


def test_search_gives_the_librarys_ranking_with_its_explanation(local, library):
    result = local.get("/v1/search", query="neural networks", weights="classics", k=5, page=2)
    expected = library.search("neural networks", weights="classics", k=5, page=2)
    assert ids_of(result) == [hit.id for hit in expected]
    assert [hit["q"] for hit in result["hits"]] == pytest.approx([hit.q for hit in expected])
    assert result["hits"][0]["criteria"]["recentness"]["weight"] == pytest.approx(-0.35)


def test_a_body_asks_the_same_as_a_url(local):
    body = {"like": ["he-2016"], "weights": {"similarity": 2, "recentness": 1}}
    by_url = local.get("/v1/related", like="he-2016", weights="similarity=2,recentness=1")
    assert ids_of(local.call("POST", "/v1/rank", body).json()) == ids_of(by_url) != []


def test_filters_narrow_the_list(local):
    hits = local.get("/v1/recommendations", year_from=1990, year_to=2005, venue=["Nature", "Science"])["hits"]
    assert {hit["article"]["venue"] for hit in hits} == {"Nature", "Science"}
    assert all(1990 <= hit["article"]["year"] <= 2005 for hit in hits)


def test_the_catalog_lists_what_a_page_needs(local):
    catalog = local.get("/v1/catalog")
    assert (catalog["articles"], catalog["years"][1]) == (201, 2023)
    assert "Nature" in catalog["venues"] and "latest" in catalog["presets"] and "authority" in catalog["criteria"]


@pytest.mark.parametrize(("name", "id"), [(SLASHED, SLASHED), ("https://doi.org/10.1007/BF02478259", "mcculloch-1943")])
def test_ids_with_slashes_work_everywhere(local, reader, name, id):
    assert local.get("/v1/article", article=name)["id"] == id
    assert len(local.get("/v1/related", like=name, k=3)["hits"]) == 3
    local.record(reader, name)
    assert [entry["id"] for entry in local.get("/v1/profile", user=reader)["library"]] == [id]


def test_a_profile_is_learned_set_exported_and_deleted(local, reader):
    local.record(reader, "jinek-2012", rating=3)
    assert {"cong-2013", "mali-2013"} <= set(ids_of(local.get("/v1/recommendations", user=reader)))

    change = {"user": reader, "weights": {"recentness": -1}, "interests": ["black holes"]}
    assert local.call("PATCH", "/v1/profile", change).json()["weights_source"] == "stated"
    cleared = local.call("PATCH", "/v1/profile", {"user": reader, "weights": {}}).json()
    assert (cleared["weights_source"], cleared["stated_interests"]) == ("learned", ["black holes"])

    [event] = local.get("/v1/profile/export", user=reader)["events"]
    assert (event["user"], event["article"], event["rating"]) == (reader, "jinek-2012", 3)
    assert local.call("DELETE", "/v1/profile", user=reader).json() == {"events": 1}
    assert local.get("/v1/profile/export", user=reader)["events"] == []


@pytest.mark.parametrize(
    ("path", "query", "fault"),
    [
        ("/v1/search", {}, (422, "query")),
        ("/v1/search", {"query": " "}, (422, "query")),
        ("/v1/search", {"query": "x" * 1001}, (422, "query")),
        ("/v1/search", {"query": "x", "k": 101}, (422, "k")),
        ("/v1/search", {"query": "x", "k": 20, "t": 10}, (422, "k")),
        ("/v1/search", {"query": "x", "v": "nan"}, (422, "v")),
        ("/v1/search", {"query": "x", "weights": "fame=1"}, (422, "weights")),
        ("/v1/search", {"query": "x", "wieghts": "latest"}, (422, "wieghts")),
        ("/v1/search", {"query": "x", "year_from": 2000, "year_to": 1990}, (422, "year_from")),
        ("/v1/search", {"query": "x" * MAX_URL_BYTES}, (414, "url")),
        ("/v1/related", {"like": "nothing/here"}, (404, "like")),
        ("/v1/article", {"article": "nothing/here"}, (404, "article")),
        ("/v1/profile", {}, (422, "user")),
        ("/v1/profile/feed", {"user": "a\0"}, (422, "user")),
    ],
)
def test_a_bad_url_is_told_which_field(local, path, query, fault):
    assert fault_of(local.call("GET", path, **query)) == fault


@pytest.mark.parametrize(
    ("path", "body", "fault"),
    [
        ("/v1/rank", b"{", (422, "body")),
        ("/v1/rank", b"[" * 100_000, (400, "body")),
        ("/v1/rank", b'{"query": "x", "like": ["he-2016"]}', (422, "query")),
        ("/v1/rank", b'{"query": "\\ud800"}', (422, "query")),
        ("/v1/rank", b'{"weights": {"similarity": NaN}}', (422, "weights")),
        ("/v1/rank", b'{"filter": {"no_such_query": {}}}', (422, "filter")),
        ("/v1/feedback", b'{"user": "u", "article": "he-2016", "rating": 4}', (422, "rating")),
        ("/v1/feedback", b'{"user": "u", "article": "he-2016", "action": "rate"}', (422, "rating")),
        ("/v1/feedback", b'{"user": "u", "article": "nothing/here"}', (404, "article")),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_told_which_field(local, path, body, fault):
    assert fault_of(local.call("POST", path, body=body)) == fault


@pytest.mark.parametrize(
    "body",
    [
        {"query": "a b " * 250, "t": 1000, "k": 100, "exclude": [str(n) for n in range(1000)]},
        {"text": "neural networks " * 6000, "like": ["he-2016"] * 500},
    ],
    ids=["lists", "text"],
)
def test_requests_at_the_limits_are_answered(local, body):
    assert local.call("POST", "/v1/rank", body).status == 200


def test_more_words_than_the_engine_takes_is_no_server_error(local):
    reply = local.call("POST", "/v1/rank", {"query": "".join(map(chr, range(0x4E00, 0x4E00 + 1000)))})
    assert reply.status == 200 or fault_of(reply) == (422, "query")


def test_a_huge_body_is_refused_before_it_is_sent(local):
    with socket.create_connection(("127.0.0.1", int(local.url.rpartition(":")[2])), timeout=10) as connection:
        connection.sendall(b"POST /v1/rank HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_unstated_length_is_limited_too(local):
    chunks = iter([b" " * MAX_BODY_BYTES, b"{}"])
    assert fault_of(local.call("POST", "/v1/rank", body=chunks)) == (413, "body")


def test_a_batch_is_recorded_in_its_order_or_not_at_all(local, reader):
    batch = [{"user": reader, "article": "he-2016", "action": action} for action in ("dismiss", "save")]
    assert fault_of(local.call("POST", "/v1/feedback", [*batch, {"user": reader, "article": "none"}])) == (
        404,
        "article",
    )
    assert fault_of(local.call("POST", "/v1/feedback", [*batch, batch[0] | {"rating": 9}])) == (422, "rating")
    assert local.get("/v1/profile", user=reader)["events"] == 0
    assert local.call("POST", "/v1/feedback", batch).status == 204
    assert local.get("/v1/search", query="residual", user=reader)["hits"][0]["feedback"]["saved"]


def test_a_library_is_paged_exported_and_withdrawn_from(local, reader):
    for article in ("he-2016", "jinek-2012"):
        local.record(reader, article)
    assert [entry["id"] for entry in local.get("/v1/library", user=reader, k=1, page=2)["entries"]] == ["he-2016"]
    assert b"TI  - Deep Residual" in local.call("GET", "/v1/library/export", user=reader, format="ris").data
    assert local.call("DELETE", "/v1/feedback", user=reader, article="he-2016").json()["events"] == 1
    assert local.get("/v1/library", user=reader)["articles"] == 1
