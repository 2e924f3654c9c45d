"""Test several writers, lost replies, and changes that are small beside the catalogue."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from esrec import Recommender
from esrec.engine.lock import WriteLock
from esrec.errors import EngineError, IndexBusy, RebuildRefused
from esrec.types.report import ignore_progress
from tests import catalogue
from tests.catalogue import ids
from tests.forwarder import DROP


def test_two_runs_at_once_add_each_paper_once(engine_url, new_index):
    def load(prefix):
        papers = [{"id": f"{prefix}{n}", "doi": f"10.5555/{n}", "title": f"Paper {n}"} for n in range(500)]
        return Recommender(engine_url, new_index).index(papers, source=prefix)

    with ThreadPoolExecutor(2) as pool:
        assert sorted((report.added, report.total) for report in pool.map(load, "ab")) == [(0, 500), (500, 500)]


def test_a_silent_holder_on_another_machine_is_waited_for_and_then_passed(fresh, monkeypatch):
    monkeypatch.setattr("esrec.engine.lock.WAIT_SECONDS", 0.3)
    holder = {"job": "harvest", "token": "t", "host": "elsewhere", "pid": 1, "renewed": time.time()}
    fresh.stores.state.put("lock", {"": holder})
    with pytest.raises(IndexBusy, match="process 1 on elsewhere"):
        fresh.index([{"title": "Late"}])
    fresh.stores.state.put("lock", {"": holder | {"renewed": time.time() - 121}})
    assert fresh.index([{"title": "Late"}]).added == 1


def test_a_holder_in_a_container_with_this_hosts_name_is_not_taken_for_dead(fresh, monkeypatch):
    monkeypatch.setattr("esrec.engine.lock.WAIT_SECONDS", 0.3)
    with WriteLock(fresh.stores.state, fresh.settings.index, "update", ignore_progress):
        unseen = fresh.stores.state.get("lock") | {"token": "t", "pid": 2**22 + 1}  # beyond any process's
    fresh.stores.state.put("lock", {"": unseen | {"pid_space": "a container's"}})
    with pytest.raises(IndexBusy, match="still being changed"):
        fresh.index([{"title": "Late"}])
    fresh.stores.state.put("lock", {"": unseen})
    assert fresh.index([{"title": "Late"}]).added == 1


def test_dicts_merge_alike_in_any_folder(empty, tmp_path, monkeypatch):
    paper = {"doi": "10.5555/m", "title": "Moss", "citations": 500}
    empty.index([paper])
    empty.index([paper | {"type": "preprint", "citations": 3}])
    assert empty.article("10.5555/m")["citations"] == 500
    monkeypatch.chdir(tmp_path)
    empty.index([paper | {"citations": 400}])
    assert empty.article("10.5555/m")["citations"] == 400


def test_an_unreadable_file_after_many_bad_rows_stops_the_swap(fresh, tmp_path):
    (tmp_path / "junk").write_bytes(bytes(range(256)))
    with pytest.raises(RebuildRefused, match="junk"):
        fresh.reindex([*catalogue.articles(), *[{"year": 2000}] * 1001, tmp_path / "junk"])


@pytest.mark.parametrize("lost", ["/_aliases", "-v2", "esrec-state"])
def test_a_rebuild_survives_a_lost_reply(fresh, forwarder, tmp_path, lost):
    if lost == "/_aliases":
        fresh.reindex()  # the swap then also drops an index, which cannot be done twice
    seen = set()

    def lose_first_reply(call, forward):
        if lost in call.path and call.method != "GET" and (call.path, call.body) not in seen:
            seen.add((call.path, call.body))
            forward()
            return DROP
        return None

    (tmp_path / "venues.csv").write_text("venue,level\nJournal A,4\n")
    forwarder.fault, flaky = lose_first_reply, Recommender(forwarder.url, fresh.settings.index)
    assert flaky.reindex(catalogue.articles()[:230], venues=tmp_path / "venues.csv").total == 230 and seen
    assert fresh.index([{"id": "late", "title": "Late", "venue": "Journal A"}]).total == 231
    assert fresh.article("late")["venue_level"] == 4
    flaky.roll_back()
    assert fresh.connection.count(fresh.settings.index) == 240


def test_an_administrators_block_is_called_that_and_stays(fresh):
    fresh.connection.request("PUT", f"/{fresh.settings.index}/_block/write")
    for _ in range(2):
        with pytest.raises(EngineError, match="administrator has blocked"):
            fresh.index([{"title": "Late"}])
        fresh.cancel_reindex()


def test_options_reach_rank_tables(cli, tmp_path, empty):
    (tmp_path / "papers.csv").write_bytes("id,Paper,venue\nm,Moss,Крыши\n".encode("cp1251"))
    (tmp_path / "ranks.csv").write_bytes("Издание,Город,Уровень\nКрыши,Тверь,3\n".encode("cp1251"))
    maps = ["--map", "title=Paper", "--map", "name=Издание", "--map", "level=Уровень"]
    cli("index", "papers.csv", "--venues", "ranks.csv", "--encoding", "cp1251", *maps)
    assert empty.article("m")["venue_level"] == 3


FERRIES = {"title": "Predicting ferry queues with graph networks", "authors": ["Rao, Kiran"]}


@pytest.fixture
def large(forwarder, new_index):
    """Load a catalogue too large to be read whole after every change. Three of its articles cite "old"."""
    recommender = Recommender(forwarder.url, new_index)
    filler = [{"id": f"f{n}", "title": f"Filler {n}", "references": ["old"] * (n < 3)} for n in range(1200)]
    waiting = {"id": "waiting", "title": "Waiting", "references": ["10.5555/new", "f9"]}
    recommender.index([*filler, waiting, FERRIES | {"id": "old", "venue": "arXiv"}])
    return recommender


def test_a_small_change_links_versions_and_leaves_pagerank_until_a_reindex(large, forwarder, new_index):
    def values(key):
        return [large.article(id).get(key) for id in ("old", "new", "f5", "f9")]

    forwarder.calls.clear()
    large.index([FERRIES | {"id": "new", "doi": "10.5555/new", "venue": "Crossings"}])
    large.index([{"id": "citing", "title": "Citing", "authors": ["Kiran Rao"], "references": ["old", "f5"]}])
    large.remove(["f0", "f9"])
    large.undo("f9")
    assert not [call for call in forwarder.calls if "scroll" in call.path and f"/{new_index}/" in call.path]
    versions = [["new"], ["old"], None, None]
    assert (values("versions"), ids(large.search("ferry"))) == (versions, ["new"])
    assert (values("pagerank"), values("self_citations")) == ([2.6, None, None, 0.85], [0, None, None, 0])
    large.reindex()
    assert values("versions") == versions
    assert values("pagerank") == pytest.approx([2.1, 0.425, 0.425, 0.425], abs=0.006)  # it is stored to two digits
    assert values("self_citations") == [1, 0, 0, 0]


def test_pagerank_is_worked_out_whenever_small_changes_add_up_to_a_tenth(large):
    ranks = []
    for step in range(3):
        large.index([{"id": f"s{step}-{n}", "title": f"Step {step} {n}", "references": ["f5"]} for n in range(80)])
        ranks.append(large.article("f5").get("pagerank"))
    assert ranks == [None, 140, 140]


def test_pagerank_is_worked_out_after_a_change_that_was_cut_short(large):
    def records():
        yield {"id": "citing", "title": "Citing", "references": ["f5"]}
        yield from ({"id": f"f{n}", "citations": 1} for n in range(1200))  # enough for a batch to be written
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        large.index(records())
    assert "pagerank" not in large.article("f5")
    large.index([])
    assert large.article("f5")["pagerank"] == 0.85


def test_versions_are_linked_after_a_change_too_large_to_remember(large, monkeypatch):
    monkeypatch.setattr("esrec.catalog.change.MOST_RELINKED", 1)
    large.index([{"title": "First"}, FERRIES | {"id": "new", "doi": "10.5555/new", "venue": "Crossings"}])
    assert large.article("old")["versions"] == ["new"] and "pagerank" not in large.article("new")


CITING = [{"id": f"c{n}", "title": f"Citing {n}", "authors": ["Kiran Rao"], "references": ["a", "b"]} for n in range(3)]
CITED = [{"id": "a", "doi": "10.5555/a", "title": "Moss", "authors": ["Rao, Kiran"]}, {"id": "b", "title": "Nettle"}]
FIRST_LOADINGS = {
    "clean": [*CITED, *CITING],
    "an id used twice": [*CITED, {"id": "a", "title": "Quantum codes", "year": 1999}, *CITING],
    "a merge": [{"doi": "10.5555/a", "title": "Moss"}, *CITED, *CITING],
    "late references": [*CITED, *({"id": f"f{n}", "title": f"Filler {n}"} for n in range(1000)), *CITING],
}


@pytest.mark.parametrize("name", FIRST_LOADINGS)
def test_a_first_loading_gives_the_pagerank_that_a_reindex_does(empty, name):
    empty.index(FIRST_LOADINGS[name])
    loaded = [empty.article(id) for id in ("a", "b")]
    assert loaded[0]["pagerank"] == loaded[1]["pagerank"] > 0 and loaded[0]["self_citations"] == 3
    empty.reindex()
    assert [empty.article(id) for id in ("a", "b")] == loaded
