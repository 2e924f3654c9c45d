"""What is ranked from memory costs few round trips, and never goes stale."""

import json
import time

import pytest

from esrec import Event, Recommender, personalize
from esrec.config import Settings, load_settings
from esrec.errors import UnknownArticle
from esrec.types.profile import Fit, Tuned
from tests import catalogue
from tests.catalogue import ids, topics
from tests.portal.running import hit_ids

MODEL = Settings.model_fields["embedding_model"].default
BODY = {"query": {"match": {"abstract": "coral reef"}}}
EVERYTHING = {"query": {"match_all": {}}}
KEYWORD = {"type": "keyword"}


@pytest.fixture
def no_polls(monkeypatch):
    """Leaves out the questions that a process asks by the clock, whatever its requests."""
    monkeypatch.setattr("esrec.engine.cache.SHORTEST_LIFE", 300)
    monkeypatch.setattr("esrec.portal.reranker.POLL_SECONDS", 300)
    monkeypatch.setattr("esrec.portal.reranker.MOST_LAG_SECONDS", 300)


@pytest.fixture
def portal(engine_url, new_index):
    """An index that esrec did not make, and has only been attached to."""
    fields = {name: name for name in ("id", "title", "abstract", "authors", "year", "citations", "references")}
    portal = Recommender(engine_url, new_index, fields=fields, visibility="public", t=300)
    properties = {"id": KEYWORD, "authors": KEYWORD, "references": KEYWORD}
    portal.connection.request("PUT", f"/{new_index}", {"mappings": {"properties": properties}})
    records = [({"index": {"_id": article["id"]}}, article) for article in catalogue.articles()]
    portal.connection.bulk(new_index, records, refresh="true", require_alias="false")
    return portal


@pytest.fixture
def wrapper(portal, client_classes, forwarder):
    return personalize(client_classes[0](forwarder.url), portal.settings)


def write(portal, id, **fields):
    body = {"doc": {"id": id, **fields}, "doc_as_upsert": True}
    portal.connection.request("POST", f"/{portal.settings.index}/_update/{id}", body, refresh="true")


def calls_of(ask, forwarder, stores):
    stores.background.wait()
    stores.orders.outbox.flush()
    forwarder.calls.clear()
    ask()
    return list(forwarder.calls)


def test_a_warm_wrapped_search_takes_two_round_trips_also_after_a_write(no_polls, portal, wrapper, forwarder):
    def search():
        reply = wrapper.search(index=portal.settings.index, body=BODY, user="reader-1", esrec_explain=True)
        assert all(reply["esrec"]["weights"][name] > 0 for name in ("interest", "coread", "links"))

    portal.import_events(catalogue.events())
    search()
    stores = wrapper._reranker().pipeline.stores
    assert len(calls_of(search, forwarder, stores)) == 2
    write(portal, "unrelated", title="Moss on roofs")
    assert len(calls_of(search, forwarder, stores)) == 2


def test_misses_cost_one_request_and_a_record_is_stored_when_first_seen(
    no_polls, portal, wrapper, client_classes, forwarder
):
    def calls_for(one, word):
        body, stores = {"query": {"match": {"abstract": word}}}, one._reranker().pipeline.stores
        calls = calls_of(
            lambda: one.search(index=portal.settings.index, body=body, weights="latest"), forwarder, stores
        )
        stores.background.wait()
        return [call for call in calls if call.path.partition("?")[0].endswith(("search", "_mget"))]

    calls_for(wrapper, "graph")
    assert len(calls_for(wrapper, "aria")) == 3
    portal.stores.features.refresh()
    assert {id.split("-")[0] for id in portal.stores.features.ids()} == {"graph", "opera"}

    another_process = personalize(client_classes[0](forwarder.url), portal.settings)
    calls_for(another_process, "graph")
    _, miss, _ = calls_for(another_process, "aria")
    assert miss.body.startswith(b'{"index":"esrec-features-') and miss.body.count(b"\n") == 2


def test_changed_counts_and_edited_text_are_picked_up_at_once(portal, wrapper):
    def first(**asked):
        return hit_ids(wrapper.search(index=portal.settings.index, body=EVERYTHING, **asked))[0]

    portal.record("ann", "opera-3")
    assert portal.embed().stored <= 240 and portal.embed().stored == 0
    assert "coral-5" not in (first(weights="authority=1"), first(user="ann"))
    write(portal, "coral-5", citations=10**7)
    assert first(weights="authority=1") == "coral-5"
    liked = portal.article("opera-3")
    write(portal, "graph-5", title=liked["title"], abstract=liked["abstract"], authors=liked["authors"])
    reply = wrapper.search(index=portal.settings.index, body=EVERYTHING, user="ann", weights="interest=1")
    assert set(hit_ids(reply)[:2]) == {"graph-5", "opera-3"}
    assert "opera" in portal.alvector("graph-5").content


def test_an_index_that_is_made_again_gets_new_alvectors(portal):
    assert portal.embed().stored == 240
    name = portal.settings.index
    portal.connection.request("DELETE", f"/{name}")
    records = [({"index": {"_id": a["id"]}}, a | {"title": "Moss"}) for a in catalogue.articles()]
    portal.connection.request("PUT", f"/{name}", {"mappings": {"properties": {"id": KEYWORD}}})
    portal.connection.bulk(name, records, refresh="true", require_alias="false")
    assert "moss" in Recommender(config=portal.settings).alvector("graph-0").content


def test_the_engine_decides_what_is_visible_whatever_is_in_memory(portal):
    public = Recommender(config=portal.settings, visibility={"range": {"year": {"lt": 2100}}})
    second = ids(public.recommend("coral-7"))[1]
    write(portal, second, year=2200)
    assert second not in ids(public.recommend("coral-7", k=100))
    write(portal, "coral-7", year=2200)
    with pytest.raises(UnknownArticle):
        public.recommend("coral-7")


