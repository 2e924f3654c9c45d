import json
import os
import random
import threading
import time

import pytest

from esrec import Recommender, personalize
from esrec.errors import InvalidRequest
from tests.catalogue import TOPICS, ids
from tests.portal.running import HTTP, hit_ids, running, search

BODY = {"query": {"match": {"text": "coral reef"}}}


def logged(recommender):
    return recommender.export_profile("ann")["impressions"]


@pytest.mark.parametrize(
    ("control", "treatment", "winner"), [("engine", "latest", "treatment"), ("latest", "classics", "control")]
)
def test_the_ranking_that_readers_prefer_wins_through_the_proxy(
    fresh, cli, engine_url, tmp_path, control, treatment, winner
):
    """They look less far down the list, and click on what is recent."""
    chance, index, clicks = random.Random(1), fresh.settings.index, []
    cli("experiment", "start", "trial", "--control", control, "--treatment", treatment)
    assert "too early to say" in cli("experiment", "report", "trial").output
    with running("proxy", "--url", engine_url, "--index", index, env=os.environ | {"ESREC_BUDGET_MS": "20000"}) as (
        proxy,
        _,
    ):
        for reader in range(60):
            for words in chance.sample(TOPICS["coral"].split(), 2):
                reply = search(proxy, index, {"query": {"match": {"text": words}}}, User=f"r{reader}")
                for place, hit in enumerate(reply["hits"]["hits"], 1):
                    if chance.random() < place**-0.5 * (0.8 if hit["_source"]["year"] > 2015 else 0.1):
                        clicks.append((reply["esrec"]["request"], f"r{reader}", [hit["_id"]]))
    for click in clicks:
        fresh.stores.impressions.click(*click, is_logging=False)
    report = json.loads(cli("experiment", "report", "trial", "--json", "--plot", "trial.svg").stdout)
    assert (report["winner"], report["readers"], report["lists"]) == (winner, 60, 120)
    assert sum(report["clicks"].values()) == len(clicks) == sum(row["clicks"] for row in report["positions"])
    assert "Click-through" in (tmp_path / "trial.svg").read_text()
    assert f"The {winner} wins" in cli("experiment", "stop", "trial").output


def test_lists_are_logged_only_in_an_experiment_and_are_no_reading(fresh):
    before = fresh.search("coral", user="ann")
    fresh.record("ann", before.hits[0].id, "view", request=before.request)
    assert logged(fresh) == [] and before.request != fresh.search("coral", user="ann").request

    fresh.experiments.start("trial", "engine", "classics")
    pages = [fresh.search("coral", user="ann", page=page) for page in range(1, 9)]
    assert len({id for page in pages for id in ids(page)}) == 80 and fresh.search("coral", user="ann") == pages[0]
    assert fresh.profile("ann").events == 1
    fresh.record("ann", pages[1].hits[2].article["doi"], "view", request=pages[1].request)
    fresh.record("ann", pages[1].hits[3].id, "dismiss", request=pages[1].request)
    fresh.record("ann", "opera-1", "view", request=pages[1].request)
    fresh.record("bo", pages[1].hits[4].id, "view", request=pages[1].request)
    *lists, click = logged(fresh)
    assert (lists[1]["query_id"], lists[1]["query_response_hit_ids"]) == (pages[1].request, ids(pages[1]))
    assert click["event_attributes"] == {"object": {"object_id": pages[1].hits[2].id}, "position": {"ordinal": 13}}
    assert sum(fresh.experiments.report("trial").clicks.values()) == 1

    fresh.experiments.stop("trial")
    fresh.search("coral", user="ann")
    assert len(logged(fresh)) == 10


def test_whoever_has_weights_of_their_own_is_left_out(fresh):
    fresh.set_profile("bo", weights="latest")
    asks = [{"user": "ann", "weights": "popular"}, {"user": "bo"}, {}]
    usual = [fresh.search("coral", **ask) for ask in asks]
    fresh.experiments.start("trial", "engine", "classics")
    assert [fresh.search("coral", **ask) for ask in asks] == usual and fresh.experiments.report("trial").lists == 0
    shown = fresh.search("coral", visitor="visit-1")
    fresh.click(shown.request, shown.hits[0].id)
    assert sum(fresh.experiments.report("trial").clicks.values()) == 1
    for name, control, message in (
        ("trial", "engine", "already"),
        ("other", "engine", "stop it first"),
        ("x", "fame=1", "fame"),
    ):
        with pytest.raises(InvalidRequest, match=message):
            fresh.experiments.start(name, control)


def test_impressions_are_written_off_the_requests_path_and_erased_with_their_reader(fresh, forwarder, client_classes):
    fresh.experiments.start("trial")
    wrapper = personalize(client_classes[0](forwarder.url), index=fresh.settings.index)
    wrapper.search(index=fresh.settings.index, body=BODY, user="ann")
    wrapper._reranker().finish()
    assert len(logged(fresh)) == 1

    erased = threading.Event()
    forwarder.fault = lambda call, forward: erased.wait(30) and None if "_bulk" in call.path else None
    started = time.monotonic()
    assert wrapper.search(index=fresh.settings.index, body=BODY, user="ann")["esrec"]["request"]
    assert time.monotonic() - started < 5
    fresh.delete_profile("ann")
    erased.set()
    wrapper._reranker().finish()
    assert logged(fresh) == []


