import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from statistics import mean

import pytest

from esrec import Event, Recommender
from tests import catalogue
from tests.catalogue import ids, topics


def saves(user, topic, numbers):
    return [Event(user, f"{topic}-{number}") for number in numbers]


def test_the_next_recommendation_reflects_a_record(fresh, engine_url):
    other_process = Recommender(engine_url, fresh.settings.index)
    assert "most read, most cited and newest" in other_process.recommend(user="ann").notes[-1]
    fresh.record("ann", "https://doi.org/10.5555/OPERA.3")
    first = other_process.recommend(user="ann")
    assert topics(first) == ["opera"] * 10 and "opera-3" not in ids(first)
    fresh.record("ann", first.hits[0].id, "view", seconds=30)
    assert first.hits[0].id not in ids(other_process.recommend(user="ann", k=100))


def test_a_new_reader_gets_what_others_read_and_cite(stocked):
    result = stocked.recommend(user="newcomer")
    assert len(result.hits) == 10 and "similarity" not in result.weights
    assert mean(hit.article["year"] for hit in result.hits) > 2015
    assert mean(hit.criteria["popularity"].indicators["readers"] for hit in result.hits) > 900 / 240


def test_one_reader_does_not_make_an_article_the_most_popular(fresh):
    least = fresh.search("coral", weights={"popularity": -1}).hits[0].id
    fresh.record("ann", least)
    assert least not in ids(fresh.search("coral", weights={"popularity": 1}, k=30))


def test_importing_twice_changes_nothing(fresh):
    events = [*catalogue.events(10), Event("reader-1", "10.5555/later")]
    first, before = fresh.import_events(events), fresh.export_profile("reader-1")
    second = fresh.import_events(events)
    assert (first.added, first.unindexed, first.readers, second.added, second.repeated) == (101, 1, 10, 0, 101)
    assert fresh.export_profile("reader-1") == before


def test_events_count_once_their_article_arrives(empty):
    empty.record("ann", "DOI:10.5555/coral.3")
    empty.index(catalogue.articles())
    result = empty.recommend(user="ann", k=100)
    assert set(topics(result)[:10]) == {"coral"} and "coral-3" not in ids(result)


@pytest.mark.parametrize("learner", ["fitted", "history", "rocchio", "widrow-hoff"])
def test_two_unrelated_interests_both_show(fresh, engine_url, learner):
    recommender = Recommender(engine_url, fresh.settings.index, learner=learner)
    recommender.import_events(saves("ann", "coral", range(30, 46)) + saves("ann", "opera", range(36, 40)))
    result = recommender.recommend(user="ann")
    assert set(topics(result)) == {"coral", "opera"}
    assert result.weights_source == "learned"


def test_two_interests_both_show_among_other_readers(fresh):
    fresh.import_events(
        catalogue.events() + saves("ann", "coral", range(0, 45, 5)) + saves("ann", "opera", range(30, 45, 5))
    )
    assert set(topics(fresh.recommend(user="ann"))) == {"coral", "opera"}


def test_a_dislike_demotes_its_like_but_keeps_the_topic(fresh):
    fresh.import_events(saves("ann", "coral", range(6)))

    def odd_ones():
        result = fresh.recommend(user="ann", weights="content", k=20)
        assert set(topics(result)) == {"coral"}
        return [id for id in ids(result) if int(id.split("-")[1]) % 2]

    before = odd_ones()
    fresh.record("ann", before[0], rating=1)
    after = odd_ones()
    assert before[0] not in after and len(after) < len(before) - 1
    fresh.record_all([Event("ann", id, rating=1) for id in after[:2]])
    assert len(odd_ones()) < len(before) / 2


def test_weights_lean_towards_what_a_reader_reads(fresh):
    fresh.import_events(saves("historian", "graph", range(25)) + saves("scout", "graph", range(55, 80)))
    assert fresh.profile("historian").weights["recentness"] < fresh.profile("scout").weights["recentness"] - 0.05


def test_stated_weights_and_interests_outlast_learning(fresh):
    fresh.set_profile("ann", weights="similarity=1,recentness=-3", interests=["baroque opera"])
    assert topics(fresh.recommend(user="ann")) == ["opera"] * 10
    fresh.record("ann", "coral-79")
    result = fresh.recommend(user="ann")
    assert (result.weights["recentness"], result.weights_source) == (-0.75, "stated")
    assert set(topics(result)) == {"coral", "opera"}
    fresh.set_profile("ann", weights={})
    assert (fresh.profile("ann").weights_source, fresh.profile("ann").stated_interests) == (
        "learned",
        ["baroque opera"],
    )