def test_a_wrapper_follows_its_own_process_at_once_and_another_within_seconds(portal, wrapper, monkeypatch):
    def first_topic():
        reply = wrapper.search(index=portal.settings.index, body=EVERYTHING, user="ann", weights="interest=1")
        return hit_ids(reply)[0].split("-")[0]

    assert first_topic() == "graph"
    portal.record("ann", "opera-3")
    assert first_topic() == "opera"
    monkeypatch.setattr(portal.stores.profiles, "note_saved", lambda key: None)
    portal.record_all([Event("ann", "opera-3", "dismiss"), Event("ann", "coral-3", rating=3)])
    time.sleep(5)
    assert first_topic() == "coral"


@pytest.mark.parametrize("large_community", [1000, 1])
def test_an_erasure_in_another_process_reaches_others_scores(fresh, monkeypatch, large_community):
    def overlap_and_readers():
        [hit] = served.search("10.5555/opera.5", user="ann", weights="coread=1").hits
        return hit.criteria["popularity"].indicators.get("readers", 0), hit.criteria.get("coread")

    monkeypatch.setattr("esrec.engine.stores.counts.LARGE_COMMUNITY", large_community)
    others = [Event(user, id) for user in ("bo", "cy") for id in ("coral-1", "opera-5")]
    fresh.import_events([*others, Event("ann", "coral-1")])
    served = Recommender(config=fresh.settings)
    readers, coread = overlap_and_readers()
    assert readers == 2 and coread.value == 1
    monkeypatch.setattr(fresh.stores.profiles, "note_saved", lambda key: None)
    fresh.delete_profile("cy")
    time.sleep(1)
    readers, coread = overlap_and_readers()
    assert readers == 0 and coread.value == 0


def test_a_large_communitys_counts_are_stored_and_not_counted_again(forwarder, monkeypatch, fresh):
    monkeypatch.setattr("esrec.engine.stores.counts.LARGE_COMMUNITY", 10)
    fresh.import_events(catalogue.events(150))
    counted = fresh.stores.profiles.counts.get()
    loaded = Recommender(forwarder.url, fresh.settings.index).stores.profiles.counts.get()
    assert (loaded.readers, loaded.spans, loaded.year, loaded.size) == (counted.readers, counted.spans, 2025, 150)
    assert loaded.most_read(20) == counted.most_read(20)
    assert not any(b"composite" in call.body for call in forwarder.calls)


@pytest.fixture(scope="module")
def embedded(engine_url, index_names):
    recommender = Recommender(engine_url, index_names(), embedding_model=MODEL)
    recommender.index(catalogue.articles())
    recommender.import_events(catalogue.events())
    return recommender


@pytest.mark.parametrize(
    "asked",
    [
        {"like": "coral-7"},
        {"like": "10.5555/coral.7", "user": "reader-1"},
        {"text": "The bleaching of coral in a lagoon", "user": "reader-1"},
        {"user": "reader-1"},
        {"user": "reader-1", "new": True, "years": (1990, 2024)},
        {"user": "newcomer"},
        {"query": "coral reef"},
        {"query": "coral reef", "user": "reader-1"},
        {"query": "Writer coral3"},
    ],
    ids=json.dumps,
)
def test_any_other_warm_list_takes_at_most_three_round_trips(no_polls, embedded, forwarder, asked):
    served = Recommender(forwarder.url, config=embedded.settings)

    def ask():
        assert (served.search if "query" in asked else served.recommend)(**asked).hits

    ask()
    assert len(calls_of(ask, forwarder, served.stores)) <= 3


def test_the_cache_stays_within_its_limit(empty):
    empty.index({"id": f"a{n}", "title": f"Reef {' '.join(f'site{n * m}' for m in range(100))}"} for n in range(1500))
    small = Recommender(config=load_settings(empty.settings, cache_mb=1))
    assert small.search("reef", t=1500) == empty.search("reef", t=1500)
    assert 0.5e6 < small.pipeline.features.view().cache.size <= 1e6 < empty.pipeline.features.view().cache.size


def test_credentials_that_may_only_read_are_served(portal, forwarder):
    refusal = json.dumps({"error": {"type": "security_exception", "reason": "read only"}}).encode()
    forwarder.fault = lambda call, forward: (403, refusal) if call.method == "PUT" or "_bulk" in call.path else None
    reading = Recommender(forwarder.url, config=portal.settings)
    assert set(topics(reading.recommend("coral-7"))) == {"coral"}
    reading.stores.background.wait()
    assert not list(portal.stores.features.ids())


def test_anonymous_visitors_in_an_experiment_get_the_tuned_weights(portal, client_classes, engine_url):
    portal.stores.profiles.save_defaults(Tuned({"search": Fit({"authority": 50}, 1)}))
    portal.experiments.start("tuned")
    wrapper = personalize(client_classes[0](engine_url), portal.settings)
    report = wrapper.search(index=portal.settings.index, body=BODY, visitor="v1", esrec_explain=True)["esrec"]
    assert report["weights_source"] == "tuned" and report["weights"]["authority"] > 0.9


def test_a_feature_index_that_cannot_answer_costs_no_search_its_order(portal, wrapper):
    portal.embed()
    [name] = portal.connection.request("GET", f"/{portal.stores.features.alias}/_alias")
    portal.connection.request("POST", f"/{name}/_close")
    reply = wrapper.search(index=portal.settings.index, body=BODY, weights="recentness=1")
    assert reply["esrec"]["reranked"] and int(hit_ids(reply)[0].split("-")[1]) > 70
    portal.connection.request("POST", f"/{name}/_open")
