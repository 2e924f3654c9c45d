"""Several writers, lost replies, and changes that are small beside the catalogue."""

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


def test_a_small_change_reads_no_whole_graph_and_comes_to_the_same(forwarder, new_index):
    keeper = Recommender(forwarder.url, new_index)
    paper = {"title": "Predicting ferry queues with graph networks", "authors": ["Rao, Kiran"]}
    filler = [{"id": f"f{n}", "title": f"Filler {n}", "references": ["old"] * (n < 3)} for n in range(1200)]
    waiting = {"id": "waiting", "title": "Waiting", "references": ["10.5555/new", "f9"]}
    keeper.index([*filler, waiting, paper | {"id": "old", "venue": "arXiv"}])
    forwarder.calls.clear()
    keeper.index([paper | {"id": "new", "doi": "10.5555/new", "venue": "Crossings"}])
    keeper.index([{"id": "citing", "title": "Citing", "authors": ["Kiran Rao"], "references": ["old", "f5"]}])
    keeper.remove("f0")
    assert not [call for call in forwarder.calls if "scroll" in call.path and f"/{new_index}/" in call.path]

    def values(key):
        return [keeper.article(id).get(key) for id in ("old", "new", "f5", "f9")]

    own, versions, ranks = map(values, ("self_citations", "versions", "pagerank"))
    assert (own[0], versions[0], ids(keeper.search("ferry"))) == (1, ["new"], ["new"])
    keeper.reindex()
    assert (values("self_citations"), values("versions")) == (own, versions)
    assert values("pagerank") == pytest.approx(ranks, rel=0.06)


CITING = [{"id": f"c{n}", "title": f"Citing {n}", "authors": ["Kiran Rao"], "references": ["a", "b"]} for n in range(3)]
CITED = [{"id": "a", "doi": "10.5555/a", "title": "Moss", "authors": ["Rao, Kiran"]}, {"id": "b", "title": "Nettle"}]
FIRST_LOADINGS = {
    "clean": [*CITED, *CITING],
    "an id used twice": [*CITED, {"id": "a", "title": "Quantum codes", "year": 1999}, *CITING],
    "a merge": [{"doi": "10.5555/a", "title": "Moss"}, *CITED, *CITING],
    "late references": [*CITED, *({"id": f"f{n}", "title": f"Filler {n}"} for n in range(1000)), *CITING],
}


@pytest.mark.parametrize(("name", "is_read_back"), list(zip(FIRST_LOADINGS, [False, False, True, True], strict=True)))
def test_a_first_loading_is_read_back_only_if_its_forecast_may_be_wrong(empty, name, is_read_back):
    stages = set()
    empty.index(FIRST_LOADINGS[name], progress=lambda stage, *_: stages.add(stage))
    assert ("Reading citations" in stages) == is_read_back
    loaded = [empty.article(id) for id in ("a", "b")]
    assert loaded[0]["pagerank"] == loaded[1]["pagerank"] > 0 and loaded[0]["self_citations"] == 3
    empty.reindex()
    assert [empty.article(id) for id in ("a", "b")] == loaded
