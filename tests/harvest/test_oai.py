import re
import subprocess
import sys
import time
from datetime import date, timedelta

import pytest

from esrec import Recommender, oai_source
from esrec.harvest.service import seconds_between

TODAY = date.today().isoformat()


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


@pytest.mark.slow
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
    for steps in range(9):
        broken = Recommender(engine_url, index_names())
        killed = subprocess.run(
            [sys.executable, "-c", KILLED, engine_url, broken.settings.index, repository.url, str(steps)]
        )
        assert killed.returncode == -9
        repository.queries.clear()
        broken.harvest(*([] if steps else [oai_source(repository.url)]))
        assert documents(broken) == documents(unbroken)
        assert len(repository.queries) == 3 - max(steps - 1, 0) // 2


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


def by_days(repository):
    """Give each record a day of its own."""
    records = enumerate(repository.records.items())
    repository.records = {id: (str(date(2020, 1, 1) + timedelta(30 * n)), dc) for n, (id, (_, dc)) in records}


def error(code):
    return 200, {}, f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><error code="{code}"/></OAI-PMH>'.encode()


@pytest.mark.parametrize("code", ["noRecordsMatch", "badResumptionToken"])
def test_a_list_that_breaks_off_is_fetched_in_windows(repository, empty, code):
    by_days(repository)
    repository.fault = lambda query: error(code) if "resumptionToken" in query else None
    report = empty.harvest(oai_source(repository.url))
    assert (report.total, report.problems) == (35, []) and empty.sources()[0].harvested


@pytest.mark.parametrize("fault", ["noRecordsMatch", "cycle"])
def test_a_window_that_keeps_breaking_off_spares_the_others_and_is_tried_again(repository, empty, fault):
    repository.records["oai:x:late"] = "2024-01-01", {"title": "Moss"}
    first_page = repository.answer({"verb": "ListRecords", "metadataPrefix": "oai_dc"})
    reply = (200, {}, first_page) if fault == "cycle" else error(fault)
    repository.fault = lambda query: reply if "resumptionToken" in query else None
    report = empty.harvest(oai_source(repository.url))
    assert "not complete" in report.problems[-1].message and not empty.sources()[0].harvested
    assert report.total == 11 and report.dropped == 1
    repository.fault = lambda query: None
    assert empty.harvest().total == 36 and empty.sources()[0].harvested


@pytest.mark.parametrize("ignores_dates", [False, True])
def test_a_long_list_is_fetched_in_windows_where_dates_are_heeded(repository, empty, monkeypatch, ignores_dates):
    monkeypatch.setattr("esrec.harvest.oai.MOST_PER_WINDOW", 12)
    by_days(repository)
    repository.ignores_dates = ignores_dates
    report = empty.harvest(oai_source(repository.url))
    assert (report.added, report.problems) == (35, []) and len(repository.queries) < 20
    assert sum("resumptionToken" in query for query in repository.queries) <= (3 if ignores_dates else 1)


def test_a_page_beyond_mending_costs_only_the_records_of_its_days(repository, empty):
    by_days(repository)
    repository.records["oai:x:graph-7"][1]["title"] = "Unclosed"
    answer = repository.answer
    repository.answer = lambda query: re.sub(rb"Unclosed</\w+:title>", b"", answer(query))
    report = empty.harvest(oai_source(repository.url))
    assert report.total == 34 and "cannot be mended" in report.problems[-1].message


def test_a_repository_that_refuses_dates_is_asked_for_its_whole_list(repository, empty, monkeypatch):
    monkeypatch.setattr("esrec.harvest.oai.MOST_PER_WINDOW", 12)
    repository.fault = lambda query: error("badArgument") if "until" in query else None
    report = empty.harvest(oai_source(repository.url))
    assert (report.added, report.problems) == (35, [])


def test_others_can_write_while_it_waits(repository, empty):
    repository.fault = lambda query: (503, {"retry-after": "1"}, b"") if len(repository.queries) == 2 else None
    totals = []

    def progress(stage, *_):
        if stage.startswith("Waiting"):
            totals.append(empty.index([{"title": "Moss"}]).total)

    assert empty.harvest(oai_source(repository.url), progress=progress).added == 35 and totals == [11]


def test_a_service_that_always_asks_for_a_wait_fails(repository, empty, monkeypatch):
    monkeypatch.setattr("esrec.harvest.harvesting.MOST_WAITS", 2)
    repository.fault = lambda query: (503, {"retry-after": "1"}, b"")
    assert "is busy" in empty.harvest(oai_source(repository.url)).problems[0].message and len(repository.queries) == 2


def test_the_rest_of_a_first_harvest_is_not_new(repository, empty):
    repository.fault = lambda query: (404, {}, b"") if len(repository.queries) == 2 else None
    assert empty.harvest(oai_source(repository.url)).total == 10
    assert empty.harvest().total == 35
    assert len({empty.article(id)["arrived"] for id in repository.records}) == 1


def test_an_address_keeps_its_own_query(repository, empty):
    repository.fault = lambda query: (
        (200, {}, repository.answer({k: v for k, v in query.items() if k not in ("path", "page")}))
        if query.get("page") == "oai"
        else (404, {}, b"")
    )
    assert empty.harvest(oai_source(f"{repository.url}/index.php?page=oai&verb=Identify")).added == 35
