import asyncio
import json
import time
from importlib import import_module

import pytest

from esrec import Recommender, personalize
from tests import catalogue
from tests.catalogue import ids
from tests.portal.running import hit_ids

BODY = {"query": {"match": {"text": "coral reef"}}}


@pytest.fixture
def index(stocked):
    return stocked.settings.index


def years(reply):
    return [hit["_source"]["year"] for hit in reply["hits"]["hits"]]


def test_weights_reorder_and_the_reply_keeps_its_type(client, index):
    wrapper, direct = personalize(client, index=index), client.search(index=index, body=BODY)
    reply = wrapper.search(index=index, body=BODY, weights={"recentness": 1})
    assert type(reply) is type(direct)
    assert years(reply) == [2024, 2024, 2023, 2023, 2022, 2022, 2021, 2021, 2020, 2020]
    assert hit_ids(wrapper.search(index=index, body=BODY)) == hit_ids(direct)
    assert wrapper.count(index=index)["count"] == 240


def test_a_serialised_body_and_no_body(client, index):
    wrapper = personalize(client, index=index, t=300)
    assert years(wrapper.search(index=index, q="coral", weights="recentness=-1"))[0] == 1985
    assert years(wrapper.search(index=index, body=json.dumps(BODY), weights="recentness=-1"))[0] == 1985


def test_a_reader_is_explained_on_request(client, index):
    reply = personalize(client, index=index).search(index=index, body=BODY, user="reader-1", esrec_explain=True)
    assert [hit["id"] for hit in reply["esrec"]["hits"]] == hit_ids(reply)
    assert reply["esrec"]["weights"]["coread"] > 0
    assert sum(int(id.split("-")[1]) % 5 == 0 for id in hit_ids(reply)) >= 5  # the reader's circle
    assert "reader-" not in json.dumps(reply["esrec"])


def test_async_gives_the_same(client, client_classes, engine_url, index):
    async def searched():
        async with personalize(client_classes[1](engine_url), index=index) as wrapper:
            assert (await wrapper.count(index=index))["count"] == 240
            return await wrapper.search(index=index, body=BODY, user="reader-1", esrec_explain=True)

    reply = asyncio.run(searched())
    assert reply["esrec"]["reranked"]
    assert hit_ids(reply) == hit_ids(personalize(client, index=index).search(index=index, body=BODY, user="reader-1"))


def test_the_dsl_with_a_bound_wrapper(client, index, is_elasticsearch):
    search = import_module("elasticsearch.dsl" if is_elasticsearch else "opensearchpy").Search
    bound = personalize(client, index=index).bind(weights="recentness=-1")
    assert [hit.year for hit in search(using=bound, index=index).query("match", text="coral")[:3].execute()] == [
        1985,
        1985,
        1986,
    ]
    assert len(list(search(using=bound, index=index).scan())) == 240


def test_recommender_takes_the_client(client, stocked, new_index):
    assert ids(Recommender(client, stocked.settings.index).recommend(user="reader-1")) == ids(
        stocked.recommend(user="reader-1")
    )
    own = Recommender(client, new_index)
    assert own.index([{"id": "a", "title": "Coral reef"}, {"id": "b", "title": "Coral atoll"}]).added == 2
    own.record("me", "a")
    assert ids(own.recommend(user="me")) == ["b"]


def test_the_engines_errors_arrive_unchanged(client, index):
    bad = {"query": {"no_such_query": {}}}
    with pytest.raises(Exception, match="no_such_query") as direct:
        client.search(index=index, body=bad)
    wrapper = personalize(client, index=index)
    for _ in range(8):
        with pytest.raises(direct.type) as wrapped:
            wrapper.search(index=index, body=bad, weights="latest")
    assert str(wrapped.value) == str(direct.value)
    assert wrapper.esrec_counts == {"passed": 8}


def test_bad_weights_give_the_engines_order(client, index, caplog):
    wrapper = personalize(client, index=index)
    reply = wrapper.search(index=index, body=BODY, weights={"fame": 1}, esrec_explain=True)
    assert hit_ids(reply) == hit_ids(client.search(index=index, body=BODY))
    assert "Unknown criterion 'fame'" in reply["esrec"]["reason"]
    assert wrapper.esrec_counts["fallbacks"] == 1
    assert "Unknown criterion" in caplog.text


