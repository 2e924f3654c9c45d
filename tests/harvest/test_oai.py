import subprocess
import sys
import time
from datetime import date

import pytest

from esrec import Recommender, oai_source
from esrec.formats.files.recognition import Dialect
from esrec.harvest.oai import row_of
from esrec.harvest.service import records_of, seconds_between
from tests import catalogue
from tests.harvest.services import Repository

TODAY = date.today().isoformat()


def dublin_core(article):
    return {
        "title": article["title"],
        "description": article["abstract"],
        "creator": article["authors"],
        "date": "2020",
    }


@pytest.fixture
def repository(monkeypatch):
    monkeypatch.setattr("esrec.harvest.service.FIRST_PAUSE_SECONDS", 0.01)
    with Repository() as server:
        server.records = {f"oai:x:{a['id']}": ("2020-01-01", dublin_core(a)) for a in catalogue.articles()[::7]}
        yield server


def documents(recommender):
    hits = recommender.connection.scan(recommender.settings.index, {})
    return {hit["_id"]: hit["_source"] | {"arrived": "arrived" in hit["_source"]} for hit in hits}


def test_a_bare_harvest_fetches_only_changes_and_applies_deletions(cli, repository, empty):
    assert "No source is stored" in cli("harvest", status=1).output
    first = cli("harvest", "oai", f"{repository.url}/oai?verb=Identify")
    assert "about 35 records" in first.output and "Added 35," in first.output
    repository.records["oai:x:graph-0"] = TODAY, None
    repository.records["oai:x:graph-7"] = (
        TODAY,
        {"title": "Quite another title", "creator": "Sato, Mei", "date": "2021"},
    )
    repository.records["oai:x:new"] = TODAY, {"title": "Moss as a roof cover"}
    repository.queries.clear()
    second = cli("harvest").output
    assert "Added 1, updated 1, unchanged 0" in second and "Deleted 1 article" in second and "holds 35" in second
    assert len(repository.queries) == 1 and empty.article("oai:x:graph-7")["year"] == 2021
    assert "Added 0, updated 0, unchanged 35" in cli("harvest", "--full").output
    [source] = empty.sources()
    assert f"{source.name}: last harvested" in cli("harvest", "list").output
    cli("harvest", "forget", source.name)
    assert "0 sources" in cli("harvest", "list").output


KILLED = """
import os, signal, sys
from esrec import Recommender, oai_source
from esrec.harvest import harvesting
engine, index, url, steps = sys.argv[1:]
left, store = iter(range(int(steps))), harvesting.store_source
def step():
    if next(left, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
harvesting.store_source = lambda *given: (step(), store(*given), step())
Recommender(engine, index).harvest(oai_source(url))
"""


def test_a_harvest_killed_at_any_page_equals_an_unbroken_one(repository, engine_url, index_names):
    """The harvest is killed just before and just after each cursor is stored."""
    paper = {"title": "Predicting ferry queues with graph networks", "creator": "Rao, Kiran", "date": "2021"}
    namesake = {"title": "Editorial", "creator": "Lind, Sara", "date": "2020"}
    early = {"oai:arXiv.org:2101.99991": paper, "oai:x:e1": namesake}
    late = {"oai:x:published": paper | {"identifier": "doi:10.5555/tw.1"}, "oai:x:e2": namesake, "oai:x:gone": None}
    middle = list(repository.records.items())[:20]
    repository.records = dict([*((id, (TODAY, dc)) for id, dc in early.items()), *middle])
    repository.records |= {id: (TODAY, dc) for id, dc in late.items()}
    unbroken = Recommender(engine_url, index_names())
    assert unbroken.harvest(oai_source(repository.url)).total == 24
    assert unbroken.article("2101.99991v3")["versions"] == ["oai:x:published"]
    for steps in range(7):
        broken = Recommender(engine_url, index_names())
        killed = subprocess.run(
            [sys.executable, "-c", KILLED, engine_url, broken.settings.index, repository.url, str(steps)]
        )
        assert killed.returncode == -9
        repository.queries.clear()
        broken.harvest(*([] if steps else [oai_source(repository.url)]))
        assert documents(broken) == documents(unbroken)
        assert len(repository.queries) == 3 - (steps + 1) // 2


def test_an_expired_token_starts_the_list_again(repository, empty):
    repository.fault = lambda query: (404, {}, b"") if len(repository.queries) == 3 else None
    assert "HTTP 404" in empty.harvest(oai_source(repository.url)).problems[0].message
    repository.fault = lambda query: (422, {}, b"") if len(repository.queries) == 4 else None
    report = empty.harvest()
    assert (report.added, report.unchanged, report.dropped) == (15, 20, 0)