def test_impressions_expire_and_a_stopped_report_stays(fresh):
    fresh.experiments.start("trial")
    shown = fresh.search("coral", user="ann")
    fresh.record("ann", shown.hits[0].id, "view", request=shown.request)
    report = fresh.experiments.stop("trial")
    assert Recommender(config=fresh.settings, impression_days=1e-8).experiments.report("trial") == report
    assert fresh.connection.count(f"esrec-impressions-{fresh.settings.index}") == 0 and report.lists == 1


def test_they_can_be_kept_without_an_experiment(fresh):
    keeping = Recommender(config=fresh.settings, keep_impressions=True)
    assert keeping.search("coral", user="ann").request == logged(keeping)[0]["query_id"]


def test_the_proxy_names_the_request_in_a_header(proxy_url, stocked):
    reply = HTTP.request(
        "POST", f"{proxy_url}/{stocked.settings.index}/_search", json=BODY, headers={"X-Esrec-Weights": "latest"}
    )
    assert reply.headers["X-Esrec-Request"] == reply.json()["esrec"]["request"]


def test_a_portals_ubi_events_become_feedback(fresh, cli, tmp_path, new_index):
    def event(action, article, **who):
        attributes = {"object": {"object_id": article}, "position": {"ordinal": 1}}
        return {"action_name": action, "timestamp": "2026-03-01T10:00:00Z", "event_attributes": attributes, **who}

    events = [
        event("click", "coral-1", user_id="ann", client_id="browser"),
        event("add_to_cart", "10.5555/coral.2", client_id="bo"),
        event("impression", "coral-3", user_id="ann"),
        {"action_name": "on_search", "client_id": "bo", "timestamp": 1772359200000},
    ]
    (tmp_path / "ubi.jsonl").write_text("\n".join(map(json.dumps, events)))
    assert "Skipped 2" in cli("feedback", "import", "ubi.jsonl").output
    assert [(e.id, e.action) for user in ("ann", "bo") for e in fresh.profile(user).library] == [
        ("coral-1", "view"),
        ("coral-2", "save"),
    ]
    fresh.connection.bulk(
        f"{new_index}-ubi", [({"index": {}}, e) for e in events], refresh="true", require_alias="false"
    )
    assert (
        "0 new events for 2 readers; 2 already stored" in cli("feedback", "import", "--ubi", f"{new_index}-ubi").output
    )


def test_a_click_between_pages_repeats_and_skips_nothing(fresh, client):
    fresh.experiments.start("trial")
    wrapper, index = personalize(client, index=fresh.settings.index), fresh.settings.index

    def wrapped(user, page):
        reply = wrapper.search(index=index, body=BODY | {"from": 20 * page, "size": 20}, user=user)
        return hit_ids(reply), reply["esrec"]["request"]

    def direct(user, page):
        result = fresh.search("coral reef", user=user, k=20, page=page + 1)
        return ids(result), result.request

    for user, ask in (("ann", wrapped), ("bo", direct)):
        shown = set()
        for page in range(4):
            hits, request = ask(user, page)
            shown.update(hits)
            fresh.record(user, hits[7], request=request)
        assert len(shown) == 80


def test_anonymous_visitors_take_part_through_the_proxy_only_during_an_experiment(
    fresh, engine_url, proxy_url, stocked
):
    assert "esrec" not in search(proxy_url, stocked.settings.index, BODY, Visitor="visit-1")
    fresh.experiments.start("trial")
    with running("proxy", "--url", engine_url, "--index", fresh.settings.index) as (proxy, _):
        reply = search(proxy, fresh.settings.index, BODY, Visitor="visit-1")
        fresh.click(reply["esrec"]["request"], hit_ids(reply)[0])
    stopped = fresh.experiments.stop("trial")
    fresh.click(reply["esrec"]["request"], hit_ids(reply)[1])
    assert sum(stopped.clicks.values()) == 1 and fresh.experiments.report("trial") == stopped


def test_a_log_that_fails_costs_no_feedback_and_an_export_names_no_hidden_record(fresh):
    fresh.experiments.start("trial")
    shown = fresh.search("coral", user="ann")
    fresh.record("ann", shown.hits[0].id, request=shown.request)
    hiding = Recommender(config=fresh.settings, visibility={"bool": {"must_not": {"term": {"id": shown.hits[0].id}}}})
    assert f'"{shown.hits[0].id}"' not in json.dumps(logged(hiding)) and len(logged(hiding)) == 2
    fresh.connection.request("PUT", f"/esrec-impressions-{fresh.settings.index}/_block/write")
    fresh.record("ann", shown.hits[1].id, request=shown.request)
    assert fresh.profile("ann").articles == 2


def test_an_anonymous_click_waits_for_its_list_without_holding_up_the_caller(fresh, monkeypatch):
    fresh.experiments.start("trial")
    monkeypatch.setattr(fresh.stores.impressions.outbox, "_seconds", 300)
    result, other = fresh.search("coral", visitor="v"), Recommender(config=fresh.settings)
    for request in (result.request, "no such list"):
        other.click(request, result.hits[0].id)
    fresh.stores.impressions.outbox.flush()
    time.sleep(3)
    assert sum(other.experiments.report("trial").clicks.values()) == 1
    assert fresh.connection.count(f"esrec-impressions-{fresh.settings.index}") == 2
