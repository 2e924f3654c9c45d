"""A walk through a list's pages shows each hit once, whatever is clicked and whatever fails."""

import json

import pytest

from esrec import Event, Recommender, personalize
from esrec.engine.stores import orders
from tests.catalogue import ids
from tests.portal.running import hit_ids, running, search

QUERY = {"match": {"text": "graph reef aria"}}
WITH_TIES = {"bool": {"should": [{"constant_score": {"filter": {"term": {"venue": "Journal A"}}}}, {"match_all": {}}]}}


@pytest.fixture
def wrapper(fresh, client_classes, forwarder):
    fresh.record("ann", "graph-1")
    return personalize(client_classes[0](forwarder.url, max_retries=0), fresh.settings)


def as_another_process(stores):
    stores.orders.outbox.flush()
    orders._remembered.drop_where(lambda order: True)


def walk(page_of, after_page=lambda number, shown: None):
    shown, number = [], 1
    while page := page_of(number):
        after_page(number, page)
        shown, number = shown + page, number + 1
    return shown


def pages_of(wrapper, fresh):
    def page_of(number):
        body = {"query": QUERY, "from": 30 * (number - 1), "size": 30}
        return hit_ids(wrapper.search(index=fresh.settings.index, body=body, user="ann"))

    return page_of


@pytest.mark.parametrize("interface", ["wrapper", "search", "list", "related"])
def test_clicks_change_no_later_page_in_any_process(fresh, wrapper, interface):
    page_of = {
        "wrapper": pages_of(wrapper, fresh),
        "search": lambda number: ids(fresh.search("graph reef aria", user="ann", page=number, k=30)),
        "list": lambda number: ids(fresh.recommend(user="ann", page=number, k=30)),
        "related": lambda number: ids(fresh.recommend("coral-1", user="ann", page=number, k=30)),
    }[interface]
    undisturbed = walk(page_of)

    def click(number, page):
        fresh.record_all([Event("ann", id, rating=3) for id in page[-3:]])
        as_another_process(wrapper._reranker().pipeline.stores if interface == "wrapper" else fresh.stores)

    assert walk(page_of, click) == undisturbed and len(undisturbed) == len(set(undisturbed)) > 60
    assert page_of(1) != undisturbed[:30]


@pytest.mark.parametrize("failing_page", [1, 2, 4])
def test_one_fallback_makes_no_page_repeat_or_skip(fresh, wrapper, forwarder, engine_url, failing_page):
    def page_of(number):
        is_failing = number == failing_page
        forwarder.fault = lambda call, forward: (429, b"{}") if is_failing and b"docvalue_f" in call.body else None
        return pages_of(wrapper, fresh)(number)

    engines = hit_ids(search(engine_url, fresh.settings.index, {"query": QUERY, "size": 300}))
    undisturbed = walk(pages_of(wrapper, fresh))
    assert undisturbed != engines and sorted(undisturbed) == sorted(engines)
    shown = walk(page_of, lambda *_: as_another_process(wrapper._reranker().pipeline.stores))
    assert shown == (engines if failing_page == 1 else undisturbed)
    assert wrapper.esrec_counts["fallbacks"] == 1


def test_a_record_that_goes_or_comes_between_pages_moves_no_other(fresh, wrapper):
    page_of = pages_of(wrapper, fresh)
    first, second = page_of(1), page_of(2)
    fresh.remove(first[0])
    assert page_of(2) == second


@pytest.mark.parametrize("size", [7, 25])
@pytest.mark.parametrize("query", [QUERY, WITH_TIES])
@pytest.mark.parametrize("sort", [["_score", "id"], [{"language": "desc"}, "_score", {"id": "desc"}]])
def test_a_search_after_walk_shows_what_numbered_pages_do(stocked, client, engine_url, query, sort, size):
    index, body = stocked.settings.index, {"query": query, "sort": sort}
    es = personalize(client, index=index).bind("reader-1")

    def by_cursor(first, later):
        hits = page = first.search(index=index, body=body | {"size": size})["hits"]["hits"]
        while page := later.search(index=index, body=body | {"size": size, "search_after": page[-1]["sort"]})["hits"][
            "hits"
        ]:
            hits = hits + page
            orders._remembered.drop_where(lambda order: True)  # the cursor alone is enough
        return [hit["_id"] for hit in hits]

    engines, personal = (hit_ids(one.search(index=index, body=body | {"size": 300})) for one in (client, es))
    assert by_cursor(es, es) == personal != engines
    assert by_cursor(client, es) == engines


def test_the_proxy_keeps_to_the_wrappers_order_also_when_it_falls_back(fresh, wrapper, forwarder):
    undisturbed = walk(pages_of(wrapper, fresh))
    as_another_process(wrapper._reranker().pipeline.stores)
    fresh.record("ann", "opera-1", rating=3)
    body, index = {"query": QUERY, "from": 30, "size": 30}, fresh.settings.index
    with running("proxy", "--url", forwarder.url, "--index", index) as (proxy, _):
        assert hit_ids(search(proxy, index, body, User="ann")) == undisturbed[30:60]
        forwarder.fault = lambda call, forward: (500, b"{}") if b"docvalue_fields" in call.body else None
        assert hit_ids(search(proxy, index, body, User="ann")) == undisturbed[30:60]


def test_orders_are_erased_and_expire(fresh, monkeypatch):
    def holders():
        alias = f"esrec-orders-{fresh.settings.index}"
        fresh.stores.orders.outbox.flush()
        fresh.connection.refresh(alias)
        stored = [hit["_source"] for hit in fresh.connection.scan(alias, {})]
        assert "bleaching" not in json.dumps(stored)
        return sorted(order["user"] for order in stored)

    for user in ("ann", "bo"):
        fresh.search("bleaching", user=user)
    assert holders() == ["ann", "bo"]
    fresh.search("tide", user="ann")
    Recommender(config=fresh.settings).delete_profile("ann")
    assert holders() == ["bo"]
    monkeypatch.setattr(orders, "LIFE_SECONDS", 0)
    monkeypatch.setattr(fresh.stores.orders, "_next_expiry", 0)
    fresh.search("tide", user="cy")
    assert holders() == []