def test_it_waits_when_told_and_follows_a_move(repository, empty):
    def fault(query):
        if query["path"] == "/old":
            return 301, {"location": "/oai?verb=ListRecords&metadataPrefix=oai_dc&from=2020-01-01"}, b""
        return (429, {"retry-after": "2"}, b"") if len(repository.queries) == 2 else None

    repository.records = dict(list(repository.records.items())[:5])
    repository.fault, started = fault, time.monotonic()
    assert empty.harvest(oai_source(f"{repository.url}/old")).added == 5
    assert time.monotonic() - started > 2
    assert seconds_between("oaipmh.arxiv.org") == 3


@pytest.mark.parametrize(
    "reply",
    [lambda whole: whole[:900], lambda whole: b"<html>Welcome</html>", lambda whole: b"Hello", lambda whole: b""],
)
def test_a_reply_that_is_cut_off_or_no_repositorys_is_not_the_end(repository, empty, reply):
    def fault(query):
        return (200, {}, reply(repository.answer({k: v for k, v in query.items() if k != "path"})))

    repository.fault = fault
    assert "not OAI-PMH" in empty.harvest(oai_source(repository.url)).problems[0].message
    assert empty.sources() == []


def test_edits_and_other_sources_outlast_a_harvest_and_a_rebuild_refetches(repository, empty):
    repository.records["oai:x:moss"] = TODAY, {"title": "Moss", "identifier": "https://doi.org/10.5555/m"}
    empty.harvest(oai_source(repository.url))
    empty.index([{"title": "Moss", "doi": "10.5555/m"}])
    empty.remove("oai:x:graph-0")
    empty.correct("oai:x:graph-7", year=1999)
    repository.records["oai:x:moss"] = TODAY, None
    report = empty.harvest(full=True)
    assert (report.total, report.kept_out, empty.article("oai:x:graph-7")["year"]) == (35, 1, 1999)
    empty.reindex([{"title": "Reed"}], force=True)
    assert empty.harvest().added == 34


@pytest.mark.parametrize(
    ("identifier", "elements", "expected"),
    [
        (
            "oai:arXiv.org:2101.99991",
            {
                "date": ["2021-01-05", "2022-03-01"],
                "description": ["We count cars.", "Comment: 12 pages and 4 figures"],
                "identifier": ["http://arxiv.org/abs/2101.99991", "J. Cross. 3 (2022) 1", "doi:10.5555/TW.1"],
                "type": ["text"],
            },
            {
                "doi": "10.48550/arxiv.2101.99991",
                "published_as": "10.5555/tw.1",
                "type": "preprint",
                "year": 2021,
                "abstract": "We count cars.",
            },
        ),
        (
            "oai:dspace:123/4",
            {
                "date": ["2009-07-16T14:13:02Z", "2010-03"],
                "type": ["Thesis"],
                "creator": ["García Ruiz, Ana Sofía"],
                "identifier": ["http://hdl.handle.net/123/4"],
                "language": ["en_US"],
            },
            {
                "year": 2010,
                "month": 3,
                "type": "thesis",
                "authors": ["García Ruiz, Ana Sofía"],
                "language": "en",
                "url": "http://hdl.handle.net/123/4",
            },
        ),
        (
            "oai:ojs:article/7",
            {
                "source": ["Roofs; Vol. 3 No. 2 (2019); 10-20", "1234-5679"],
                "identifier": ["10.5555/o.7"],
                "type": ["info:eu-repo/semantics/article", "info:eu-repo/semantics/publishedVersion"],
            },
            {
                "venue": "Roofs",
                "volume": "3",
                "issue": "2",
                "pages": "10-20",
                "issn": ["1234-5679"],
                "type": "article",
                "doi": "10.5555/o.7",
            },
        ),
        ("oai:eprints:9", {"type": ["Conference or Workshop Item", "PeerReviewed"]}, {"type": "conference"}),
        (
            "oai:zenodo.org:5",
            {"type": ["info:eu-repo/semantics/conferencePaper"], "date": ["info:eu-repo/date/embargoEnd/2030", "2018"]},
            {"type": "conference", "year": 2018},
        ),
    ],
)
def test_dublin_core_as_each_kind_of_repository_writes_it(identifier, elements, expected):
    rows = {identifier: row_of(identifier, elements | {"title": ["Ferries"]})}
    [record] = records_of(oai_source("arxiv"), Dialect(family_first=True), rows)
    assert record.article.items() >= expected.items()


def test_an_article_goes_when_the_last_of_its_repositories_deletes_it(repository, empty):
    totals = []
    for record in ({"title": "Moss", "identifier": "10.5555/m"}, None):
        for name in "xy":
            repository.records = {f"oai:{name}:1": (TODAY, record and record | {"subject": name})}
            totals.append(empty.harvest(oai_source(f"{repository.url}/{name}")).total)
    assert totals == [1, 1, 1, 0]
