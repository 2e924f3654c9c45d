import json

import pytest
from click.testing import CliRunner

from esrec import Event, Recommender, personalize
from esrec.cli.main import main
from esrec.errors import ConfigError, ForeignIndex, UnknownArticle
from esrec.formats.articles import ArticleFile
from esrec.types.article import Record
from tests.paths import SHARED
from tests.portal.running import HTTP, hit_ids, place_of_score, running, search, without_order
from tests.portal.shapes import PORTALS

pytestmark = pytest.mark.shared

WEIGHTS = "similarity=1,recentness=-1,authority=1,popularity=1"


@pytest.fixture(scope="module")
def papers():
    return [item.article for item in ArticleFile(SHARED / "data/vispubdata.csv") if isinstance(item, Record)]


def is_hidden(number):
    return number % 10 == 3


class Attached:
    """A look-alike behind an alias over two indices, with esrec.toml as `esrec attach` wrote it."""

    def __init__(self, url, alias, portal, papers, config):
        self.url, self.alias, self.portal, self.config = url, alias, portal, config
        body = {
            "settings": {"number_of_shards": portal.shards, "number_of_replicas": 0},
            "mappings": {"dynamic": "strict", "properties": portal.mapping, **portal.extra},
            "aliases": {alias: {}},
        }
        for part in "01":
            assert HTTP.request("PUT", f"{url}/{alias}-{part}", json=body).status == 200
        lines = []
        for number, paper in enumerate(papers):
            routing = {"routing": f"branch-{number % 7}"} if portal.extra else {}
            lines.append({"index": {"_index": f"{alias}-{number % 2}", "_id": str(number), **routing}})
            lines.append(portal.document(number, paper, is_hidden(number)))
        payload = "".join(json.dumps(line) + "\n" for line in lines)
        headers = {"content-type": "application/x-ndjson"}
        assert not HTTP.request("POST", f"{url}/_bulk?refresh=true", body=payload, headers=headers).json()["errors"]
        self.written = self.writes()
        assert CliRunner().invoke(main, ["attach", alias, "--url", url, "-o", str(config)]).exit_code == 0
        self.unstated = Recommender(config=config)
        config.write_text(f"{config.read_text()}visibility = {portal.visibility}\n")
        self.recommender = Recommender(config=config)
        self.id_of = {int(hit["_id"]): id for id, hit in self._everything().items()}
        self.number_of = {id: number for number, id in self.id_of.items()}

    def writes(self):
        stats = HTTP.request("GET", f"{self.url}/{self.alias}/_stats/indexing").json()["_all"]["primaries"]["indexing"]
        return (
            stats["index_total"],
            stats["delete_total"],
            HTTP.request("GET", f"{self.url}/{self.alias}/_mapping").json(),
        )

    def _everything(self):
        hits = search(self.url, self.alias, {"size": 5000})["hits"]["hits"]
        return dict(zip(self.recommender.stores.catalog.schema.ids(hits), hits, strict=True))


@pytest.fixture(scope="module", params=PORTALS)
def attached(request, engine_url, index_names, papers, tmp_path_factory):
    config = tmp_path_factory.mktemp(request.param) / "esrec.toml"
    attached = Attached(engine_url, index_names(), PORTALS[request.param], papers, config)
    yield attached
    assert attached.writes() == attached.written


def test_attach_finds_the_fields_and_doctor_agrees(attached):
    assert attached.recommender.settings.fields.items() >= attached.portal.roles.items()
    result = CliRunner().invoke(main, ["doctor", "--config", str(attached.config)])
    assert result.exit_code == 0, result.output
    assert "recentness  date in 100%" in result.output


def test_typical_requests_through_wrapper_and_proxy(attached, client):
    wrapper = personalize(client, config=attached.config)
    with running("proxy", "--config", attached.config) as (proxy, _):
        for body, params, reason in attached.portal.requests:
            direct = search(attached.url, attached.alias, body, params)
            proxied = search(proxy, attached.alias, body, params, Weights=WEIGHTS, Explain="true")
            if reason:
                assert reason in proxied["esrec"]["reason"]
                assert proxied["hits"] == direct["hits"]
                continue
            wrapped = wrapper.search(index=attached.alias, body=body | as_body(params), weights=WEIGHTS)
            assert proxied["esrec"]["reranked"], proxied["esrec"]
            assert hit_ids(wrapped) == hit_ids(proxied) != hit_ids(direct)
            wide = params | {"size": "200"}
            around, hits = without_order(proxied, place_of_score(body))
            expected_around, window = without_order(
                search(attached.url, attached.alias, body, wide), place_of_score(body)
            )
            assert around == expected_around
            assert hits.items() <= window.items()


def as_body(params):
    return {"size": int(params["size"])} if "size" in params else {}


def test_recommendations_wait_for_the_visibility_line(attached):
    with pytest.raises(ConfigError, match="visibility"):
        attached.unstated.recommend(attached.id_of[0])


def test_related_articles_by_doi_with_filters(attached, papers):
    seed = next(paper for number, paper in enumerate(papers) if "Treemap" in paper["title"] and not is_hidden(number))
    name = seed["doi"] if "doi" in attached.recommender.settings.fields else attached.id_of[papers.index(seed)]
    hits = attached.recommender.recommend(name, years=(2005, 2015), weights="content").hits
    assert sum("treemap" in hit.title.lower() for hit in hits) >= 3
    assert all(2005 <= hit.article["year"] <= 2015 and "<p>" not in hit.article.get("abstract", "") for hit in hits)
    venue = hits[0].article["venue"]
    assert {hit.article["venue"] for hit in attached.recommender.recommend(name, venue=venue).hits} == {venue}


def test_no_hidden_record_from_any_source(attached):
    recommender, id_of = attached.recommender, attached.id_of
    shared_library = [id_of[number] for number in range(100, 140)]
    recommender.import_events([Event(f"other-{n}", id) for n in range(3) for id in shared_library])
    recommender.import_events([Event("me", id) for id in shared_library[:10]])
    lists = [
        recommender.recommend(user="me", k=100),
        recommender.recommend(user="newcomer", k=100),
        recommender.recommend(id_of[100], k=100, weights="similarity=1,coread=1"),
        recommender.search("volume rendering", k=100),
    ]
    assert set(shared_library) & {hit.id for hit in lists[0].hits}
    for result in lists:
        assert len(result.hits) == 100
        assert not any(is_hidden(attached.number_of[hit.id]) for hit in result.hits)
    assert [entry.article for entry in recommender.profile("me").library if entry.id == id_of[103]] == [None]
    with pytest.raises(UnknownArticle):
        recommender.recommend(id_of[103])


def test_venue_levels_from_a_table_outside_the_index(attached, tmp_path):
    table = tmp_path / "venues.csv"
    table.write_text("venue,level\nIEEE Transactions on Visualization and Computer Graphics,4\n")
    hits = Recommender(config=attached.config, venues=table).search("graph layout", k=50).hits
    levels = {hit.criteria["authority"].indicators["venue_level"] for hit in hits}
    assert levels == {4, None}


def test_esrec_refuses_to_write_to_it(attached):
    for change in (lambda r: r.index([{"title": "New"}]), lambda r: r.reindex(), lambda r: r.remove(attached.id_of[0])):
        with pytest.raises(ForeignIndex):
            change(attached.recommender)
