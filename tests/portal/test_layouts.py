"""Every kind of text, date, index option and alias either works, or `attach` and `doctor` say what is lost."""

import tomllib
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any, NamedTuple

import pytest

from esrec import Recommender, personalize
from esrec.errors import ConfigError, EngineError, ForeignIndex, UnknownArticle
from tests import catalogue
from tests.catalogue import ids, topics

ARTICLES = catalogue.articles()[::4]
TEXT, KEYWORD = {"type": "text"}, {"type": "keyword"}
PROPERTIES = {"id": KEYWORD, "doi": KEYWORD, "title": TEXT, "abstract": TEXT, "published": {"type": "date"}}
PROPERTIES |= {"authors": TEXT, "citations": {"type": "integer"}}


class Layout(NamedTuple):
    properties: Any = MappingProxyType({})
    date: Any = lambda day: f"{day:%F}"
    record: Any = lambda record: record
    mapping: Any = MappingProxyType({})
    settings: str = ""  # for esrec.toml
    lost: str = ""
    by_doi: bool = True


def dated(format, date):
    return Layout({"published": {"type": "date", "format": format}}, date)


def texts(definition, **more):
    return Layout({"title": definition, "abstract": definition}, **more)


NESTED = {"type": "nested", "properties": {"title": TEXT, "abstract": TEXT}}
LAYOUTS = {
    "date_nanos": Layout({"published": {"type": "date_nanos"}}, lambda day: f"{day:%FT%T}.123456789Z"),
    "day first": dated("dd/MM/yyyy", lambda day: f"{day:%d/%m/%Y}"),
    "month name": dated("MMM d, yyyy||yyyy", lambda day: f"{day:%b} {day.day}, {day:%Y}"),
    "basic_date": dated("basic_date", lambda day: f"{day:%Y%m%d}"),
    "epoch_second text": dated("epoch_second", lambda day: f"{day.timestamp():.0f}"),
    "epoch_millis text": Layout(date=lambda day: f"{day.timestamp() * 1000:.0f}"),
    "date without doc values": Layout(
        {"published": {"type": "date", "format": "dd.MM.yyyy", "doc_values": False}}, lambda day: f"{day:%d.%m.%Y}"
    ),
    "match_only_text": texts({"type": "match_only_text"}),
    "search_as_you_type": texts({"type": "search_as_you_type"}),
    "no positions": texts(TEXT | {"index_options": "freqs"}, lost="any order"),
    "no frequencies or norms": texts(TEXT | {"index_options": "docs", "norms": False}, lost="any order"),
    "all nested": Layout(
        {"texts": NESTED},
        record=lambda r: (
            r | {"texts": [{"title": r.pop("title"), "abstract": r.pop("abstract")}], "title": None, "abstract": None}
        ),
    ),
    "copy_to": Layout(
        {"title": TEXT | {"copy_to": "all"}, "abstract": TEXT | {"copy_to": "all"}, "all": TEXT},
        settings='text_fields = ["all"]',
    ),
    "field alias": Layout({"words": {"type": "alias", "path": "abstract"}}, settings='text_fields = ["words"]'),
    "doi by doc values": Layout({"doi": KEYWORD | {"index": False}}),
    "doi not indexed": Layout({"doi": KEYWORD | {"index": False, "doc_values": False}}, lost="by DOI", by_doi=False),
    "authors not indexed": Layout({"authors": TEXT | {"index": False}}, lost="by author"),
    "abstract not kept": Layout(mapping={"_source": {"excludes": ["abstract"]}}),
}


@pytest.fixture
def build(empty, new_index):
    send = empty.connection.request

    def build(layout, name=new_index, create=True, **body):
        mappings = {"properties": PROPERTIES | layout.properties, **layout.mapping}
        if create:
            try:
                send("PUT", f"/{name}", {"mappings": mappings, **body})
            except EngineError as error:
                if "No handler for type" in str(error) or "does not exist" in str(error):
                    pytest.skip("this engine's build lacks the type")
                raise
        operations = []
        for article in ARTICLES:
            day = datetime(article["year"], article["month"], 13, tzinfo=UTC)
            record = {key: article[key] for key in PROPERTIES if key in article} | {"published": layout.date(day)}
            operations.append(({"create": {"_id": f"e-{article['id']}"}}, layout.record(record)))
        results = empty.connection.bulk(name, operations, refresh="true", require_alias="false")
        assert {result["status"] for result in results} == {201}, results[0]

    return build