def test_a_slow_profile_gives_the_engines_order_in_time(client, client_classes, forwarder, index):
    wrapper = personalize(client_classes[0](forwarder.url), index=index, budget_ms=50)
    assert not forwarder.calls  # a server may still fork
    wrapper.search(index=index, body=BODY, weights="latest")
    forwarder.fault = lambda call, forward: time.sleep(3) if "esrec-profiles" in call.path else None
    started = time.monotonic()
    reply = wrapper.search(index=index, body=BODY, user="reader-1", esrec_explain=True)
    assert time.monotonic() - started < 2
    assert "50 ms" in reply["esrec"]["reason"]
    assert hit_ids(reply) == hit_ids(client.search(index=index, body=BODY))


def test_repeated_failures_cause_no_retry_storm(client, client_classes, forwarder, index):
    wrapper = personalize(client_classes[0](forwarder.url), index=index)
    wrapper.search(index=index, body=BODY, weights="latest")
    forwarder.fault = lambda call, forward: (500, b"{}") if b"docvalue_fields" in call.body else None
    forwarder.calls.clear()
    replies = [wrapper.search(index=index, body=BODY, weights="latest") for _ in range(30)]
    assert {tuple(hit_ids(reply)) for reply in replies} == {tuple(hit_ids(client.search(index=index, body=BODY)))}
    assert len(forwarder.calls) <= 30 + 8
    assert wrapper.esrec_counts == {"reranked": 1, "fallbacks": 30}


def test_partial_results_stay_flagged(client_classes, forwarder, index):
    wrapper = personalize(client_classes[0](forwarder.url), index=index)
    forwarder.fault = lambda call, forward: (200, forward()[1].replace(b'"timed_out":false', b'"timed_out":true'))
    assert wrapper.search(index=index, body=BODY, weights="latest")["timed_out"]
    forwarder.fault = lambda call, forward: None
    assert not wrapper.search(index=index, body=BODY, weights="latest")["timed_out"]


def test_an_exact_title_comes_first_as_in_the_library(client, index, stocked):
    wrapper = personalize(client, index=index)
    for article in catalogue.articles()[80:160:8]:
        body = {"query": {"bool": {"must": [{"match": {"abstract": article["title"]}}]}}}
        assert hit_ids(wrapper.search(index=index, body=body, user="reader-1"))[0] == article["id"]


def test_bind_keeps_what_it_is_not_given(client, index):
    bound = personalize(client, index=index, weights="recentness=-1").bind(user="reader-1")
    assert years(bound.search(index=index, body=BODY))[:2] == [1985, 1985]


def test_msearch_gives_what_each_search_gives(client, client_classes, engine_url, index):
    bodies = [BODY, BODY | {"from": 10}, BODY | {"sort": ["year"]}]
    lines = [line for body in bodies for line in ({}, body)]
    bound = personalize(client, index=index).bind(user="reader-2")

    async def searched():
        async with personalize(client_classes[1](engine_url), index=index) as wrapper:
            return await wrapper.msearch(index=index, body=lines, user="reader-2")

    singles = [hit_ids(bound.search(index=index, body=body)) for body in bodies]
    for reply in (bound.msearch(index=index, body=lines), asyncio.run(searched())):
        assert list(map(hit_ids, reply["responses"])) == singles
    assert singles[0] != hit_ids(client.search(index=index, body=BODY))


def test_a_busy_engine_does_not_end_the_quick_way_to_a_page(client_classes, forwarder, index):
    wrapper = personalize(client_classes[0](forwarder.url, max_retries=0), index=index)
    for fault in (None, (429, b"{}"), None):
        forwarder.fault = lambda call, forward, fault=fault: fault if call.path.startswith(f"/{index}/_mget") else None
        forwarder.calls.clear()
        assert wrapper.search(index=index, body=BODY, weights="latest")["esrec"]["reranked"]
        assert any(call.path.startswith(f"/{index}/_mget") for call in forwarder.calls)