def test_coreading_needs_two_other_readers_and_ends_with_a_deletion(fresh, engine_url):
    def coread():
        hits = Recommender(engine_url, fresh.settings.index).recommend(user="ann", k=100).hits
        assert "other-" not in json.dumps([hit.article for hit in hits]) + repr(hits)
        return {hit.id for hit in hits if "coread" in hit.criteria and hit.criteria["coread"].indicators["overlap"]}

    fresh.import_events(saves("ann", "coral", [1]) + saves("other-1", "coral", [1]) + saves("other-1", "opera", [5]))
    assert coread() == set()
    fresh.import_events(saves("other-2", "coral", [1]) + saves("other-2", "opera", [5]))
    assert coread() == {"opera-5"}
    assert fresh.delete_profile("other-2") == 2
    assert coread() == set()
    assert fresh.export_profile("other-2")["events"] == []
    everything = fresh.connection.search(f"esrec-*-{fresh.settings.index}", {"size": 100})
    assert "other-1" in json.dumps(everything) and "other-2" not in json.dumps(everything)


BY_COREADING = {"similarity": 1, "coread": 1}


def test_coreading_finds_a_readers_circle(stocked):
    circle = Counter(
        int(id.split("-")[1]) % 5 for id in ids(stocked.recommend(user="reader-4", k=6, weights=BY_COREADING))
    )
    assert circle[1] >= 5


def test_coreading_leaves_a_new_unread_article_a_place_in_the_top_ten(fresh):
    fresh.import_events(catalogue.events() + saves("ann", "coral", [0, 6, 12, 18]))
    read = [article for article in catalogue.articles() if article["id"] in ("coral-0", "coral-6", "coral-12")]
    fresh.index([{"id": "new", "title": "Coral news", "abstract": " ".join(a["abstract"] for a in read), "year": 2025}])
    [hit] = [hit for hit in fresh.recommend(user="ann", weights=BY_COREADING).hits if hit.id == "new"]
    assert hit.criteria["coread"].missing


def test_a_library_of_5000_articles(empty):
    empty.index({"id": f"a{n}", "title": f"Reef survey site{n % 50} year{n % 7}"} for n in range(5020))
    empty.import_events(Event("ann", f"a{n}") for n in range(5000))
    empty.record("ann", "a5000")
    assert sorted(ids(empty.recommend(user="ann", k=50))) == [f"a{n}" for n in range(5001, 5020)]


def test_a_bibliography_becomes_a_profile(fresh, tmp_path):
    known = catalogue.articles()[81]
    library = tmp_path / "library.bib"
    library.write_text(
        "@article{a, title={Another spelling}, doi={https://doi.org/10.5555/CORAL.0}}\n"
        f"@article{{b, title={{{known['title'].upper()}}}, year={known['year']}}}\n"
        "@book{c, title={Baroque opera: aria, libretto and chorus}}\n"
    )
    report = fresh.import_events(library, user="ann")
    assert (report.added, report.unindexed) == (3, 1)
    assert {"coral-0", "coral-1"} < {entry.id for entry in fresh.profile("ann").library}
    assert set(topics(fresh.recommend(user="ann"))) == {"coral", "opera"}
    assert fresh.import_events(library, user="ann").added == 0


def test_export_holds_every_event(fresh):
    fresh.record("ann/é", "coral-1", rating=2, time=datetime(2025, 3, 1, 12, tzinfo=UTC))
    event = {"user": "ann/é", "article": "coral-1", "action": "rate", "rating": 2, "time": "2025-03-01T12:00:00+00:00"}
    assert fresh.export_profile("ann/é")["events"] == [event]


@pytest.mark.slow
def test_16_processes_record_for_one_reader(fresh, engine_url):
    code = (
        "import sys; from esrec import Recommender; r = Recommender(*sys.argv[1:3]); print(flush=True); input()\n"
        "for n in range(4): r.record('ann', f'coral-{4 * int(sys.argv[3]) + n}')"
    )
    command = [sys.executable, "-c", code, engine_url, fresh.settings.index]
    writers = [subprocess.Popen([*command, str(n)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for n in range(16)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 16
    exported, expected = fresh.export_profile("ann"), {f"coral-{n}" for n in range(64)}
    assert len(exported["events"]) == 64
    assert {verdict["article"] for verdict in exported["learned"]["history"]} == expected


def test_readers_are_counted_past_any_one_page_of_pairs(stocked, monkeypatch):
    monkeypatch.setattr("esrec.engine.connection.VALUES_PER_PAGE", 7)
    counts = Recommender(config=stocked.settings).stores.profiles.counts.get()
    assert counts.readers == Counter(event.article for event in catalogue.events())


def test_every_engine_finds_neighbours_by_the_weight_that_they_share(fresh):
    shelves = {"ann": ["coral-1", "coral-2"], "bo": ["coral-1", "graph-1", "graph-2"], "cy": ["coral-2"]}
    fresh.import_events([Event(user, article) for user, shelf in shelves.items() for article in shelf])
    search = fresh.stores.profiles.neighbours_search({"coral-1": 1.0, "coral-2": 0.5, "graph-1": -1.0}, None)
    [reply] = fresh.connection.searches([search])
    assert [hit["_score"] for hit in reply["hits"]["hits"]] == [1.5, 1.0, 0.5]
