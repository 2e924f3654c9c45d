"""Whatever order articles and events arrive in, profiles and lists come out the same."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from graphlib import TopologicalSorter

import pytest

from esrec import Event, Recommender
from tests import catalogue
from tests.catalogue import ids

DAY = datetime(2025, 1, 1, tzinfo=UTC)
ARTICLES = [article for article in catalogue.articles() if int(article["id"].split("-")[1]) < 10]
USERS = [f"u{n}" for n in range(6)]


def operations(folder):
    """By name: what to do, and the operations that must come before it."""
    chance, steps = random.Random(1), {}
    library = folder / "library.bib"
    library.write_text(
        "".join(
            f"@article{{k, title={{{a['title']}}}, doi={{10.5555/unlisted.{n}}}}}\n" for n, a in enumerate(ARTICLES[:2])
        )
    )
    for part in range(3):  # DOIs come later, and the first two articles never get one
        articles = ARTICLES[part::3]
        bare = [{key: value for key, value in article.items() if key != "doi"} for article in articles]
        steps[f"index {part}"] = (lambda r, bare=bare: r.index(bare), [])
        named = [article for article in articles if article not in ARTICLES[:2]]
        steps[f"merge {part}"] = (lambda r, named=named: r.index(named), [f"index {part}"])
    for user in [*USERS, "leaver"]:
        events = [
            Event(user, article[chance.choice(["id", "doi"])], action, time=DAY + timedelta(chance.randrange(300)))
            for article in chance.sample(ARTICLES[2:16], 7)
            for action in chance.sample(["save", "save", "view", "dismiss"], 2)
        ]
        events.append(Event(user, "opera-9", rating=3, time=DAY))
        steps[f"import {user}"] = (lambda r, events=events: r.import_events(events[::2]), [])
        steps[f"record {user}"] = (lambda r, events=events: r.record_all(events[1::2]), [])
        steps[f"visit {user}"] = (lambda r, user=user: r.recommend(user=user), ["index 0"])
    steps["bibliography"] = (lambda r: r.import_events(library, user="u0"), [])
    steps["state"] = (lambda r: r.set_profile("u1", interests=["baroque opera"]), [])
    steps["withdraw"] = (lambda r: r.withdraw("u2", "opera-9"), ["import u2", "record u2"])
    steps["erase"] = (lambda r: r.delete_profile("leaver"), ["import leaver", "record leaver"])
    steps["reindex"] = (lambda r: r.reindex(), ["index 1"])
    return steps


def outcome(engine_url, index, folder, seed):
    recommender, chance, steps = Recommender(engine_url, index), random.Random(seed), operations(folder)
    order = TopologicalSorter({name: after for name, (_, after) in steps.items()})
    order.prepare()
    ready = []
    while order.is_active():
        ready += order.get_ready()
        name = ready.pop(chance.randrange(len(ready)))
        steps[name][0](recommender)
        order.done(name)

    # As stored, before any reader's own visit can mend anything.
    stored = recommender.stores.profiles.load([*USERS, "leaver"])
    histories = [{v.article: (v.weight, v.feedback) for v in profile.history.latest()} for profile, _ in stored]
    recommender.reindex()  # the engine counts the terms of replaced documents until it merges them away
    served = Recommender(engine_url, index)
    learned = [served.export_profile(user)["learned"] for user in USERS]
    lists = [{hit.id: round(hit.q, 4) for hit in served.recommend(user=user, k=30, t=100).hits} for user in USERS]
    return histories, json.loads(json.dumps(learned), parse_float=lambda text: round(float(text), 6)), lists


@pytest.fixture(scope="module")
def expected(engine_url, index_names, tmp_path_factory):
    return outcome(engine_url, index_names(), tmp_path_factory.mktemp("order"), seed=0)


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.slow
def test_shuffled_orders_agree(expected, engine_url, new_index, tmp_path, seed):
    histories, learned, lists = outcome(engine_url, new_index, tmp_path, seed)
    assert {"graph-0", "graph-1"} <= histories[0].keys() and not histories[-1]
    for found, wanted in zip((histories, learned, lists), expected, strict=True):
        assert found == wanted


def coread_hits(engine_url, index):
    hits = Recommender(engine_url, index).recommend(user="reader-1", weights="coread=1").hits
    return {hit.article["doi"] for hit in hits if hit.criteria["coread"].indicators["overlap"]}


def test_coreading_outlives_late_articles_and_new_ids(empty, engine_url):
    by_doi = [replace(e, article=f"10.5555/{e.article.replace('-', '.')}") for e in catalogue.events()]
    empty.import_events(by_doi)
    empty.index(catalogue.articles())
    before = coread_hits(engine_url, empty.settings.index)
    assert len(before) >= 5
    renamed = [
        a | {"id": f"new-{a['id']}", "references": [f"new-{id}" for id in a["references"]]}
        for a in catalogue.articles()
    ]
    empty.reindex(renamed)
    assert len(before & coread_hits(engine_url, empty.settings.index)) >= 5


def test_a_dismissed_doi_stays_dismissed_once_an_article_takes_it(empty, monkeypatch):
    empty.index([{"id": id, "title": f"Coral reef {id}"} for id in "abc"])
    empty.record("ann", "a")
    empty.record("ann", "10.5555/b", "dismiss")
    assert "b" in ids(empty.recommend(user="ann"))
    empty.index([{"id": "b", "title": "Coral reef b", "doi": "10.5555/b"}])
    assert ids(empty.recommend(user="ann")) == ["c"]


def test_a_profile_is_rebuilt_for_its_own_articles_and_not_for_others(fresh, forwarder):
    fresh.record("ann", "coral-1")

    def rebuilt_after(change):
        fresh.index([change])
        forwarder.calls.clear()
        served = Recommender(forwarder.url, fresh.settings.index)
        served.recommend(user="ann")
        served.stores.background.wait()
        return any("esrec-profiles" in call.path and "_bulk" in call.path for call in forwarder.calls)

    assert not rebuilt_after({"title": "Reed"})
    assert rebuilt_after({"id": "coral-1", "citations": 100_000})
    assert not rebuilt_after({"title": "Moss"})