@pytest.fixture
def works(cli, client, engine_url, new_index, tmp_path):
    def works(layout):
        attached = cli("attach", new_index).output
        config = tmp_path / "esrec.toml"
        config.write_text(f'{config.read_text()}\nvisibility = "public"\n{layout.settings}\n')
        examined = cli("doctor").output
        assert "is into" in examined and layout.lost in attached and layout.lost in examined
        assert ("mapping" in examined) == bool(layout.lost), examined
        portal = Recommender(engine_url, config=config)
        found = portal.search("coral reef", weights="recentness=1", years=(1990, 2020), since="1960").hits
        assert (found[0].id, found[0].article["year"], found[0].article["month"]) == ("coral-68", 2019, 9)
        assert set(topics(portal.recommend("10.5555/CORAL.4" if layout.by_doi else "coral-4", k=3))) == {"coral"}
        portal.record("ann", "opera-4")
        portal.record("ann", "graph-4", "dismiss")
        assert set(topics(portal.recommend(user="ann"))) == {"opera"} and portal.profile("ann").terms
        wrapper = personalize(client, config)
        reply = wrapper.search(index=new_index, body={"query": {"match_all": {}}}, user="ann", esrec_explain=True)
        assert reply["esrec"]["reranked"] and reply["hits"]["hits"][0]["_id"].startswith("e-opera")

    return works


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout(build, works, name):
    build(LAYOUTS[name])
    works(LAYOUTS[name])


def test_an_alias_whose_last_index_is_empty(build, works, empty, new_index):
    layout = Layout({"more": NESTED})
    build(layout, f"{new_index}-000001", aliases={new_index: {}}, settings={"number_of_shards": 2})
    empty.connection.request("PUT", f"/{new_index}-000002", {"aliases": {new_index: {}}})
    works(layout)


def test_a_data_stream(build, works, empty, new_index, is_elasticsearch):
    if is_elasticsearch:
        pytest.skip("the reduced Elasticsearch has no data streams")
    layout = Layout(record=lambda record: record | {"@timestamp": "2020-01-01"})
    template = {"index_patterns": [new_index], "data_stream": {}, "template": {"mappings": {"properties": PROPERTIES}}}
    empty.connection.request("PUT", f"/_index_template/{new_index}", template)
    try:
        build(layout, create=False)
        works(layout)
    finally:
        empty.connection.request("DELETE", f"/_data_stream/{new_index}")
        empty.connection.request("DELETE", f"/_index_template/{new_index}")


def test_without_a_source_it_reranks_and_says_what_is_lost(build, cli, client, engine_url, new_index, tmp_path):
    build(Layout(mapping={"_source": {"enabled": False}}))
    assert "keeps no _source" in cli("attach", new_index).output and "keeps no _source" in cli("doctor").output
    config = tmp_path / "esrec.toml"
    assert tomllib.loads(config.read_text())["fields"].keys() >= {"id", "date", "citations"}
    portal = Recommender(engine_url, config=config, visibility="public")
    portal.record("ann", "10.5555/coral.4")
    with pytest.raises(ConfigError, match="keeps no _source"):
        portal.recommend("coral-4")
    wrapper, body = personalize(client, config), {"query": {"match": {"title": "coral"}}}
    assert wrapper.search(index=new_index, body=body, weights="recentness=1")["hits"]["hits"][0]["_id"] == "e-coral-76"
    assert wrapper.search(index=new_index, body=body, user="ann", esrec_explain=True)["esrec"]["reranked"]


def test_text_fields_that_cannot_serve_are_refused_and_changed_ones_rebuild_profiles(build, engine_url, new_index):
    build(Layout({"authors": TEXT | {"index": False}}))

    def portal(**settings):
        return Recommender(
            engine_url, new_index, visibility="public", **{"fields": {"id": "id", "title": "title"}} | settings
        )

    with pytest.raises(ConfigError, match="'authors' is not"):
        portal(text_fields=["authors"]).search("coral")
    portal().record("ann", "coral-4")
    from_titles = portal().profile("ann").terms
    assert portal(text_fields=["abstract"]).profile("ann").terms != from_titles == portal().profile("ann").terms
    assert portal(fields={"id": "id", "title": "abstract"}).profile("ann").terms != from_titles


def test_a_filtered_alias_over_esrecs_own_catalogue_hides_its_records(fresh, engine_url, new_index):
    alias = {"index": f"{new_index}-v1", "alias": f"{new_index}-public", "filter": {"term": {"language": "en"}}}
    fresh.connection.request("POST", "/_aliases", {"actions": [{"add": alias}]})
    public = Recommender(engine_url, alias["alias"])
    assert len(ids(public.recommend("coral-1"))) == 10
    for use in (public.recommend, public.article):
        with pytest.raises(UnknownArticle):
            use("coral-5")
    with pytest.raises(ForeignIndex, match="only part"):
        public.index([{"id": "coral-5", "title": "Overwritten"}])


@pytest.mark.parametrize(
    ("kind", "values"), [("boolean", (False, True)), ("byte", (0, 1)), ("keyword", ("false", "true"))]
)
def test_a_portals_flag_of_retraction(build, engine_url, new_index, kind, values):
    build(Layout({"flag": {"type": kind}}, record=lambda record: record | {"flag": values[record["id"] == "coral-8"]}))
    portal = Recommender(
        engine_url, new_index, visibility="public", fields={"id": "id", "title": "title", "notice": "flag"}
    )
    assert {hit.id: hit.article["notice"] for hit in portal.search("coral", k=20).hits if "notice" in hit.article} == {
        "coral-8": "retracted"
    }
    assert len(related := ids(portal.recommend(text="coral", k=20))) == 19 and "coral-8" not in related
