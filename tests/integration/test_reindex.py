import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from esrec import Recommender
from esrec.errors import IndexBusy, RebuildRefused
from tests import catalogue
from tests.catalogue import ids


def indices(recommender):
    return sorted(
        name.rpartition("-")[2]
        for name in recommender.connection.request("GET", f"/{recommender.settings.index}-v*/_alias")
    )


@pytest.mark.slow
def test_searches_go_on_through_three_rebuilds(fresh, engine_url):
    fresh.import_events(catalogue.events(12))
    serving, done = Recommender(engine_url, fresh.settings.index), threading.Event()

    def ask():
        sizes = []
        while not done.is_set():
            results = serving.search("coral"), serving.recommend("coral-1"), serving.recommend(user="reader-1")
            sizes += [len(result.hits) for result in results]
        return sizes

    with ThreadPoolExecutor(2) as pool:
        askers = [pool.submit(ask) for _ in range(2)]
        try:
            totals = [fresh.reindex(source).total for source in (None, catalogue.articles(), None)]
        finally:
            done.set()
    sizes = [size for asker in askers for size in asker.result()]
    assert totals == [240] * 3 and len(sizes) > 20 and set(sizes) == {10}
    assert indices(fresh) == ["v3", "v4"]
    assert fresh.profile("reader-1").events == 10


def test_meanwhile_articles_are_refused_and_events_kept(fresh, engine_url):
    other = Recommender(engine_url, fresh.settings.index)

    def articles():
        yield from catalogue.articles()
        for change in (lambda: other.index([{"title": "Late"}]), lambda: other.remove("coral-1"), other.reindex):
            with pytest.raises(IndexBusy):
                change()
        other.record("ann", "coral-1")

    assert fresh.reindex(articles()).total == 240
    assert fresh.profile("ann").events == 1
    assert other.index([{"title": "Late"}]).total == 241


def test_an_unreadable_file_stops_the_swap(fresh, tmp_path):
    (tmp_path / "junk.bin").write_bytes(bytes(range(256)))
    with pytest.raises(RebuildRefused, match=r"junk\.bin"):
        fresh.reindex([*catalogue.articles(), tmp_path / "junk.bin"])
    assert indices(fresh) == ["v1"]


def test_losing_many_articles_needs_force_and_can_be_rolled_back(fresh):
    with pytest.raises(RebuildRefused, match="no previous"):
        fresh.roll_back()
    with pytest.raises(RebuildRefused, match="80 articles where the catalogue has 240"):
        fresh.reindex(catalogue.articles()[:80])
    assert indices(fresh) == ["v1"]
    assert fresh.reindex(catalogue.articles()[:80], force=True).total == 80
    assert not fresh.search("coral").hits
    fresh.roll_back()
    assert len(fresh.search("coral").hits) == 10
    assert fresh.index([{"title": "Late"}]).total == 241


@pytest.mark.parametrize("stage", ["Copying", "Reading citations"])
def test_a_killed_rebuild_loses_nothing_and_runs_again(fresh, engine_url, stage):
    before = ids(fresh.search("coral reef"))
    code = (
        "import os, signal, sys; from esrec import Recommender\n"
        "def die(stage, *_): stage == sys.argv[3] and os.kill(os.getpid(), signal.SIGKILL)\n"
        "Recommender(*sys.argv[1:3]).reindex(progress=die)"
    )
    assert subprocess.run([sys.executable, "-c", code, engine_url, fresh.settings.index, stage]).returncode == -9
    assert indices(fresh) == ["v1", "v2"] and ids(fresh.search("coral reef")) == before
    if stage == "Copying":
        assert fresh.index([{"title": "Late"}]).added == 1
    assert fresh.reindex().total == 240 + (stage == "Copying")
    assert indices(fresh) == ["v1", "v2"] and len(fresh.search("coral reef").hits) == 10
